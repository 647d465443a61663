//! Describes a mined pattern as a workflow, with its name, its steps and its runs.

use chronicle_lang::{quoting, time};
use jiff::Timestamp;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::mining::{self, Run};
use super::visits::{FrameRow, VisitLog};

const RUNS_SHOWN: usize = 20;
const STEPS_NAMED: usize = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Workflow {
    /// The id is a hash of the steps, so it stays the same as runs are added.
    pub(super) id: String,
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) recordings: usize,
    /// Gives the median length of a run, in seconds.
    pub(super) secs: f64,
    pub(super) total_secs: f64,
    pub(super) last: String,
    pub(super) steps: Vec<WorkflowStep>,
    /// Lists the latest runs, newest first.
    runs: Vec<WorkflowRun>,
}

/// Describes a step as it was in the latest run.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct WorkflowStep {
    pub(super) app: String,
    pub(super) title: String,
    pub(super) url: Option<String>,
    pub(super) kind: Option<String>,
    /// Gives the median time spent on this step, in seconds.
    pub(super) secs: f64,
    pub(super) varies: bool,
    /// Lists the step's URL or title in earlier runs, where it was different.
    pub(super) earlier: Vec<String>,
    pub(super) frame: i64,
    #[serde(skip)]
    pub(super) last_frame: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct WorkflowRun {
    session: Option<i64>,
    start: String,
    end: String,
    secs: f64,
    detours: usize,
    frames: Vec<i64>,
}

impl VisitLog<'_> {
    pub fn workflow(&self, mut runs: Vec<Run>) -> Workflow {
        runs.sort_by_key(|run| std::cmp::Reverse(self.frames[run[0]].0.ts));
        let steps: Vec<_> = (0..runs[0].len()).map(|step| self.step(&runs, step)).collect();
        let mut described: Vec<_> = runs.iter().map(|run| self.describe_run(run)).collect();
        let lengths: Vec<_> = described.iter().map(|run| run.secs).collect();
        described.truncate(RUNS_SHOWN);
        let places = runs[0].iter().map(|at| &*self.places[self.visits[*at].place as usize]);
        let recordings = runs.iter().map(|run| self.visits[run[0]].recording);
        Workflow {
            id: blake3::hash(places.collect::<Vec<_>>().join("\0").as_bytes()).to_hex()[..8].into(),
            name: name(&steps),
            count: runs.len(),
            recordings: recordings.collect::<FxHashSet<_>>().len(),
            total_secs: lengths.iter().sum(),
            secs: median(lengths),
            last: described[0].end.clone(),
            steps,
            runs: described,
        }
    }

    fn step(&self, runs: &[Run], step: usize) -> WorkflowStep {
        let (frame, last_frame) = self.frames[runs[0][step]];
        let label = |frame: &FrameRow| frame.url.unwrap_or(frame.title).to_owned();
        let mut seen = FxHashSet::from_iter([label(frame)]);
        let labels = runs.iter().map(|run| label(self.frames[run[step]].0));
        let earlier: Vec<_> = labels.filter(|label| seen.insert(label.clone())).take(2).collect();
        let times = runs.iter().map(|run| &self.visits[run[step]].time);
        WorkflowStep {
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

    fn describe_run(&self, run: &Run) -> WorkflowRun {
        let (start, end) =
            (self.visits[run[0]].time.start, self.visits[run[run.len() - 1]].time.end);
        let local =
            |secs: f64| time::local(Timestamp::from_second(secs as i64).unwrap_or_default());
        WorkflowRun {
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
fn name(steps: &[WorkflowStep]) -> String {
    let label = |step: &WorkflowStep| {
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
