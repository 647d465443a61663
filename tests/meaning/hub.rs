//! Mocks a model hub on loopback. It serves the English model, which is the smaller one.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::models::ENGLISH;

/// Says how the hub answers one request for the weights.
#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Normal,
    Status(u16),
    Redirect,
    IgnoreRange,
    /// It closes the connection after this many bytes.
    Cut(u64),
    /// It sends this many bytes, and then waits for the client to leave.
    Stall(u64),
    WrongBytes,
    /// It sends a web page, as the login of a public network does.
    Page,
}

#[derive(Default)]
struct Shared {
    script: VecDeque<Reply>,
    requests: Vec<String>,
}

pub struct Hub {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Hub {
    pub fn start() -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::<Mutex<Shared>>::default();
        let hub = Hub { url, shared: shared.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // The client may leave at any time.
                let _ = answer(stream, &shared);
            }
        });
        hub
    }

    /// Sets the next replies. Those after them are normal.
    pub fn script(&self, replies: &[Reply]) {
        self.shared.lock().unwrap().script = replies.iter().copied().collect();
    }

    /// Returns the head of each request since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().unwrap().requests)
    }
}

fn answer(mut stream: TcpStream, shared: &Mutex<Shared>) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let pinned = format!("/{}/resolve/{}", ENGLISH.repository, ENGLISH.revision);
    let reply = {
        let mut shared = shared.lock().unwrap();
        shared.requests.push(head.join("\n"));
        match name {
            _ if folder != pinned && folder != "/storage" => Reply::Status(404),
            "model.safetensors" => shared.script.pop_front().unwrap_or(Reply::Normal),
            _ => Reply::Normal,
        }
    };
    let mut begin = |status: u16, header: &str, length: u64| {
        let fixed = format!("connection: close\r\ncontent-length: {length}");
        write!(stream, "HTTP/1.1 {status} Mock\r\n{header}{fixed}\r\n\r\n")
    };
    match reply {
        Reply::Status(status) => return begin(status, "", 0),
        Reply::Redirect => return begin(302, &format!("location: /storage/{name}\r\n"), 0),
        Reply::Page => return begin(200, "", 6).and_then(|()| stream.write_all(b"<html>")),
        _ => {}
    }
    let mut file = File::open(ENGLISH.hub_files().join(name))?;
    let whole = file.metadata()?.len();
    let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
    match range.filter(|_| reply != Reply::IgnoreRange) {
        Some(start) => {
            let start = file.seek(SeekFrom::Start(start.parse().unwrap()))?;
            let header = format!("content-range: bytes {start}-{}/{whole}\r\n", whole - 1);
            begin(206, &header, whole - start)?;
        }
        None => begin(200, "", whole)?,
    }
    if reply == Reply::WrongBytes {
        file.seek_relative(5)?;
        stream.write_all(b"wrong")?;
    }
    let limit = if let Reply::Cut(bytes) | Reply::Stall(bytes) = reply { bytes } else { whole };
    io::copy(&mut file.take(limit), &mut stream)?;
    if let Reply::Stall(_) = reply {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
