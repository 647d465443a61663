//! Defines the criteria that select a context's evidence, and turns them into a scope.

use anyhow::Result;
use chronicle_lang::{Value, quoting, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ALL, NewContextArgs};
use crate::app::{Core, counted};
use crate::caller::Refusal;

const MAX_TEXT_BYTES: usize = 500;
const MAX_SESSIONS: usize = 200;

/// Defines a context. The context holds the evidence that meets all the given conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::app) struct Criteria {
    /// These words choose a thread, as they do for a context pack.
    pub task: Option<String>,
    pub sessions: Vec<u64>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Criteria {
    /// Narrows the criteria to a range of time.
    pub fn within(self, since: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        let until = self.until.into_iter().chain(until).min();
        Self { since: self.since.max(since), until, ..self }
    }

    pub fn kind(&self) -> &'static str {
        match self.sessions.len() {
            _ if self.task.is_some() => "task",
            1.. => "recordings",
            0 if self.since.or(self.until).is_some() => "range",
            0 => ALL,
        }
    }

    /// Returns the name to use if the user gives none.
    pub fn name(&self) -> String {
        let minute = |moment: Timestamp| time::local(moment)[..16].replace('T', " ");
        let numbers: Vec<_> = self.sessions.iter().map(u64::to_string).collect();
        let sessions = match numbers.len() {
            0 => None,
            1 => Some(format!("Recording {}", numbers[0])),
            2..=6 => Some(format!("Recordings {}", numbers.join(", "))),
            many => Some(counted(many, "recording")),
        };
        let range = match (self.since.map(minute), self.until.map(minute)) {
            (Some(since), Some(until)) => Some(format!("{since} to {until}")),
            (Some(since), None) => Some(format!("Since {since}")),
            (None, until) => until.map(|until| format!("Until {until}")),
        };
        let parts: Vec<_> = [self.task.clone(), sessions, range].into_iter().flatten().collect();
        if parts.is_empty() { "All history".into() } else { parts.join(" · ") }
    }
}

/// Holds the criteria after their task has been resolved to the evidence that it selects at
/// present. Every read of a context starts from this.
pub(super) struct ResolvedCriteria {
    pub criteria: Criteria,
    /// If there is a task, this lists the ids of its screens, meetings and memories.
    pub sources: Option<Vec<String>>,
}

impl ResolvedCriteria {
    /// Returns the argument of `USE scope(...)`.
    pub fn scope(&self) -> Value {
        let Criteria { sessions, since, until, .. } = &self.criteria;
        let ids = sessions.iter().map(|id| *id as i64);
        let sources = self.sources.iter().map(|ids| ids.iter().map(String::as_str).collect());
        let bounds = [
            ("session", (!sessions.is_empty()).then(|| ids.collect::<Value>()).into()),
            ("from", since.map(time::value).into()),
            ("to", until.map(time::value).into()),
        ];
        Value::map(bounds.into_iter().chain(sources.map(|ids| ("sources", ids))))
    }
}

impl Core {
    pub(in crate::app) fn criteria_scope(&self, criteria: Criteria) -> Result<Value> {
        Ok(self.resolve(criteria)?.scope())
    }

    /// Finds the sources that the task's words select, and narrows the range of time to theirs.
    pub(super) fn resolve(&self, criteria: Criteria) -> Result<ResolvedCriteria> {
        let resolved = ResolvedCriteria { criteria, sources: None };
        let Some(task) = resolved.criteria.task.as_deref() else { return Ok(resolved) };
        let arguments = [("task", task.into()), ("scope", resolved.scope())];
        let row = self.with_long_timeout().call("task_scope", arguments)?.rows.concat();
        let ids = row.first().and_then(Value::as_list).unwrap_or_default();
        let sources = Some(ids.iter().filter_map(|id| id.as_str().map(String::from)).collect());
        // If the task selects no source, the range of time becomes empty too.
        let [since, until] =
            [1, 2].map(|at| row.get(at).and_then(time::timestamp).or(Some(Timestamp::UNIX_EPOCH)));
        Ok(ResolvedCriteria { criteria: resolved.criteria.within(since, until), sources })
    }

    /// Builds criteria from a caller's arguments. Relative times such as "yesterday" become
    /// absolute, so that a saved context keeps its meaning.
    pub(super) fn criteria(&self, arguments: &NewContextArgs) -> Result<Criteria> {
        let mut sessions = arguments.sessions.clone();
        sessions.sort_unstable();
        sessions.dedup();
        if sessions.len() > MAX_SESSIONS {
            let why =
                format!("a context has at most {MAX_SESSIONS} recordings; use a range of time");
            return Err(Refusal::Invalid(why).into());
        }
        sessions.iter().try_for_each(|id| self.session(Some(*id)).map(drop))?;
        let (since, until) = arguments.period.bounds()?;
        let (since, until) = (time::timestamp(&since), time::timestamp(&until));
        let criteria = Criteria { task: None, sessions, since, until };
        let Some(task) = self.mask_user_text("task", arguments.task.as_deref())? else {
            return Ok(criteria);
        };
        let read = self.call("read_task", [("task", task.as_str().into())])?.rows.concat();
        match read.iter().filter_map(time::timestamp).collect::<Vec<_>>()[..] {
            [since, until] => Ok(criteria.within(Some(since), Some(until))),
            _ if task.starts_with("task:") && !task.contains(' ') => {
                let task = quoting::code(&task, 80);
                let why = format!("there is no task {task}; `chronicle graph tasks` lists them");
                Err(Refusal::NotFound(why).into())
            }
            _ => Ok(Criteria { task: Some(task), ..criteria }),
        }
    }

    /// Masks text that the user typed and puts it on one line. Returns `None` if it is blank.
    pub(super) fn mask_user_text(&self, what: &str, text: Option<&str>) -> Result<Option<String>> {
        let Some(text) = text else { return Ok(None) };
        if text.len() > MAX_TEXT_BYTES {
            let why = format!("the {what} is too long: it must be at most {MAX_TEXT_BYTES} bytes");
            return Err(Refusal::Invalid(why).into());
        }
        let line = self.rules()?.mask_text(&quoting::plain(text, MAX_TEXT_BYTES)).to_string();
        Ok((!line.is_empty()).then_some(line))
    }
}
