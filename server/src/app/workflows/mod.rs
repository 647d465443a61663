//! Finds workflows, which are sequences of steps that recur across recordings. They are computed on
//! each call and are never stored.
//!
//! `visits` turns frames into visits to `places`, `mining` finds the recurring sequences, `summary`
//! describes each as a workflow, and `instructions` writes one out for an agent.

mod instructions;
mod mining;
mod places;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::{Value, quoting, time};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{ContextArgs, Paging};
use super::page::{self, Page};
use super::{Core, counted};
use crate::caller::Refusal;
use mining::{Run, Visit};
use places::Place;

const RUNS_SHOWN: usize = 20;
const STEPS_NAMED: usize = 5;
/// Returning to the same place after this many seconds counts as a new visit.
const AWAY: f64 = 600.0;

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

#[derive(Debug, Serialize, JsonSchema)]
pub struct Workflow {
    /// The id is a hash of the steps, so it stays the same as runs are added.
    id: String,
    name: String,
    count: usize,
    recordings: usize,
    /// Gives the median length of a run, in seconds.
    secs: f64,
    total_secs: f64,
    last: String,
    steps: Vec<Step>,
    /// Lists the latest runs, newest first.
    runs: Vec<Occasion>,
}

/// Describes a step as it was in the latest run.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "WorkflowStep")]
struct Step {
    app: String,
    title: String,
    url: Option<String>,
    kind: Option<String>,
    /// Gives the median time spent on this step, in seconds.
    secs: f64,
    varies: bool,
    /// Lists the step's URL or title in earlier runs, where it was different.
    earlier: Vec<String>,
    frame: i64,
    #[serde(skip)]
    last_frame: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Occasion {
    session: Option<i64>,
    start: String,
    end: String,
    secs: f64,
    detours: usize,
    frames: Vec<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Workflows {
    #[serde(flatten)]
    page: Page<Workflow>,
    searched: Searched,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Searched {
    recordings: usize,
    frames: usize,
    since: Option<String>,
}

/// Holds one row of the stored query `workflow_frames`.
struct Frame<'r> {
    id: i64,
    session: Option<i64>,
    ts: Timestamp,
    secs: f64,
    app: &'r str,
    title: &'r str,
    url: Option<&'r str>,
    kind: Option<&'r str>,
}

impl<'r> Frame<'r> {
    fn read(row: &'r [Value]) -> Option<Self> {
        let [id, session, ts, secs, app, title, url, kind] = row else { return None };
        Some(Self {
            id: id.as_int()?,
            session: session.as_int(),
            ts: time::timestamp(ts)?,
            secs: secs.as_float().unwrap_or(0.0),
            app: app.as_str()?,
            title: title.as_str().unwrap_or_default(),
            url: url.as_str(),
            kind: kind.as_str(),
        })
    }

    fn key(&self) -> (&'r str, &'r str, Option<&'r str>) {
        (self.app, self.title, self.url)
    }
}

/// Holds recordings as a sequence of visits. A visit is an unbroken stay in one place.
#[derive(Default)]
struct Trail<'r> {
    visits: Vec<Visit>,
    /// For each visit, this holds its first frame and the id of its last frame.
    frames: Vec<(&'r Frame<'r>, i64)>,
    places: Vec<String>,
}

impl<'r> Trail<'r> {
    fn of(recordings: &'r [Vec<Frame<'r>>]) -> Self {
        let mut known = FxHashMap::default();
        let mut seen_in = FxHashMap::<String, FxHashSet<usize>>::default();
        for (recording, frames) in recordings.iter().enumerate() {
            for key @ (app, title, url) in frames.iter().map(Frame::key).collect::<FxHashSet<_>>() {
                let place = known.entry(key).or_insert_with(|| Place::of(app, title, url));
                seen_in.entry(place.narrow.clone()).or_default().insert(recording);
            }
        }
        let (mut trail, mut numbers) = (Self::default(), FxHashMap::default());
        for (recording, frames) in (0..).zip(recordings) {
            for frame in frames {
                let Place { narrow, wide } = &known[&frame.key()];
                let name = if seen_in[narrow].len() > 1 { narrow } else { wide };
                let place = *numbers.entry(name).or_insert_with(|| {
                    trail.places.push(name.clone());
                    trail.places.len() as u32 - 1
                });
                trail.add(frame, place, recording);
            }
        }
        trail
    }

    fn add(&mut self, frame: &'r Frame<'r>, place: u32, recording: u32) {
        let start = frame.ts.as_millisecond() as f64 / 1000.0;
        match self.visits.last_mut().zip(self.frames.last_mut()) {
            Some((visit, (_, last)))
                if (visit.place, visit.recording) == (place, recording)
                    && start - visit.time.end < AWAY =>
            {
                (visit.time.end, *last) = (visit.time.end.max(start + frame.secs), frame.id);
            }
            _ => {
                self.visits.push(Visit { place, recording, time: start..start + frame.secs });
                self.frames.push((frame, frame.id));
            }
        }
    }

