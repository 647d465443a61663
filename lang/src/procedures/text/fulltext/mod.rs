//! Implements Neo4j's procedures for full-text search.
//!
//! `syntax` parses Lucene's query syntax, and `words` reads the marks inside one word. `search`
//! runs the result. The index does not know in which property a word is, so `reading` answers that
//! from the texts, and also how far apart words are.
//!
//! May use: `metered`.

mod reading;
mod search;
mod syntax;
#[cfg(test)]
mod tests;
mod words;

use chronicle_engine::text::{Occur, Phrase};
use chronicle_engine::{Entity, Index, IndexKind, Name, Value};

use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::invalid;
use crate::{Error, ErrorKind, Result};

/// One part of a query.
struct Clause {
    occur: Occur,
    boost: f32,
    target: Target,
}

enum Target {
    Words(Words),
    Group(Vec<Clause>),
}

struct Words {
    /// Its own `occur` and `boost` are not used.
    phrase: Phrase,
    /// The words must be in this property. Without one, any property of the index will do.
    key: Option<Name>,
    /// The words may be this many moves away from where the phrase has them.
    slop: usize,
}

pub fn query_nodes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    query(context, arguments, false)
}

pub fn query_relationships(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    query(context, arguments, true)
}

fn query(context: &Context, arguments: &[Value], on_edges: bool) -> Result<ProcedureRows> {
    let (Some(name), Some(text)) = (arguments[0].as_str(), arguments[1].as_str()) else {
        return Ok(Vec::new());
    };
    let (mut skip, mut limit) = (0, usize::MAX);
    for (key, value) in arguments[2].as_map().into_iter().flatten() {
        match (&**key, value.as_int().and_then(|count| usize::try_from(count).ok())) {
            ("skip", Some(count)) => skip = count,
            ("limit", Some(count)) => limit = count,
            _ => {
                return Err(invalid(format!(
                    "bad option `{key}`: give `limit` or `skip` a whole number"
                )));
            }
        }
    }
    let index = index(context, name, on_edges)?;
    let clauses = syntax::parse(context, index, text)?;
    let hits = search::best(context, index, &clauses, limit.saturating_add(skip))?;
    context.meter.rows(hits.into_iter().skip(skip).map(|(of, score)| match of {
        Entity::Node(node) => vec![node.into(), f64::from(score).into()],
        Entity::Edge(edge) => vec![edge.into(), f64::from(score).into()],
    }))
}

/// Finds a full-text index that covers relationships, or else one that covers nodes.
fn index<'c>(context: &'c Context, name: &str, on_edges: bool) -> Result<&'c Index> {
    let all = context.catalog().indexes().iter().filter(|it| it.kind == IndexKind::FullText);
    let Some(index) = all.clone().find(|index| index.name == name) else {
        let message = format!("there is no full-text index named `{name}`");
        return Err(Error::new(ErrorKind::SemanticError, message)
            .suggesting(name, all.map(|index| &*index.name)));
    };
    let (covered, procedure) = match index.is_on_edges() {
        actual if actual == on_edges => return Ok(index),
        true => ("relationships", "queryRelationships"),
        false => ("nodes", "queryNodes"),
    };
    Err(invalid(format!("the full-text index `{name}` covers {covered}"))
        .with_hint(format!("call db.index.fulltext.{procedure}")))
}
