//! Decides who may use the server. Any web page can send requests to a loopback port, and can point
//! its own host name at it. `Origin` and `Host` are therefore checked on every route, whether or
//! not a token is set.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use chronicle_capture::home::Home;
use jiff::tz::TimeZone;
use url::{Host, Url};

use super::{refusal, tokens, ui};
use crate::caller::{Client, Door};
use crate::ops::{Permit, operations};
use crate::setup::address::{SET_A_TOKEN, is_exposed, public_url, variable};

/// The web UI sends this header, which keeps its own requests out of the access log. It means
/// nothing over MCP or with a profile's token.
const WEB_UI: &str = "x-chronicle-ui";

/// This header names the time zone in which a REST call reads and writes local times.
const TIME_ZONE: &str = "x-chronicle-time-zone";
const UNKNOWN_ZONE: &str = "X-Chronicle-Time-Zone must name a time zone, such as Europe/Berlin";

/// This type does not implement `Debug`, so that the token cannot reach a log.
pub struct Guard {
    token: Option<String>,
    public: Option<Url>,
    /// This is the name or address that was given to `--host`.
    host: String,
    exposed: bool,
}

impl Guard {
    /// Reads the guard's settings. It fails if other machines could reach the server and no token
    /// is set.
    pub fn from_env(host: &str, address: IpAddr) -> Result<Self> {
        let (token, public) = (variable("CHRONICLE_TOKEN")?, public_url()?);
        let exposed = is_exposed(address);
        match &token {
            Some(token) => ensure!(
                token.bytes().all(|byte| byte.is_ascii_graphic()),
                "CHRONICLE_TOKEN must be printable ASCII with no spaces, to fit in a header"
            ),
            None => {
                ensure!(!exposed, "{host} is open to other machines: {SET_A_TOKEN}");
                ensure!(
                    public.as_ref().is_none_or(is_local),
                    "CHRONICLE_PUBLIC_URL is open to others: {SET_A_TOKEN}"
                );
            }
        }
        Ok(Self { token, public, host: host.to_ascii_lowercase(), exposed })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// Returns the client of a request that may pass, or `None` if its route is open to anyone.
    fn check(
        &self,
        request: &Request,
        home: &Home,
    ) -> Result<Option<Client>, (StatusCode, &'static str)> {
        let all = |name| {
            request.headers().get_all(name).into_iter().map(|value| value.to_str().unwrap_or(""))
        };
        let mut hosts = all(header::HOST).peekable();
        if hosts.peek().is_none() || !hosts.all(|host| self.knows_host(host)) {
            let why = "this Host is not allowed; behind a tunnel, set CHRONICLE_PUBLIC_URL to its address";
            return Err((StatusCode::FORBIDDEN, why));
        }
        // Requests for images and scripts that another site embeds carry no Origin, but their
        // timing can still leak information.
        let fetch = |name: &str, value: &str| {
            request.headers().get(name).is_some_and(|found| found == value)
        };
        let embedded = fetch("sec-fetch-site", "cross-site") && fetch("sec-fetch-mode", "no-cors");
        if embedded || !all(header::ORIGIN).all(|origin| self.knows_origin(origin)) {
            return Err((StatusCode::FORBIDDEN, "requests from other sites are not allowed"));
        }
        // Without this check, a tunnel that rewrites Host could expose a server with no token to
        // the internet.
        let relayed = ["forwarded", "x-forwarded-for"]
            .iter()
            .any(|name| request.headers().contains_key(*name));
        if relayed && self.token.is_none() {
            let why = "to serve through a proxy or tunnel, set CHRONICLE_TOKEN";
            return Err((StatusCode::FORBIDDEN, why));
        }
        let path = request.uri().path();
        if path == "/health" || ui::serves(path) {
            return Ok(None);
        }
        let profile = tokens::authenticate(request, self.token.as_deref(), home)?;
        if profile.is_some() && !checks_profiles(path) {
            return Err((StatusCode::FORBIDDEN, Permit::CLOSED));
        }
        let is_ui = profile.is_none() && request.headers().contains_key(WEB_UI);
        let door = if is_ui { Door::Web } else { Door::Rest };
        let named = request.headers().get(TIME_ZONE);
        let zone = named.and_then(|name| TimeZone::get(name.to_str().ok()?).ok());
        // A browser's user cannot correct the name, and must not be locked out by it.
        if named.is_some() && zone.is_none() && !is_ui {
            return Err((StatusCode::BAD_REQUEST, UNKNOWN_ZONE));
        }
        let client = Client::new(door, all(header::USER_AGENT).next().unwrap_or(""), profile);
        Ok(Some(Client { zone, ..client }))
    }

    fn knows_host(&self, authority: &str) -> bool {
        let plain = !authority.contains(['@', '/', '\\', '?', '#']);
        let Some(url) = Url::parse(&format!("http://{authority}")).ok().filter(|_| plain) else {
            return false;
        };
        // DNS rebinding needs a host name, so an exposed server may safely be called by any IP
        // address.
        is_local(&url)
            || self.public.as_ref().is_some_and(|public| public.host() == url.host())
            || (self.exposed && (url.domain().is_none() || url.domain() == Some(&self.host)))
    }

    fn knows_origin(&self, origin: &str) -> bool {
        let Ok(url) = Url::parse(origin) else { return false };
        (matches!(url.scheme(), "http" | "https") && is_local(&url))
            || self.public.as_ref().is_some_and(|public| public.origin() == url.origin())
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Returns whether a path leads to MCP or to an operation, both of which check a client's profile.
/// Every other route is closed to profiles.
fn checks_profiles(path: &str) -> bool {
    let fits = |route: &str| {
        let same = |(own, given): (&str, &str)| own == given || own.starts_with('{');
        route.split('/').count() == path.split('/').count()
            && route.split('/').zip(path.split('/')).all(same)
    };
    let routes = operations().iter().filter_map(|operation| Some(operation.route?.1));
    ["/mcp", "/mcp/{token}"].into_iter().chain(routes).any(fits)
}

/// Checks every request before it is routed and attaches its [`Client`], and adds security headers to
/// every response.
pub async fn middleware(
    State(state): State<Arc<(Guard, Home)>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (guard, home) = &*state;
    let mut response = match guard.check(&request, home) {
        Ok(client) => {
            if let Some(client) = client {
                request.extensions_mut().insert(client);
            }
            next.run(request).await
        }
        Err((status, why)) => refusal(status, why),
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    // Replies hold screen text, so a browser must not execute, cache or frame them. The web UI sets
    // its own content security policy.
    for (name, value) in [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exposed_server_answers_to_its_addresses_and_its_name() {
        for exposed in [false, true] {
            let guard = Guard { token: None, public: None, host: "desk.lan".into(), exposed };
            assert_eq!(guard.knows_host("192.0.2.7:3030"), exposed);
            assert_eq!(guard.knows_host("Desk.lan:3030"), exposed);
            assert!(guard.knows_host("[::1]:3030"));
            assert!(!guard.knows_host("other.example"));
            assert!(!guard.knows_host("other.example@localhost"));
        }
    }
}
