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
const MIN_BUDGET: u32 = 100;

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
    #[schemars(extend("tool_maximum" = 7000, "value_name" = "TOKENS"))]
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

    pub fn pack(&self, arguments: &PackArgs) -> Result<Pack> {
        let (mut markdown, mut frames) = (String::new(), Vec::new());
        for row in self.pack_lines("get_context", arguments)?.rows {
            markdown.extend([row[0].as_str().unwrap_or_default(), "\n"]);
            frames.extend(row[1].as_list().unwrap_or_default().iter().filter_map(Value::as_int));
        }
        frames.sort_unstable();
        frames.dedup();
        Ok(Pack {
            task: arguments.task.clone(),
            tokens: markdown.len().div_ceil(4),
            markdown,
            budget: arguments.budget,
            frames,
        })
    }
}
