//! Reads and writes Bolt's messages as chunks. Each chunk has a length of two bytes, and an empty
//! one ends the message.

use std::io::{self, ErrorKind, Read, Write};

use boltr::message::sig;
use boltr::packstream::encode::encode_struct_header;
use bytes::{Buf, BufMut, BytesMut};
use chronicle_lang::{Row, Value};

use super::encode;
use super::failure::{self, Failure};

/// A row holds a node once, but its record repeats the node wherever it stands.
const RECORD_BYTES: usize = 256 << 20;
/// An output keeps at most this much spare memory between messages.
const KEPT_BYTES: usize = 256 << 10;

/// Reads the next message. One that is longer than `limit` is read to its end but not kept, and
/// gives `None`.
pub fn read_message(input: &mut impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let (mut message, mut total) = (Vec::new(), 0_usize);
    loop {
        let mut header = [0; 2];
        input.read_exact(&mut header)?;
        let length = usize::from(u16::from_be_bytes(header));
        // An empty chunk between messages only keeps the connection alive.
        if length == 0 && total > 0 {
            return Ok((total <= limit).then_some(message));
        }
        total = total.saturating_add(length);
        let start = if total <= limit { message.len() } else { 0 };
        message.resize(start + length, 0);
        input.read_exact(&mut message[start..])?;
    }
}

/// Collects the replies that have not been sent yet.
pub struct Output {
    chunks: BytesMut,
    message: BytesMut,
    record_limit: usize,
}

/// A row would take more than this many bytes.
pub struct TooLarge(usize);

impl From<TooLarge> for Failure {
    fn from(TooLarge(limit): TooLarge) -> Self {
        let why = format!("a row is larger than {} KB; return less in each", limit >> 10);
        Self::new(failure::OUT_OF_MEMORY, why)
    }
}

impl Output {
    /// `memory` is the limit of a statement, if the user has set one.
    pub fn new(memory: Option<usize>) -> Self {
        let record_limit = memory.map_or(RECORD_BYTES, |memory| memory.min(RECORD_BYTES));
        Self { chunks: BytesMut::new(), message: BytesMut::new(), record_limit }
    }

    pub fn success<'k>(&mut self, metadata: impl IntoIterator<Item = (&'k str, Value)>) {
        encode_struct_header(&mut self.message, sig::SUCCESS, 1);
        encode::plain(&mut self.message, &Value::map(metadata));
        self.end_message();
    }

    pub fn failure(&mut self, failure: &Failure) {
        let metadata =
            [("code", failure.code.into()), ("message", failure.message.as_str().into())];
        encode_struct_header(&mut self.message, sig::FAILURE, 1);
        encode::plain(&mut self.message, &Value::map(metadata));
        self.end_message();
    }

    pub fn ignored(&mut self) {
        encode_struct_header(&mut self.message, sig::IGNORED, 0);
        self.end_message();
    }

    /// Returns the size of the record.
    pub fn record(&mut self, row: &Row) -> Result<usize, TooLarge> {
        encode_struct_header(&mut self.message, sig::RECORD, 1);
        encode::row(&mut self.message, row, self.record_limit);
        if self.message.len() > self.record_limit {
            self.message.clear();
            return Err(TooLarge(self.record_limit));
        }
        Ok(self.end_message())
    }

    fn end_message(&mut self) -> usize {
        for chunk in self.message.chunks(u16::MAX.into()) {
            self.chunks.put_u16(chunk.len() as u16);
            self.chunks.put_slice(chunk);
        }
        self.chunks.put_u16(0);
        let size = self.message.len();
        self.message.clear();
        size
    }

    pub fn unsent_bytes(&self) -> usize {
        self.chunks.len()
    }

    /// Sends what the socket takes before its timeout, and returns whether that was anything.
    pub fn send_some(&mut self, socket: &mut dyn Write) -> io::Result<bool> {
        match socket.write(&self.chunks) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(sent) => self.chunks.advance(sent),
            Err(error) if is_timeout(&error) => return Ok(false),
            Err(error) => return Err(error),
        }
        if self.chunks.is_empty() && self.message.capacity() > KEPT_BYTES {
            (self.chunks, self.message) = Default::default();
        }
        Ok(true)
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
