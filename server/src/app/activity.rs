//! Summarises how the user's time was spent, by app, kind of work, site, topic and project.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Core;
use super::arguments::{ScopeArgs, constant};
use super::columns::TimeGroup;
use super::page::{Row, cell, quoted};

#[derive(Deserialize, JsonSchema)]
pub struct ActivityArgs {
    #[serde(flatten)]
    scope: ScopeArgs,
    /// How many of each to list.
    #[serde(default = "constant::<8>")]
    #[schemars(range(min = 1, max = 50))]
    limit: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct ActivitySummary {
    #[schemars(with = "Vec<TimeGroup>")]
    groups: Vec<Row>,
}

impl Core {
    pub fn activity(&self, arguments: &ActivityArgs) -> Result<ActivitySummary> {
        let parameters =
            [("scope", self.scope(&arguments.scope)?), ("limit", arguments.limit.into())];
        Ok(ActivitySummary { groups: self.rows("activity_summary", parameters)? })
    }
}

impl Display for ActivitySummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.groups.first() {
            Some(apps) => writeln!(f, "Time recorded: {}", cell(apps, "secs")),
            None => write!(f, "Nothing was recorded in that time."),
        }?;
        let estimated = self.groups.first().and_then(|apps| apps["estimated_secs"].as_f64());
        if let Some(length) = estimated.filter(|secs| *secs > 0.0).map(time::length) {
            writeln!(f, "Of that, {length} is estimated from a browser's or a shell's history.")?;
        }
        for group in &self.groups {
            writeln!(f, "\n## By {}", cell(group, "group"))?;
            for entry in group["top"].as_array().into_iter().flatten().filter_map(Value::as_object)
            {
                write!(f, "- {}", quoted(entry, "name"))?;
                if !entry["id"].is_null() {
                    write!(f, " ({})", quoted(entry, "id"))?;
                }
                writeln!(f, " {}", cell(entry, "secs"))?;
            }
            if group["left_out"] != 0 {
                writeln!(f, "{} more left out: raise limit.", group["left_out"])?;
            }
        }
        Ok(())
    }
}
