//! The context pack. All of it is the stored query `get_context`; this only joins its lines.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::Value;
use serde::{Deserialize, Serialize};

use super::{Core, Refusal};

const DEFAULT_BUDGET: u32 = 2000;
/// Less would not hold the opening lines.
const BUDGETS: std::ops::RangeInclusive<u32> = 100..=1_000_000;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContextArgs {
    /// What the agent was asked to do; empty for the latest work.
    pub task: String,
    /// Only the last so many minutes.
    pub minutes: Option<u32>,
    pub session: Option<u64>,
    /// In tokens of 4 bytes.
    pub budget: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct Pack {
    pub task: String,
    pub markdown: String,
    pub tokens: usize,
    pub budget: u32,
    /// The ids of the frames that it cites.
    pub frames: Vec<i64>,
}

impl Display for Pack {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.markdown)
    }
}

impl Core {
    pub fn context(&self, arguments: &ContextArgs) -> Result<Pack> {
        let budget = arguments.budget.unwrap_or(DEFAULT_BUDGET);
        if !BUDGETS.contains(&budget) {
            let (least, most) = BUDGETS.into_inner();
            return Err(Refusal::Invalid(format!(
                "the budget must be from {least} to {most} tokens"
            ))
            .into());
        }
        if arguments.minutes.is_some_and(|minutes| !(1..=50_000_000).contains(&minutes)) {
            return Err(Refusal::Invalid("minutes must be from 1 to 50000000".into()).into());
        }
        let parameters = [
            ("task", arguments.task.as_str().into()),
            ("minutes", arguments.minutes.into()),
            ("session", self.session(arguments.session)?),
            ("budget", budget.into()),
        ];
        let (mut markdown, mut frames) = (String::new(), Vec::new());
        for row in self.call("get_context", parameters)?.rows {
            markdown.extend([row[0].as_str().unwrap_or_default(), "\n"]);
            frames.extend(row[1].as_list().unwrap_or_default().iter().filter_map(Value::as_int));
        }
        frames.sort_unstable();
        frames.dedup();
        Ok(Pack {
            task: arguments.task.clone(),
            tokens: markdown.len().div_ceil(4),
            markdown,
            budget,
            frames,
        })
    }
}