    fn workflow(&self, mut runs: Vec<Run>) -> Workflow {
        runs.sort_by_key(|run| std::cmp::Reverse(self.frames[run[0]].0.ts));
        let steps: Vec<_> = (0..runs[0].len()).map(|step| self.step(&runs, step)).collect();
        let mut occasions: Vec<_> = runs.iter().map(|run| self.occasion(run)).collect();
        let lengths: Vec<_> = occasions.iter().map(|run| run.secs).collect();
        occasions.truncate(RUNS_SHOWN);
        let places = runs[0].iter().map(|at| &*self.places[self.visits[*at].place as usize]);
        let recordings = runs.iter().map(|run| self.visits[run[0]].recording);
        Workflow {
            id: blake3::hash(places.collect::<Vec<_>>().join("\0").as_bytes()).to_hex()[..8].into(),
            name: name(&steps),
            count: runs.len(),
            recordings: recordings.collect::<FxHashSet<_>>().len(),
            total_secs: lengths.iter().sum(),
            secs: median(lengths),
            last: occasions[0].end.clone(),
            steps,
            runs: occasions,
        }
    }

    fn step(&self, runs: &[Run], step: usize) -> Step {
        let (frame, last_frame) = self.frames[runs[0][step]];
        let label = |frame: &Frame| frame.url.unwrap_or(frame.title).to_owned();
        let mut seen = FxHashSet::from_iter([label(frame)]);
        let labels = runs.iter().map(|run| label(self.frames[run[step]].0));
        let earlier: Vec<_> = labels.filter(|label| seen.insert(label.clone())).take(2).collect();
        let times = runs.iter().map(|run| &self.visits[run[step]].time);
        Step {
            app: frame.app.into(),
            title: frame.title.into(),
            url: frame.url.map(Into::into),
            kind: frame.kind.map(Into::into),
            secs: median(times.map(|time| time.end - time.start).collect()),
            varies: !earlier.is_empty(),
            earlier,
            frame: frame.id,
            last_frame,
        }
    }

    fn occasion(&self, run: &Run) -> Occasion {
        let (start, end) =
            (self.visits[run[0]].time.start, self.visits[run[run.len() - 1]].time.end);
        let local =
            |secs: f64| time::local(Timestamp::from_second(secs as i64).unwrap_or_default());
        Occasion {
            session: self.frames[run[0]].0.session,
            start: local(start),
            end: local(end),
            secs: end - start,
            detours: mining::detours(run),
            frames: run.iter().map(|at| self.frames[*at].0.id).collect(),
        }
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Names a workflow after the titles of its steps. A step whose title changes between runs is named
/// after its site or app.
fn name(steps: &[Step]) -> String {
    let label = |step: &Step| {
        let site =
            step.url.as_deref().and_then(|url| Some(url::Url::parse(url).ok()?.host_str()?.into()));
        let label = match step.varies || step.title.is_empty() {
            true => site.unwrap_or_else(|| step.app.clone()),
            false => step.title.clone(),
        };
        quoting::plain(&label, 32)
    };
    let mut labels: Vec<_> = steps.iter().map(label).collect();
    labels.dedup();
    if labels.len() > STEPS_NAMED {
        labels.splice(STEPS_NAMED - 2..labels.len() - 1, ["…".into()]);
    }
    labels.join(" → ")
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
    ) -> Result<instructions::Instructions> {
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

    fn find_workflows(&self, context: Option<&str>) -> Result<(Vec<Workflow>, Searched)> {
        let scope = context.map(|id| self.context_scope(id)).transpose()?;
        let rows = self.patient().call("workflow_frames", [("scope", scope.into())])?.rows;
        let (mut recordings, zone) = (BTreeMap::<_, Vec<_>>::new(), TimeZone::system());
        for frame in rows.iter().rev().filter_map(|row| Frame::read(row)) {
            // Frames that were captured outside sessions count as one recording for each day.
            let day = frame.session.is_none().then(|| zone.to_datetime(frame.ts).date());
            recordings.entry((frame.session, day)).or_default().push(frame);
        }
        let recordings: Vec<_> = recordings.into_values().collect();
        let trail = Trail::of(&recordings);
        let patterns = mining::find(&trail.visits).into_iter();
        let mut found: Vec<_> = patterns.map(|runs| trail.workflow(runs)).collect();
        found.sort_by(|one, other| other.total_secs.total_cmp(&one.total_secs));
        let since = recordings.iter().map(|frames| frames[0].ts).min().map(time::local);
        Ok((found, Searched { recordings: recordings.len(), frames: rows.len(), since }))
    }
}

impl Display for Workflows {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
