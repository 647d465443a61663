//! A user's stored queries as tools: those created with `TOOL` before `AS`.

use chronicle_lang::{Database, Value};
use serde_json::Map;

use super::{Arguments, Call, Effect, Failure, Kind, Param, Reply};
use crate::app::cypher::{Inputs, Statement};
use crate::app::results;

/// Clients cut longer names, some after adding the server's.
const NAME_BYTES: usize = 48;

const ROWS: usize = 50;

/// The tools of the first release, whose names no user's tool ever had. The list is closed: a later
/// tool yields its name, since a user's agents may be calling their own by it.
const RESERVED: &str = "activity_summary cypher fetch get_context get_entity get_frame graph_summary \
    learn_from_recording list_meetings list_sessions list_tasks query_graph rebuild_graph remember \
    search search_history start_recording stop_recording tune_graph";

pub struct UserTool {
    pub name: String,
    pub about: String,
    /// The query's own, and `offset` unless it has one.
    pub params: Vec<Param>,
    query: String,
    pages_itself: bool,
}

impl UserTool {
    /// Whatever the query says, it runs read-only.
    pub const EFFECT: Effect = Effect::Reads;

    pub fn is_reserved(name: &str) -> bool {
        RESERVED.split(' ').any(|reserved| reserved == name)
    }

    pub fn all(call: &Call) -> Result<Vec<Self>, Failure> {
        let listing = "CALL db.queries() YIELD name, description, parameters, tool WHERE tool \
                       RETURN name, description, parameters ORDER BY name";
        // Without the built-in queries, which are no tools and would all be parsed.
        let users_own = Database::new(call.core()?.db().store().clone());
        let rows = users_own.query(listing, &Default::default()).map_err(anyhow::Error::from)?;
        let mut tools: Vec<Self> = Vec::new();
        for stored in rows.rows.iter().map(|row| Self::describe(row)) {
            let taken = Self::is_reserved(&stored.name)
                || tools.iter().any(|other| other.name == stored.name);
            if taken || stored.name.len() > NAME_BYTES {
                tracing::warn!(
                    "stored query `{}` is no tool: its name is taken or too long",
                    stored.query
                );
            } else {
                tools.push(stored);
            }
        }
        Ok(tools)
    }

    fn describe(row: &[Value]) -> Self {
        let query = row[0].as_str().unwrap_or_default().to_owned();
        let about = row[1]
            .as_str()
            .map_or_else(|| format!("Runs the user's stored query {query}."), String::from);
        let mut params: Vec<Param> =
            row[2].as_list().unwrap_or_default().iter().filter_map(param).collect();
        let pages_itself = params.iter().any(|param| param.name == "offset");
        if !pages_itself {
            let about = "How many rows to skip; a reply names the next offset.";
            params.push(Param::new("offset", Kind::integer(0, 1_000_000), about));
        }
        // Model APIs refuse any other character in a tool's name.
        let name = query.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        Self { name, about, params, query, pages_itself }
    }

    pub fn call(
        &self,
        call: &Call,
        mut given: Map<String, serde_json::Value>,
    ) -> Result<Reply, Failure> {
        Arguments::drop_empty(&self.params, &mut given);
        let Arguments(mut params) = Arguments::check(&self.params, call.caller(), given)?;
        let offset = if self.pages_itself { None } else { params.remove("offset") };
        let offset = offset.and_then(|offset| offset.as_u64()).unwrap_or(0) as usize;
        let query = format!("CALL `{}`", self.query.replace('`', "``"));
        let inputs = Inputs { params: Some(params), scope: Default::default() };
        let rows = call.core()?.run_statement(&Statement { query, inputs }, false)?;
        Ok(Reply::markdown(&results::markdown(&rows, ROWS, offset))?)
    }
}

fn param(declared: &Value) -> Option<Param> {
    let field = |name: &str| declared.as_map()?.get(name)?.as_str();
    let (name, declared_type, default) = (field("name")?, field("type")?, field("default"));
    // A parameter with no type is taken to be like its default.
    let like_default = || match serde_json::from_str(&default?.to_lowercase()).ok()? {
        serde_json::Value::Bool(_) => Some("BOOLEAN"),
        serde_json::Value::Number(number) => {
            Some(if number.is_f64() { "FLOAT" } else { "INTEGER" })
        }
        serde_json::Value::Array(_) => Some("LIST<ANY>"),
        _ => None,
    };
    let kind = kind(like_default().filter(|_| declared_type == "ANY").unwrap_or(declared_type));
    let about = default.map_or(declared_type.into(), |default| {
        format!("{declared_type}; the default is {default}")
    });
    Some(Param { required: default.is_none(), ..Param::new(name, kind, &about) })
}

/// The language reads times from strings, and a flat schema has no way to say "anything".
fn kind(declared: &str) -> Kind {
    match declared.trim_end_matches(" NOT NULL") {
        "INTEGER" => Kind::integer(i64::MIN, i64::MAX),
        "FLOAT" => Kind::Number,
        "BOOLEAN" => Kind::Boolean,
        "MAP" => Kind::Object,
        other => match other.strip_prefix("LIST<").and_then(|item| item.strip_suffix('>')) {
            Some(item) => Kind::List(Box::new(kind(item))),
            None => Kind::TEXT,
        },
    }
}
