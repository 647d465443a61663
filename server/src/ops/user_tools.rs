//! Offers a user's stored queries as MCP tools, if they were created with `TOOL` before `AS`.

use chronicle_lang::{Database, Value};
use serde_json::Map;

use super::{Arguments, Call, Effect, Failure, Param, ParamType, Permit, Reply};
use crate::app::cypher::{Inputs, Statement};
use crate::app::results;

/// Clients truncate longer tool names, and some add the server's name first.
const NAME_BYTES: usize = 48;

const ROWS: usize = 50;

/// These are the tools of the first release, so no user's tool has ever had one of these names. Do
/// not add to the list. A later built-in tool gives up its name to a user's tool, because the
/// user's agents may already call theirs by that name.
const RESERVED: &str = "activity_summary cypher fetch get_context get_entity get_frame graph_summary \
    learn_from_recording list_meetings list_sessions list_tasks query_graph rebuild_graph remember \
    search search_history start_recording stop_recording tune_graph";

pub struct UserTool {
    pub name: String,
    pub about: String,
    /// These are the query's parameters, plus `offset` if the query does not have one.
    pub params: Vec<Param>,
    query: String,
    pages_itself: bool,
}

impl UserTool {
    /// A user's tool always runs read-only, whatever its query says.
    pub const EFFECT: Effect = Effect::Reads;

    pub fn is_reserved(name: &str) -> bool {
        RESERVED.split(' ').any(|reserved| reserved == name)
    }

    pub fn all(call: &Call) -> Result<Vec<Self>, Failure> {
        call.check(Permit::AnyProfile)?;
        let listing = "CALL db.queries() YIELD name, description, parameters, tool WHERE tool \
                       RETURN name, description, parameters ORDER BY name";
        // This database has no built-in queries. They are not tools, and listing them would parse
        // them all.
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
            params.push(Param::new("offset", ParamType::integer(0, 1_000_000), about));
        }
        // Model APIs refuse any other character in a tool's name.
        let name = query.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        Self { name, about, params, query, pages_itself }
    }

    pub fn call(
        &self,
        call: &Call,
        given: Map<String, serde_json::Value>,
    ) -> Result<Reply, Failure> {
        call.logged(&self.name, true, given, |given| {
            call.check(Permit::AnyProfile)?;
            self.run(call, given)
        })
    }

    fn run(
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
        let rows = call.watched_core()?.run_statement(&Statement { query, inputs }, false)?;
        Ok(Reply::markdown(&results::markdown(&rows, ROWS, offset))?)
    }
}

fn param(declared: &Value) -> Option<Param> {
    let field = |name: &str| declared.as_map()?.get(name)?.as_str();
    let (name, declared_type, default) = (field("name")?, field("type")?, field("default"));
    // A parameter with no declared type takes the type of its default.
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

/// Maps a Cypher type to a parameter type. Other types become text, because the language reads
/// times from strings and a flat schema cannot express "any value".
fn kind(declared: &str) -> ParamType {
    match declared.trim_end_matches(" NOT NULL") {
        "INTEGER" => ParamType::integer(i64::MIN, i64::MAX),
        "FLOAT" => ParamType::Number { range: None },
        "BOOLEAN" => ParamType::Boolean,
        "MAP" => ParamType::Object,
        other => match other.strip_prefix("LIST<").and_then(|item| item.strip_suffix('>')) {
            Some(item) => ParamType::List(Box::new(kind(item))),
            None => ParamType::TEXT,
        },
    }
}
