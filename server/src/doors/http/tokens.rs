//! Decides what the tokens in a request entitle it to.

use axum::extract::Request;
use axum::http::{StatusCode, header};
use chronicle_capture::home::{Home, profiles};
use subtle::ConstantTimeEq;

use crate::app::grants::{self, TOKEN_PREFIX};

type Denial = (StatusCode, &'static str);

const MISSING: Denial =
    (StatusCode::UNAUTHORIZED, "send CHRONICLE_TOKEN as `Authorization: Bearer <token>`");
const UNKNOWN: Denial = (StatusCode::UNAUTHORIZED, "this token is wrong, or has been revoked");
const UNREADABLE: Denial = (
    StatusCode::INTERNAL_SERVER_ERROR,
    "the tokens of the profiles cannot be read; `chronicle profile list` says why",
);

/// Returns the profile that limits a request, or `None` if it has full access. `own` is the server's
/// `CHRONICLE_TOKEN`. A request that offers a profile's token never gets more than that profile.
pub(super) fn authenticate(
    request: &Request,
    own: Option<&str>,
    home: &Home,
) -> Result<Option<String>, Denial> {
    let is_own = |offer: &Vec<u8>| own.is_some_and(|own| offer.ct_eq(own.as_bytes()).into());
    let (full, others): (Vec<_>, Vec<_>) = offers(request).into_iter().partition(is_own);
    let mut profile = None;
    for offer in others.iter().filter(|offer| offer.starts_with(TOKEN_PREFIX.as_bytes())) {
        let holder = grants::holder_of(home, offer).map_err(|_| UNREADABLE)?.ok_or(UNKNOWN)?;
        if *profile.get_or_insert_with(|| holder.clone()) != holder {
            return Err((StatusCode::UNAUTHORIZED, "send the token of only one profile"));
        }
    }
    let has_profiles = || !profiles::list(home).is_ok_and(|all| all.is_empty());
    match own {
        _ if profile.is_some() || !full.is_empty() => Ok(profile),
        Some(_) => Err(MISSING),
        // An open server ignores a stray token, unless it may be a profile's that was mistyped.
        None if !others.is_empty() && has_profiles() => Err(UNKNOWN),
        None => Ok(None),
    }
}

/// Returns what the request offers as a token. It may be in a header, in the path (for MCP clients
/// that cannot send a header), or in the query (for a browser that opens `/docs`).
fn offers(request: &Request) -> Vec<Vec<u8>> {
    let in_headers = request.headers().get_all(header::AUTHORIZATION).into_iter().map(|value| {
        match value.to_str().ok().and_then(|text| text.split_once(' ')) {
            Some((scheme, offer)) if scheme.eq_ignore_ascii_case("bearer") => offer.trim().into(),
            // Any other form is an offer that matches nothing.
            _ => Vec::new(),
        }
    });
    let uri = request.uri();
    let in_path = uri.path().strip_prefix("/mcp/").map(percent_encoding::percent_decode_str);
    let query = uri.query().filter(|_| uri.path() == "/docs").unwrap_or("");
    let in_query =
        url::form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name == "token");
    in_headers
        .chain(in_path.map(Iterator::collect))
        .chain(in_query.map(|(_, offer)| offer.as_bytes().into()))
        .collect()
}
