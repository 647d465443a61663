//! Works out the addresses on which the servers listen, and at which clients reach them.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr, TcpListener, ToSocketAddrs};

use anyhow::{Context, Result, anyhow};
use url::Url;

pub const DEFAULT_PORT: u16 = 3030;

/// This is the advice for a server that others could reach without a token.
pub const SET_A_TOKEN: &str =
    "set CHRONICLE_TOKEN to a long random string, such as `openssl rand -hex 32` prints";

/// Finds the address that `--host` and `--port` name.
pub fn resolve(host: &str, port: u16) -> Result<SocketAddr> {
    let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs();
    let address = addresses.ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.with_context(|| format!("`{host}` is not an address of this machine"))
}

/// Whether other machines could reach a server that listens on this address.
pub fn is_exposed(address: IpAddr) -> bool {
    !address.to_canonical().is_loopback()
}

/// Binds a port for an async runtime. `rival` names the program that may have taken it.
pub fn listen(address: SocketAddr, rival: &str) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} is taken, perhaps by another {rival}; stop that or choose another with --port",
            address.port()
        ),
        _ => anyhow!("cannot listen on {address}: {error}"),
    })?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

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
