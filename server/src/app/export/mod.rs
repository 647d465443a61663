//! Exports a scope of the history as one file, for tools that do not support MCP.
//!
//! An export is a single query, so it sees one snapshot of the history however long it takes. A
//! procedure passes each row to a [`Writer`] as soon as it is found, so no rows are kept in memory.
//!
//! May use: `arguments`.

mod cypher;
mod graphml;
mod json;
mod markdown;

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{Error, ErrorKind, Map, Options, Rows, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::app::Core;
use crate::app::arguments::{ContextArgs, ScopeArgs};
use crate::caller::Refusal;

const MAX_SOURCE_BYTES: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Md,
    Json,
    Graphml,
    Cypher,
}

impl Format {
    /// Each name is also the format's file extension. `NAMES` and `MEDIA_TYPES` are both in the
    /// order of the variants.
    pub const NAMES: [&str; 4] = ["md", "json", "graphml", "cypher"];
    pub const MEDIA_TYPES: [&str; 4] =
        ["text/markdown", "application/json", "application/graphml+xml", "text/plain"];
}

#[derive(Deserialize, JsonSchema)]
pub struct ExportArgs {
    /// The kind of file.
    #[serde(default)]
    format: Format,
    #[serde(flatten)]
    within: ContextArgs,
    #[serde(flatten)]
    scope: ScopeArgs,
    /// Whose history it is; this keeps pooled exports apart.
    #[serde(default = "default_source")]
    #[schemars(extend("value_name" = "NAME"))]
    source: String,
}

fn default_source() -> String {
    "me".into()
}

/// An item is a node, or a relationship from `node` to `target`.
struct Item<'r> {
    node: i64,
    target: Option<i64>,
    /// This holds a node's labels or a relationship's type.
    names: Vec<&'r str>,
    properties: &'r Map,
}

/// Writes one format. It receives all nodes before any relationship.
trait Writer: Send {
    /// Receives every item in a first pass, before anything is written. Only GraphML has such a
    /// pass.
    fn prescan(&mut self, _: &Item) {}
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()>;
    fn item(&mut self, item: &Item, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()>;
}

/// Holds an export whose arguments have been checked.
pub struct Export {
    core: Core,
    pub format: Format,
    /// A download gets this name.
    pub filename: String,
    scope: Value,
    source: String,
}

impl Export {
    pub fn new(core: &Core, args: &ExportArgs) -> Result<Self> {
        let source = args.source.clone();
        let is_allowed = |c: char| c.is_alphanumeric() || "._-".contains(c);
        if !(1..=MAX_SOURCE_BYTES).contains(&source.len()) || !source.chars().all(is_allowed) {
            let why = "`source` must be a short name of letters, digits, `.`, `_` and `-`";
            return Err(Refusal::Invalid(why.into()).into());
        }
        let scope = match &args.within.context {
            None => core.scope(&args.scope)?,
            Some(context) if !args.scope.is_given() => core.context_scope(context)?,
            Some(_) => {
                let why = "give either a context, or a session and times, but not both";
                return Err(Refusal::Invalid(why.into()).into());
            }
        };
        let stem = args.within.context.as_deref().map(|id| core.context_file_stem(id));
        let stem = stem.transpose()?.flatten().map(|stem| format!("-{stem}")).unwrap_or_default();
        let filename = format!("chronicle{stem}.{}", Format::NAMES[args.format as usize]);
        Ok(Self { core: core.clone(), format: args.format, filename, scope, source })
    }

    /// Writes the export to `out`. If a write fails, the original `io::Error` is returned.
    pub fn write(self, out: impl Write + Send + 'static) -> Result<()> {
        let (query, writer): (_, Box<dyn Writer>) = match self.format {
            Format::Md => ("export_outline", Box::new(markdown::Markdown::new(&self.scope))),
            Format::Json => ("export_graph", Box::new(json::Json::default())),
            Format::Graphml => ("export_graph", Box::new(graphml::Graphml::new(self.source))),
            Format::Cypher => ("export_graph", Box::new(cypher::Cypher::new(self.source))),
        };
        let out = BufWriter::with_capacity(64 << 10, Box::new(out) as Box<dyn Write + Send>);
        let sink = Arc::new(Mutex::new(Sink { writer, out, begun: false, failure: None }));

        let (mut db, shared) = (self.core.built_in_db().clone(), sink.clone());
        db.register_procedure(
            "export.take(prescan, node, names, properties, target)",
            "Hands a row to the export",
            move |_, row| {
                let mut sink = shared.lock().unwrap_or_else(PoisonError::into_inner);
                sink.failure = sink.take(row).err();
                let stopped = || Error::new(ErrorKind::Cancelled, "the output failed");
                sink.failure.is_none().then(Vec::new).ok_or_else(stopped)
            },
        )?;
        let passes = if self.format == Format::Graphml { "[true, false]" } else { "[false]" };
        let statement = format!(
            "UNWIND {passes} AS prescan CALL {query}() YIELD node, names, properties, target \
             CALL export.take(prescan, node, names, properties, target) RETURN count(*)"
        );
        let options = Options {
            timeout: Some(Duration::MAX),
            view: Some(("scope".into(), vec![self.scope])),
            ..Options::default()
        };
        let ran = db.query_with(&statement, &Map::new(), &options);

        let sink = &mut *sink.lock().unwrap_or_else(PoisonError::into_inner);
        sink.failure.take().map_or(Ok(()), Err)?;
        ran?;
        sink.begin()?;
        sink.writer.finish(&mut sink.out)?;
        Ok(sink.out.flush()?)
    }
}

struct Sink {
    writer: Box<dyn Writer>,
    out: BufWriter<Box<dyn Write + Send>>,
    begun: bool,
    failure: Option<io::Error>,
}

impl Sink {
    fn take(&mut self, row: &[Value]) -> io::Result<()> {
        let [
            Value::Bool(prescan),
            Value::Int(node),
            Value::List(names),
            Value::Map(properties),
            target,
        ] = row
        else {
            return Err(io::Error::other("the export's query gave a row of another shape"));
        };
        let names = names.iter().filter_map(Value::as_str).collect();
        let item = Item { node: *node, target: target.as_int(), names, properties };
        if *prescan {
            self.writer.prescan(&item);
            return Ok(());
        }
        self.begin()?;
        self.writer.item(&item, &mut self.out)
    }

    fn begin(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.begun, true) {
            Ok(())
        } else {
            self.writer.begin(&mut self.out)
        }
    }
}

/// Converts a property's value to JSON as `query --format json` does.
fn to_json(value: &Value) -> serde_json::Value {
    Rows::default().json(value)
}
