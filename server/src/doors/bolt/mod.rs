//! Implements `chronicle bolt`, which speaks Bolt 5, the protocol of Neo4j's drivers.
//!
//! Each `connection` has two threads. One reads `frames` and decodes each `request`, so that it can
//! stop a running statement when the client resets or leaves. The other runs the `session`, which
//! answers the requests in order. A session has at most one `transaction`, which gets its database
//! and its rights from the `source`. Writers take `turns`. The replies are made by `encode`,
//! `summary` and `failure`.
//!
//! The crate `boltr` supplies PackStream, the format of the messages. Its own server is not used,
//! because it hands over each result whole.
//!
//! May use: no sibling module.

mod connection;
mod encode;
mod failure;
mod frames;
#[cfg(test)]
mod fuzz;
mod request;
mod session;
mod source;
mod summary;
mod transaction;
mod turns;

use std::collections::HashMap;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use source::Source;
pub use source::{Limits, Target};

use crate::setup::address;
use crate::terminal;

pub const DEFAULT_PORT: u16 = 7687;

/// At most this many connections are served at once.
const CONNECTIONS: usize = 256;
/// This many more are accepted only to be told so. Any beyond those are closed at once.
const REFUSED_CONNECTIONS: usize = 64;
/// A server that is stopping gives its connections this long to roll back and to log their calls.
const CLOSING: Duration = Duration::from_secs(2);

/// Holds a port that is bound, but is not yet serving.
pub struct Server {
    listener: TcpListener,
    source: Arc<Source>,
}

impl Server {
    pub fn bind(host: &str, port: u16, target: Target, limits: Limits) -> Result<Self> {
        let address = address::resolve(host, port)?;
        let token = address::variable("CHRONICLE_TOKEN")?;
        let source = Arc::new(Source::open(target, limits, token, address.ip())?);
        Ok(Self { listener: address::listen(address, "`chronicle bolt` or by Neo4j")?, source })
    }

    /// Serves until the future is dropped, and then closes every connection.
    pub async fn run(self) -> Result<()> {
        terminal::note(&self.source.announcement(self.listener.local_addr()?));
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let sockets = CloseOnDrop(Arc::default());
        for id in 1.. {
            let accepted = listener.accept().await.and_then(|(socket, _)| socket.into_std());
            if let Err(error) = accepted.and_then(|it| sockets.0.serve(id, it, &self.source)) {
                // The process may be out of files or threads until a connection ends.
                tracing::debug!("a connection was not accepted: {error}");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
        Ok(())
    }
}

/// Keeps the socket of each open connection.
#[derive(Default)]
struct Sockets {
    open: Mutex<HashMap<u64, Arc<TcpStream>>>,
    closed: Condvar,
}

impl Sockets {
    fn open(&self) -> MutexGuard<'_, HashMap<u64, Arc<TcpStream>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(
        self: &Arc<Self>,
        id: u64,
        socket: TcpStream,
        source: &Arc<Source>,
    ) -> std::io::Result<()> {
        let others = self.open().len();
        if others >= CONNECTIONS + REFUSED_CONNECTIONS {
            return Ok(());
        }
        let (socket, source) = (Arc::new(socket), source.clone());
        self.open().insert(id, socket.clone());
        let listed = Listed(self.clone(), id);
        connection::thread("bolt session").spawn(move || {
            let _listed = listed;
            if let Err(error) = connection::serve(&socket, &source, id, others < CONNECTIONS) {
                tracing::debug!("a connection ended: {}", error.kind());
            }
        })?;
        Ok(())
    }
}

/// Dropping this takes a connection off the list.
struct Listed(Arc<Sockets>, u64);

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.open().remove(&self.1);
        self.0.closed.notify_all();
    }
}

struct CloseOnDrop(Arc<Sockets>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        let open = self.0.open();
        open.values().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        drop(self.0.closed.wait_timeout_while(open, CLOSING, |open| !open.is_empty()));
    }
}
