//! Produces the context pack. The stored query `get_context` does all the work, and this module
//! only joins the lines that it returns.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::{Rows, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Core;
use super::arguments::{SessionArgs, constant};
use crate::caller::Refusal;

pub(super) const DEFAULT_BUDGET: u32 = 2000;

/// A smaller budget could not hold a pack's opening lines.
pub(super) const MIN_BUDGET: u32 = 100;

/// An agent may ask for at most this budget, which fits in one reply.
pub(super) const MAX_TOOL_BUDGET: u32 = 7000;

#[derive(Deserialize, JsonSchema)]
pub struct PackArgs {
    /// The user's request in their own words. It may name a time, like "yesterday afternoon".
    #[serde(default)]
    pub task: String,
    #[serde(flatten)]
    pub scope: RecentArgs,
    /// The most tokens to return.
    #[serde(default = "constant::<DEFAULT_BUDGET>")]
    #[schemars(range(min = MIN_BUDGET, max = 1_000_000))]
    #[schemars(extend("tool_maximum" = MAX_TOOL_BUDGET, "value_name" = "TOKENS"))]
    pub budget: u32,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct RecentArgs {
    /// Only the last so many minutes.
    #[schemars(range(min = 1, max = 50_000_000))]
    minutes: Option<u32>,
    #[serde(flatten)]
    recording: SessionArgs,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pack {
    pub task: String,
    pub markdown: String,
    pub tokens: usize,
    pub budget: u32,
    /// Lists the ids of the frames that the pack cites.
    pub frames: Vec<i64>,
}

impl Display for Pack {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.markdown)
    }
}

impl Core {
    pub fn pack(&self, arguments: &PackArgs) -> Result<Pack> {
        Ok(Pack::of(&arguments.task, arguments.budget, &self.pack_lines("get_context", arguments)?))
    }

    /// Calls `get_context`, or a query that has its first four parameters.
    pub(super) fn pack_lines(&self, query: &str, arguments: &PackArgs) -> Result<Rows> {
        let budget = arguments.budget;
        // `ask` computes its budget from the model's prompt size, so that budget has not been
        // through the usual check of arguments.
        if budget < MIN_BUDGET {
            let why = format!("the budget must be at least {MIN_BUDGET} tokens");
            return Err(Refusal::Invalid(why).into());
        }
        let parameters = [
            ("task", arguments.task.as_str().into()),
            ("minutes", arguments.scope.minutes.into()),
            ("session", self.session(arguments.scope.recording.session)?),
            ("budget", budget.into()),
        ];
        self.call(query, parameters)
    }
}

impl Pack {
    /// Joins rows whose first two columns are a line and the frames that it cites.
    pub(super) fn of(task: &str, budget: u32, lines: &Rows) -> Self {
        let (mut markdown, mut frames) = (String::new(), Vec::new());
        for row in &lines.rows {
            markdown.extend([row[0].as_str().unwrap_or_default(), "\n"]);
            frames.extend(row[1].as_list().unwrap_or_default().iter().filter_map(Value::as_int));
        }
        frames.sort_unstable();
        frames.dedup();
        Self { task: task.into(), tokens: markdown.len().div_ceil(4), markdown, budget, frames }
    }
}
