//! Posts JSON over HTTP to a provider, and retries after transient failures.

use std::sync::Arc;
use std::time::Duration;

use chronicle_lang::quoting;
use jiff::Timestamp;
use serde_json::Value;
use ureq::config::ConfigBuilder;
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use url::Url;

use super::cancel::Cancel;
use super::config::{ModelConfig, is_local};
use super::{Error, Result};

const RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The request fails if the server asks for a longer wait than this.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: u64 = 4 << 20;

/// These error types and codes mean that the account cannot pay, so retrying does not help.
const NO_CREDIT: [&str; 6] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "billing_error",
    "spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

const KEY_WITHHELD: &str = " (your key was not sent, as this address was set over HTTP after it: save \
the key again, or set the address with `chronicle config`)";

pub struct HttpClient<'a> {
    pub config: &'a ModelConfig,
    /// This is called before every request, because the model may have been turned off since the
    /// last one.
    pub check_allowed: &'a dyn Fn() -> Result<()>,
    pub cancel: &'a Cancel,
}

struct FailedAttempt {
    error: Error,
    is_transient: bool,
    asked_wait: Option<Duration>,
}

impl HttpClient<'_> {
    /// Posts `body` to a path below the base URL, and retries after a transient failure.
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &Value) -> Result<Value> {
        let (agent, body) = (self.agent(), body.to_string());
        let mut url = self.config.base_url.clone();
        url.set_path(&format!("{}{path}", self.config.base_url.path().trim_end_matches('/')));
        let mut retries = 0;
        loop {
            self.cancel.check()?;
            (self.check_allowed)()?;
            let request = headers.iter().fold(
                agent.post(url.as_str()).content_type("application/json"),
                |request, (name, value)| request.header(*name, *value),
            );
            let failure =
                match self.cancel.interrupting(&agent, || self.read(request.send(&body)))? {
                    Ok(reply) => return Ok(reply),
                    Err(failure) => failure,
                };
            let wait = failure.asked_wait.unwrap_or(FIRST_WAIT * (1 << retries));
            if !failure.is_transient || retries == RETRIES || wait > LONGEST_WAIT {
                return Err(failure.error);
            }
            self.cancel.sleep(wait)?;
            retries += 1;
        }
    }

    /// The agent follows no redirects, which could send the key and the text to a URL that the user
    /// did not choose.
    fn agent(&self) -> ureq::Agent {
        let config = agent_config(&self.config.base_url).max_redirects(0);
        config.timeout_global(Some(self.config.timeout)).build().new_agent()
    }

    fn read(
        &self,
        response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
    ) -> Result<Value, FailedAttempt> {
        let (head, mut body) = response.map_err(|error| self.transport_error(&error))?.into_parts();
        let bytes = body.with_config().limit(MAX_REPLY_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| self.transport_error(&error))?;
        let (status, json) = (head.status.as_u16(), serde_json::from_slice::<Value>(&bytes).ok());
        match json {
            Some(reply) if head.status.is_success() && reply["error"].is_null() => Ok(reply),
            None if head.status.is_success() => {
                Err(FailedAttempt { error: Error::Garbled, is_transient: false, asked_wait: None })
            }
            json => Err(self.api_error(status, &head.headers, &json.unwrap_or_default())),
        }
    }

    fn transport_error(&self, error: &ureq::Error) -> FailedAttempt {
        let why = match error {
            ureq::Error::Timeout(_) => {
                format!("no reply within {} s (`llm_timeout`)", self.config.timeout.as_secs_f64())
            }
            other => other.to_string(),
        };
        FailedAttempt {
            error: Error::Unreachable(self.config.address(), why),
            is_transient: is_transient(error),
            asked_wait: None,
        }
    }

    fn api_error(&self, status: u16, headers: &HeaderMap, body: &Value) -> FailedAttempt {
        let detail = &body["error"];
        let text = |key| detail[key].as_str().unwrap_or_default();
        let said = detail.as_str().or(detail["message"].as_str()).unwrap_or("it gave no reason");
        let hidden = self.config.key.as_ref().map(|key| said.replace(&key.secret, "[key]"));
        let mut message = quoting::plain(hidden.as_deref().unwrap_or(said), 400);
        if self.config.withholds_key && matches!(status, 401 | 403) {
            message += KEY_WITHHELD;
        }
        let is_unpaid = |word: &&str| text("type").ends_with(word) || text("code").ends_with(word);
        // Anthropic has no error code for this, and reports it only in the message.
        if NO_CREDIT.iter().any(is_unpaid) || message.contains("credit balance is too low") {
            return FailedAttempt {
                error: Error::NoCredit(message),
                is_transient: false,
                asked_wait: None,
            };
        }
        FailedAttempt {
            error: Error::Api { status, param: text("param").into(), message },
            is_transient: matches!(status, 408 | 409 | 429 | 500..)
                && headers.get("x-should-retry").is_none_or(|wish| wish != "false"),
            asked_wait: asked_wait(headers, Timestamp::now()),
        }
    }
}

/// Returns what all of Chronicle's requests have in common. They trust the system's certificates,
/// and use the proxy variables unless the address is on this machine.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or NASM")]
pub fn agent_config(url: &Url) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("chronicle/", env!("CARGO_PKG_VERSION")));
    if is_local(url) { config.proxy(None) } else { config }
}

pub fn is_transient(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
    match error {
        // A bad certificate is reported as `InvalidData`, and retrying does not help.
        Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        other => matches!(other, Timeout(_) | ConnectionFailed | HostNotFound | Protocol(_)),
    }
}

/// Reads the requested wait from `retry-after-ms`, or else from `Retry-After` in seconds or as a
/// date.
fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok().filter(|number| *number >= 0.0);
    let date = || {
        let then =
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?);
        Some(then.ok()?.duration_since(now).as_secs_f64().max(0.0))
    };
    let millis = number("retry-after-ms").map(|millis| millis / 1000.0);
    let secs = millis.or_else(|| number("retry-after")).or_else(date)?;
    Some(Duration::try_from_secs_f64(secs).unwrap_or(Duration::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_says_how_long_to_wait() {
        let now = "2026-03-02T09:00:00Z".parse().unwrap();
        let wait = |headers: &[(&'static str, &str)]| {
            let pair =
                |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
            asked_wait(&headers.iter().map(pair).collect(), now).map(|wait| wait.as_secs_f64())
        };
        assert_eq!(wait(&[("retry-after-ms", "250"), ("retry-after", "9")]), Some(0.25));
        assert_eq!(wait(&[("retry-after", "9")]), Some(9.0));
        assert_eq!(wait(&[("retry-after", "Mon, 02 Mar 2026 09:00:30 GMT")]), Some(30.0));
        assert_eq!(wait(&[("retry-after", "Mon, 02 Mar 2026 08:00:00 GMT")]), Some(0.0));
        assert!(wait(&[("retry-after", "1e999")]) > Some(120.0));
        for senseless in ["soon", "-1", "NaN"] {
            assert_eq!(wait(&[("retry-after", senseless)]), None);
        }
    }
}
