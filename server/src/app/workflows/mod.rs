//! Finds workflows, which are sequences of steps that recur across recordings. They are computed on
//! each call and are never stored.
//!
//! `visits` turns frames into visits to `places`, `mining` finds the recurring sequences, `summary`
//! describes each as a workflow, and `instructions` writes one out for an agent.
//!
//! May use: `arguments`, `page`.

mod instructions;
mod mining;
mod places;
mod summary;
mod visits;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::{quoting, time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{ContextArgs, Paging};
use super::page::{self, Page};
use super::{Core, counted};
use crate::caller::Refusal;
use summary::Workflow;
use visits::{FrameRow, VisitLog};

/// Only this many of the latest frames are searched.
const MAX_FRAMES: usize = 50_000;

#[derive(Deserialize, JsonSchema)]
pub struct WorkflowsArgs {
    #[serde(flatten)]
    within: ContextArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub struct WorkflowArgs {
    /// An id from the list of workflows.
    id: String,
    #[serde(flatten)]
    within: ContextArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Workflows {
    #[serde(flatten)]
    page: Page<Workflow>,
    searched: WorkflowSearch,
}

#[derive(Debug, Serialize, JsonSchema)]
struct WorkflowSearch {
    recordings: usize,
    frames: usize,
    since: Option<String>,
    /// This is true if there are earlier frames, which were not searched.
    limited: bool,
}

impl Core {
    /// Lists the workflows, starting with those that took the most time in total.
    pub fn workflows(&self, arguments: &WorkflowsArgs) -> Result<Workflows> {
        let (found, searched) = self.find_workflows(arguments.within.context.as_deref())?;
        let rows = serde_json::from_value(serde_json::to_value(found)?)?;
        let columns = ["id", "name", "count", "recordings", "secs"];
        let page = Page::from_rows(&columns, rows, arguments.paging.into());
        Ok(Workflows { page, searched })
    }

    /// Returns one workflow with its steps written out for an agent.
    pub fn workflow(
        &self,
        WorkflowArgs { id, within }: &WorkflowArgs,
    ) -> Result<instructions::WorkflowInstructions> {
        let (found, _) = self.find_workflows(within.context.as_deref())?;
        let workflow =
            found.into_iter().find(|it| it.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
                let id = quoting::code(id, 40);
                Refusal::NotFound(format!(
                    "there is no workflow {id}; `chronicle workflows` lists them"
                ))
            })?;
        instructions::write(self, workflow)
    }

    fn find_workflows(&self, context: Option<&str>) -> Result<(Vec<Workflow>, WorkflowSearch)> {
        let scope = context.map(|id| self.context_scope(id)).transpose()?;
        let arguments = [("scope", scope.into()), ("limit", (MAX_FRAMES as i64 + 1).into())];
        let mut rows = self.with_long_timeout().call("workflow_frames", arguments)?.rows;
        let limited = rows.len() > MAX_FRAMES;
        rows.truncate(MAX_FRAMES);
        let (mut recordings, zone) = (BTreeMap::<_, Vec<_>>::new(), time::zone());
        for frame in rows.iter().rev().filter_map(|row| FrameRow::read(row)) {
            // Frames that were captured outside sessions count as one recording for each day.
            let day = frame.session.is_none().then(|| zone.to_datetime(frame.ts).date());
            recordings.entry((frame.session, day)).or_default().push(frame);
        }
        let recordings: Vec<_> = recordings.into_values().collect();
        let log = VisitLog::of(&recordings);
        let patterns = mining::find(&log.visits).into_iter();
        let mut found: Vec<_> = patterns.map(|runs| log.workflow(runs)).collect();
        found.sort_by(|one, other| other.total_secs.total_cmp(&one.total_secs));
        let since = recordings.iter().map(|frames| frames[0].ts).min().map(time::local);
        Ok((
            found,
            WorkflowSearch { recordings: recordings.len(), frames: rows.len(), since, limited },
        ))
    }
}

impl Display for Workflows {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.searched.limited {
            writeln!(f, "Only the latest {} were searched.", counted(MAX_FRAMES, "frame"))?;
        }
        if self.page.total == 0 {
            return write!(
                f,
                "No steps repeat in {}. Record the same job twice or more, and it appears here.",
                counted(self.searched.recordings, "recording")
            );
        }
        for row in &self.page.rows {
            let [id, count, recordings, secs] =
                ["id", "count", "recordings", "secs"].map(|column| page::cell(row, column));
            let name = page::quoted(row, "name");
            writeln!(
                f,
                "{id}  {name}\n          {count} times in {recordings} recordings, usually {secs}"
            )?;
        }
        let more = self.page.footer().map(|footer| footer + "\n").unwrap_or_default();
        write!(f, "\n{more}`chronicle workflows show ID` prints the steps for an agent.")
    }
}
