//! Reads a script, runs its statements and prints their results.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chronicle_engine::encoding::decode;
use chronicle_lang::{Database, Error, ErrorKind, Map, Options, OwnedTransaction, Rows};

use super::output::{Format, Outcome, Printer};

const SCRIPT_BYTES: u64 = 256 << 20;

/// Says where statements run, and how their results are printed.
pub struct Runner<'a> {
    pub db: &'a Database,
    /// Without this, each statement is a transaction of its own.
    pub transaction: Option<&'a OwnedTransaction>,
    pub parameters: &'a Map,
    pub options: &'a Options,
    pub format: Format,
    /// A table shows at most this many rows.
    pub table_rows: usize,
}

impl Runner<'_> {
    /// Runs a statement, and returns its whole result.
    pub fn query(&self, text: &str) -> Result<Rows, Error> {
        match self.transaction {
            Some(transaction) => transaction.query_with(text, self.parameters, self.options),
            None => self.db.query_with(text, self.parameters, self.options),
        }
    }

    /// Runs a statement, and returns the part of its result that `printer` has not been given.
    fn stream(&self, text: &str, printer: &mut Printer) -> Result<Rows, Error> {
        let Self { parameters, options, .. } = self;
        let each = &mut |part: &Rows| printer.add(part);
        match self.transaction {
            // The width of a table's column depends on all its rows.
            _ if self.format == Format::Table => self.query(text),
            Some(transaction) => transaction.query_in_parts(text, parameters, options, each),
            None => self.db.query_in_parts(text, parameters, options, each),
        }
    }
}

/// A script is a list of statements separated by semicolons.
pub struct Script<'a> {
    pub text: &'a str,
    /// Error messages refer to the script by this name.
    pub name: Option<&'a Path>,
    /// The line of that file on which the text starts.
    pub first_line: usize,
}

impl Script<'_> {
    /// Prints each statement's result and then calls `after`. It stops at the first error.
    pub fn run(&self, runner: &Runner, mut after: impl FnMut(Outcome)) -> Result<()> {
        let cancel = runner.options.cancel.as_ref();
        for (index, (offset, statement)) in
            chronicle_grammar::split_statements(self.text).into_iter().enumerate()
        {
            if cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
                return Err(anyhow!("cancelled before statement {}", index + 1));
            }
            let mut printer = Printer::new(runner.format);
            match runner.stream(statement, &mut printer) {
                Ok(last) => after(printer.finish(last, runner.table_rows)?),
                Err(error) => {
                    printer.abandon()?;
                    return Err(self.explain(&error, index, offset, statement));
                }
            }
        }
        Ok(())
    }

    /// Formats the error of the statement that starts at byte `offset`, with its position in the
    /// whole script.
    fn explain(
        &self,
        error: &Error,
        index: usize,
        offset: usize,
        statement: &str,
    ) -> anyhow::Error {
        let mut message = error.render(statement);
        for (limit, flag) in [("time limit", "--timeout"), ("memory limit", "--memory")] {
            if error.kind() == ErrorKind::LimitExceeded && error.message().contains(limit) {
                message += &format!("\n{flag} sets the {limit}.");
            }
        }
        let Some(name) = self.name else {
            return if index == 0 {
                anyhow!(message)
            } else {
                anyhow!("statement {}: {message}", index + 1)
            };
        };
        let at = offset + error.span().map_or(0, |span| span.start);
        let line =
            self.first_line + self.text.bytes().take(at).filter(|byte| *byte == b'\n').count();
        // The rendered position is relative to the statement, so the line number in the file
        // replaces it.
        let after = message.strip_prefix(error.message()).unwrap_or_default();
        let pointer = after.find('\n').map_or("", |end| &after[end..]);
        anyhow!("{}, line {line}: {}{pointer}", name.display(), error.message())
    }
}

/// Reads a file or stdin, in whichever Unicode encoding it was saved.
pub fn read_script(file: Option<&Path>) -> Result<String> {
    let name = file.map_or("the input".into(), |file| file.display().to_string());
    let source: Box<dyn Read> = match file {
        Some(file) => {
            Box::new(std::fs::File::open(file).with_context(|| format!("cannot read {name}"))?)
        }
        None if io::stdin().is_terminal() => {
            bail!("give a query or --file, or use `chronicle repl`")
        }
        None => Box::new(io::stdin()),
    };
    let text = decode(source)
        .and_then(|text| io::read_to_string(text.take(SCRIPT_BYTES + 1)))
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        text.len() as u64 <= SCRIPT_BYTES,
        "{name} is over {} MiB; use --batch or `import --db`",
        SCRIPT_BYTES >> 20
    );
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
