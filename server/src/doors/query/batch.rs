//! Implements `chronicle query --batch`, which answers each line of JSON with a line of JSON. It is
//! meant for programs that keep one process open.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::time::Instant;

use anyhow::{Context, Result};
use chronicle_lang::{Database, Error, ErrorKind, Map, Options};
use serde::Deserialize;
use serde_json::json;

use crate::app::cypher::parameters;
use crate::app::results::QueryResult;
use crate::terminal;

const LINE_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    #[serde(borrow)]
    query: Cow<'a, str>,
    params: Option<serde_json::Map<String, serde_json::Value>>,
}

/// Answers lines until stdin ends. `defaults` fill in the parameters that a line leaves out.
pub fn run_batch(db: &Database, defaults: &Map, options: &Options) -> Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, io::stdin().lock());
    let mut output = io::stdout().lock();
    let on_terminal = output.is_terminal();
    let (mut line, mut reply) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        let length = input
            .by_ref()
            .take(LINE_BYTES)
            .read_until(b'\n', &mut line)
            .context("cannot read the input")?;
        if length == 0 {
            return Ok(());
        }
        let started = Instant::now();
        let rows = if length as u64 == LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').context("cannot read the input")?;
            Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("a line is at most {} MiB", LINE_BYTES >> 20),
            ))
        } else {
            // The input is a protocol in UTF-8, but joined files bring a mark before any line.
            match line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii() {
                [] => continue,
                request => run(db, request, defaults, options),
            }
        };

        reply.clear();
        match rows {
            Ok(rows) => {
                serde_json::to_writer(&mut reply, &QueryResult::new(rows, started.elapsed()))?
            }
            Err(error) => {
                let message =
                    error.hint().map_or(error.to_string(), |hint| format!("{error}; {hint}"));
                let error = json!({"kind": error.kind().to_string(), "message": message});
                serde_json::to_writer(&mut reply, &json!({"error": error}))?;
            }
        }
        reply.push(b'\n');
        if on_terminal {
            terminal::print(&String::from_utf8_lossy(&reply))?;
        } else {
            output
                .write_all(&reply)
                .and_then(|()| output.flush())
                .map_err(terminal::write_error)?;
        }
    }
}

fn run(
    db: &Database,
    line: &[u8],
    defaults: &Map,
    options: &Options,
) -> Result<chronicle_lang::Rows, Error> {
    let request: Request = serde_json::from_slice(line).map_err(|why| {
        Error::new(
            ErrorKind::ArgumentError,
            format!(r#"a line must be {{"query": "...", "params": {{...}}}}: {why}"#),
        )
    })?;
    let mut values = defaults.clone();
    values.append(&mut parameters(&request.params.unwrap_or_default()));
    db.query_with(&request.query, &values, options)
}
