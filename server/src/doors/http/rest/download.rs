//! Streams an export to the client while it is being produced.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use crate::app::export::{Export, Format};
use crate::caller::Client;
use crate::ops::Service;

/// A client that reads nothing for this long is disconnected, because an open read keeps the store
/// from reusing space.
const SEND_TIMEOUT: Duration = Duration::from_secs(30);

/// Sends what is written to the client in chunks. A final `None` marks the file as complete.
#[derive(Clone)]
struct ChunkWriter(mpsc::Sender<Option<Vec<u8>>>);

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent =
            Handle::current().block_on(self.0.send_timeout(Some(bytes.into()), SEND_TIMEOUT));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Names the file in both ways of RFC 6266: in ASCII for clients such as curl, and in full.
fn disposition(filename: &str) -> String {
    let plain = filename.replace(|c: char| !c.is_ascii(), "_");
    let full = utf8_percent_encode(filename, NON_ALPHANUMERIC);
    match filename.is_ascii() {
        true => format!("attachment; filename=\"{plain}\""),
        false => format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{full}"),
    }
}

pub(super) fn respond(service: Arc<Service>, client: Client, export: Export) -> Response {
    let (format, (sender, mut chunks)) = (export.format as usize, mpsc::channel(4));
    let name = disposition(&export.filename);
    tokio::spawn(async move {
        let writer = ChunkWriter(sender.clone());
        if service.run(client, move |_| Ok(export.write(writer)?)).await.is_ok() {
            _ = sender.send(None).await;
        }
    });
    // The status has already been sent by the time anything can fail, so a failure breaks the
    // connection. Otherwise a partial file would look complete.
    let body = futures_util::stream::poll_fn(move |task| {
        chunks.poll_recv(task).map(|chunk| match chunk {
            Some(chunk) => chunk.map(Ok),
            None => Some(Err(io::Error::other("the export failed"))),
        })
    });
    let kind = format!("{}; charset=utf-8", Format::MEDIA_TYPES[format]);
    let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, name)];
    (headers, Body::from_stream(body)).into_response()
}
