//! Decides what the tokens in a request entitle it to.

use axum::extract::Request;
use axum::http::{StatusCode, header};
use chronicle_capture::home::Home;

use crate::app::grants::{self, Denial};

/// Returns the profile that limits a request, or `None` if it has full access. `own` is the server's
/// `CHRONICLE_TOKEN`.
pub(super) fn authenticate(
    request: &Request,
    own: Option<&str>,
    home: &Home,
) -> Result<Option<String>, (StatusCode, &'static str)> {
    grants::authenticate(offers(request), own, Some(home)).map_err(|denial| match denial {
        Denial::Missing => {
            (StatusCode::UNAUTHORIZED, "send CHRONICLE_TOKEN as `Authorization: Bearer <token>`")
        }
        Denial::Unreadable => (StatusCode::INTERNAL_SERVER_ERROR, denial.message()),
        Denial::Unknown | Denial::Several => (StatusCode::UNAUTHORIZED, denial.message()),
    })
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
