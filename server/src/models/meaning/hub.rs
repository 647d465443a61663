//! Downloads a pinned file from the hub, and resumes where an earlier download ended.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use chronicle_capture::home::Home;
use url::{Position, Url};

use super::Entry;
use super::catalog::Pin;
use crate::models::{http, variables};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// A download fails after this many further requests in a row that get it no further.
const RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A mirror may fetch the whole file before it begins to answer.
const REPLY_TIMEOUT: Duration = Duration::from_secs(300);
/// ureq cannot limit the wait for the next byte. So a request ends after this long and the next one
/// resumes it, which also ends a stalled one.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);
/// This applies instead once the server has shown that it cannot resume.
const WHOLE_BODY_TIMEOUT: Duration = Duration::from_secs(4 * 3600);

pub struct Hub(Url);

enum Failure {
    /// Another request may succeed.
    Transient(String),
    /// What was received is of no use.
    WrongFile(String),
    Fatal(anyhow::Error),
}

impl Hub {
    /// Returns the hub that `HF_ENDPOINT` names, or else Hugging Face's.
    pub fn of(home: &Home) -> Result<Hub> {
        let named = variables::find(home, "HF_ENDPOINT").map(|(value, _)| value);
        let url = Url::parse(named.as_deref().unwrap_or(DEFAULT_ENDPOINT)).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Hub).context("HF_ENDPOINT must be an address that begins with https:// or http://")
    }

    pub fn host(&self) -> &str {
        &self.0[Position::BeforeHost..Position::AfterPort]
    }

    /// Completes the file at `path` and checks it. `progress` is told the file's length as it grows.
    pub fn download(
        &self,
        entry: &Entry,
        (name, pin): (&str, &Pin),
        path: &Path,
        progress: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let (host, base) = (self.host(), self.0.path().trim_end_matches('/'));
        let Entry { repository, revision, .. } = entry;
        let url =
            format!("{}://{host}{base}/{repository}/resolve/{revision}/{name}", self.0.scheme());
        let config = http::agent_config(&self.0)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(REPLY_TIMEOUT));
        let agent = config.build().new_agent();
        let mut download = Download { agent, url, path, pin, body_timeout: BODY_TIMEOUT };
        let (mut furthest, mut retries) = (download.length(), 0);
        let wrong = loop {
            let why = match download.request_rest(progress) {
                Ok(()) if pin.matches(path).with_context(|| cannot("read", path))? => return Ok(()),
                Ok(()) => break "its checksum is wrong".into(),
                Err(Failure::WrongFile(why)) => break why,
                Err(Failure::Fatal(error)) => {
                    return Err(error.context(format!("cannot download {name} from {host}")));
                }
                Err(Failure::Transient(why)) => why,
            };
            if download.length() > furthest {
                (furthest, retries) = (download.length(), 0);
            } else if retries == RETRIES {
                bail!("cannot download {name} from {host}: {why}; pull again to resume");
            } else {
                std::thread::sleep(FIRST_WAIT * (1 << retries));
                retries += 1;
            }
        };
        if path.exists() {
            fs::remove_file(path).with_context(|| cannot("delete", path))?;
        }
        bail!("{name} from {host} was discarded, because {wrong}; pull again to start it afresh")
    }
}

pub fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

struct Download<'a> {
    agent: ureq::Agent,
    url: String,
    path: &'a Path,
    pin: &'a Pin,
    body_timeout: Duration,
}

impl Download<'_> {
    fn length(&self) -> u64 {
        self.path.metadata().map_or(0, |metadata| metadata.len())
    }

    /// Makes at most one request, and succeeds if the file then has its full length.
    fn request_rest(&mut self, progress: &mut dyn FnMut(u64)) -> Result<(), Failure> {
        let (mut length, whole) = (self.length(), self.pin.bytes);
        if length >= whole {
            progress(whole);
            return Ok(());
        }
        let request = self.agent.get(&self.url).config();
        let mut request = request.timeout_recv_body(Some(self.body_timeout)).build();
        if length > 0 {
            request = request.header("range", format!("bytes={length}-"));
        }
        let response = request.call().map_err(|error| match http::is_transient(&error) {
            true => Failure::Transient(error.to_string()),
            false => Failure::Fatal(error.into()),
        })?;
        let answered = format!("it answered {}", response.status());
        let range = response.headers().get("content-range").and_then(|it| it.to_str().ok());
        match response.status().as_u16() {
            200 if length == 0 => {}
            200 => (length, self.body_timeout) = (0, WHOLE_BODY_TIMEOUT),
            206 if range.is_some_and(|it| it.starts_with(&format!("bytes {length}-"))) => {}
            206 | 416 => return Err(Failure::WrongFile("the server could not resume it".into())),
            408 | 429 | 500.. => return Err(Failure::Transient(answered)),
            _ => return Err(Failure::Fatal(anyhow!(answered))),
        }
        if let Some(sent) = response.body().content_length().filter(|_| response.status() == 200)
            && sent != whole
        {
            let why = format!("it has {sent} bytes instead of {whole}, so its checksum is wrong");
            return Err(Failure::WrongFile(why));
        }

        let unwritable = |error| Failure::Fatal(anyhow!("{}: {error}", cannot("write", self.path)));
        let file = match length {
            0 => File::create(self.path),
            _ => File::options().append(true).open(self.path),
        };
        let mut file = file.map_err(unwritable)?;
        let mut body = response.into_body().into_reader().take(whole - length);
        let mut buffer = vec![0; 1 << 16];
        while length < whole {
            let read = match body.read(&mut buffer) {
                Ok(0) => return Err(Failure::Transient("the connection ended early".into())),
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(Failure::Transient(error.to_string())),
            };
            file.write_all(&buffer[..read]).map_err(unwritable)?;
            length += read as u64;
            progress(length);
        }
        Ok(())
    }
}
