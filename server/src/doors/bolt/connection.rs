//! Serves one socket. It agrees on a version, and then passes requests to a session.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use boltr::version::{BOLT_MAGIC, NO_VERSION, encode_version, proposals_cover};

use super::CONNECTIONS;
use super::failure::{self, Failure};
use super::frames::read_message;
use super::request::{MESSAGE_BYTES, Request};
use super::session::{Peer, Session};
use super::source::Source;

/// The server speaks Bolt 5.0 up to this minor version.
const LATEST_MINOR: u8 = 4;
/// A client has this long to log on, and each of its messages until then has at most this size.
const GREETING: Duration = Duration::from_secs(10);
const GREETING_BYTES: usize = 16 << 10;
/// This many requests are read ahead. A `RESET` behind more of them stops nothing until they have run.
const READ_AHEAD: usize = 4;
/// The limits of a transaction whose client is idle are checked this often.
const STEP: Duration = Duration::from_millis(250);
/// Those of a connection without a transaction are checked this often.
const LONG_STEP: Duration = Duration::from_secs(60);

type Decoded = Result<Request, Failure>;

/// Decoding and encoding go as deep as a value is nested.
pub fn thread(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

/// Serves a client until it leaves. Without `has_room`, its first request is refused.
pub fn serve(socket: &TcpStream, source: &Source, id: u64, has_room: bool) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(STEP))?;
    let mut input = BufReader::new(Input { socket, deadline: Some(Instant::now() + GREETING) });
    let mut output = socket;
    let Some(minor) = agree_on_version(&mut input, &mut output)? else { return Ok(()) };
    let (interrupts, address) = (Interrupts::default(), socket.local_addr()?.to_string());
    let peer = Peer { id, minor, address, cancel: interrupts.cancel.clone() };
    let mut session = Session::new(source, &mut output, peer);
    while !session.is_logged_on() {
        let request = Request::decode(read_message(&mut input, GREETING_BYTES)?);
        let full = || format!("the server has its limit of {CONNECTIONS} connections open");
        session.answer(if has_room {
            request
        } else {
            Err(Failure::new(failure::NO_ROOM, full()))
        })?;
        if session.is_closed() {
            // Closing with unread requests would reset the connection, and could lose the reply.
            socket.shutdown(Shutdown::Write)?;
            return io::copy(&mut input, &mut io::sink()).map(drop);
        }
    }
    input.get_mut().deadline = None;
    socket.set_read_timeout(None)?;
    thread::scope(|scope| {
        let (sender, requests) = mpsc::sync_channel(READ_AHEAD);
        let _close = Close(socket);
        let interrupts = &interrupts;
        thread("bolt reader").spawn_scoped(scope, move || read(input, &sender, interrupts))?;
        answer(session, &requests, interrupts)
    })
}

/// Returns the minor version of Bolt 5 that both sides speak, if there is one.
pub fn agree_on_version(input: &mut impl Read, output: &mut impl Write) -> io::Result<Option<u8>> {
    let (mut magic, mut proposals) = ([0; 4], [0; 16]);
    input.read_exact(&mut magic)?;
    // No web page can make a browser send these bytes first.
    if magic != BOLT_MAGIC {
        return Ok(None);
    }
    input.read_exact(&mut proposals)?;
    let minor = (0..=LATEST_MINOR).rev().find(|minor| proposals_cover(&proposals, 5, *minor));
    output.write_all(&minor.map_or(NO_VERSION, |minor| encode_version(5, minor)))?;
    Ok(minor)
}

fn read(mut input: impl Read, requests: &SyncSender<Decoded>, interrupts: &Interrupts) {
    while let Ok(message) = read_message(&mut input, MESSAGE_BYTES) {
        let request = Request::decode(message);
        if matches!(request, Ok(Request::Reset)) {
            interrupts.count(1);
        }
        let is_last = matches!(request, Ok(Request::Goodbye));
        if requests.send(request).is_err() || is_last {
            break;
        }
    }
    interrupts.count(1);
}

fn answer(
    mut session: Session,
    requests: &Receiver<Decoded>,
    interrupts: &Interrupts,
) -> io::Result<()> {
    let mut last_answer = Instant::now();
    while !session.is_closed() {
        match requests.recv_timeout(if session.has_transaction() { STEP } else { LONG_STEP }) {
            Ok(request) => {
                if matches!(request, Ok(Request::Reset)) {
                    interrupts.count(-1);
                }
                if interrupts.cancel.load(Ordering::Relaxed) && session.is_logged_on() {
                    session.interrupt();
                }
                session.answer(request)?;
                last_answer = Instant::now();
            }
            Err(RecvTimeoutError::Timeout) => session.wait(last_answer.elapsed())?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(())
}

/// Counts each `RESET` that has been read but not answered, and the end of the input. While there
/// is any, `cancel` is set.
#[derive(Default)]
struct Interrupts {
    pending: Mutex<i32>,
    cancel: Arc<AtomicBool>,
}

impl Interrupts {
    fn count(&self, change: i32) {
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        *pending += change;
        self.cancel.store(*pending > 0, Ordering::Relaxed);
    }
}

/// Reads a socket, and fails once the deadline has passed, however steadily bytes come.
struct Input<'s> {
    socket: &'s TcpStream,
    deadline: Option<Instant>,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(deadline) = self.deadline {
            let left =
                deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
            self.socket.set_read_timeout(Some(left))?;
        }
        self.socket.read(buffer)
    }
}

/// Dropping this closes the socket, which ends the thread that reads it.
struct Close<'s>(&'s TcpStream);

impl Drop for Close<'_> {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
