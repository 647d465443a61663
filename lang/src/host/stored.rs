//! Finds and saves stored queries, which are kept as source text. The host's are in its program,
//! and users' are in the store.

use chronicle_engine::{Snapshot, WriteTx};
use chronicle_grammar::ast::{QueryDefinition, StatementKind};

use super::Host;
use crate::{Error, ErrorKind, Result};

const TABLE: &str = "queries";

/// A stored query. Its `source` is a whole `CREATE QUERY` statement.
pub(crate) struct Stored {
    pub name: String,
    pub source: String,
    pub builtin: bool,
}

impl Stored {
    pub fn parse(&self) -> Result<QueryDefinition> {
        let parsed = chronicle_grammar::parse(&self.source).map_err(|e| self.locate(e.into()))?;
        match parsed.kind {
            StatementKind::CreateQuery(definition) => Ok(definition),
            _ => Err(self.locate(Error::new(ErrorKind::SyntaxError, "expected CREATE QUERY"))),
        }
    }

    /// Replaces an error's span with this query's name and a line number, because the span does not
    /// refer to the caller's text.
    pub fn locate(&self, error: Error) -> Error {
        let before = error.span().and_then(|span| self.source.get(..span.start));
        error.in_query(&self.name, before.map(|text| text.matches('\n').count() + 1))
    }
}

fn users(name: &[u8], source: &[u8]) -> Stored {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Stored { name: text(name), source: text(source), builtin: false }
}

fn builtin(name: &str, source: &str) -> Stored {
    Stored { name: name.into(), source: source.into(), builtin: true }
}

/// Finds the stored query that `name` refers to. `for_builtin` is true if the host wrote the call.
///
/// A later version of the host may add a query or a procedure under a name that a user's query
/// already has. The user's calls then still reach the user's query, and the host's calls reach the
/// built-in one. If that is a procedure, this returns `None`.
pub(crate) fn find(
    host: &Host,
    graph: &Snapshot,
    name: &str,
    for_builtin: bool,
) -> Result<Option<Stored>> {
    let builtin = host.queries.get(name).map(|source| builtin(name, source));
    if for_builtin && (builtin.is_some() || host.procedure(name).is_some()) {
        return Ok(builtin);
    }
    let source = graph.side_get(TABLE, name.as_bytes())?;
    Ok(source.map(|source| users(name.as_bytes(), &source)).or(builtin))
}

pub(crate) fn all(host: &Host, graph: &Snapshot) -> Result<Vec<Stored>> {
    let mut all: Vec<_> = graph.side_prefix(TABLE, &[])?.iter().map(|(k, v)| users(k, v)).collect();
    all.extend(host.queries.iter().map(|(name, source)| builtin(name, source)));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    Ok(all)
}

/// Stores a user's query, or removes it if `source` is `None`.
pub(crate) fn put(tx: &mut WriteTx, name: &str, source: Option<&str>) -> Result<()> {
    tx.restamp();
    if tx.side_get(TABLE, name.as_bytes())?.is_some() {
        tx.note_leftovers();
    }
    Ok(match source {
        Some(source) => tx.side_put(TABLE, name.as_bytes(), source.as_bytes()),
        None => tx.side_remove(TABLE, name.as_bytes()),
    }?)
}
