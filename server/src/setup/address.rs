//! Works out the address at which clients reach the HTTP server.

use anyhow::{Context, Result};
use url::Url;

pub const DEFAULT_PORT: u16 = 3030;

/// Returns the base of links and snippets, with no slash at its end.
pub fn base_url() -> Result<String> {
    let public = public_url()?.map(|url| url.as_str().trim_end_matches('/').to_owned());
    Ok(public.unwrap_or_else(|| format!("http://127.0.0.1:{DEFAULT_PORT}")))
}

/// Returns `CHRONICLE_PUBLIC_URL`, if it is set.
pub fn public_url() -> Result<Option<Url>> {
    let Some(text) = variable("CHRONICLE_PUBLIC_URL")? else { return Ok(None) };
    web_url(&text)
        .map(Some)
        .context("CHRONICLE_PUBLIC_URL must be a URL like https://example.trycloudflare.com")
}

/// Parses an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads an environment variable. A blank one counts as unset.
pub fn variable(name: &str) -> Result<Option<String>> {
    let Some(value) = std::env::var_os(name) else { return Ok(None) };
    let value = value.to_str().with_context(|| format!("{name} is not valid Unicode"))?.trim();
    Ok((!value.is_empty()).then(|| value.to_owned()))
}
