//! Records the runs and outputs of pipes, and removes those that `forget` affects.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chronicle_capture::history::{Forgotten, Selection};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::privacy::Review;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{files, output};
use crate::json_file::JsonFile;

/// `forget` reports when its last piece of evidence began, but not when it ended. The evidence is
/// assumed to have lasted at most this long.
const LONGEST_EVIDENCE: SignedDuration = SignedDuration::from_hours(24);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// Every `forget` changes this number, so that a run that read the history before the `forget`
    /// can be discarded.
    pub epoch: u64,
    /// For each pipe, this holds the latest scheduled time that a server has claimed.
    pub handled: BTreeMap<String, Timestamp>,
    pub last: BTreeMap<String, PipeRun>,
    /// The keys are output paths with their placeholders filled in.
    pub outputs: BTreeMap<String, OutputPeriod>,
}

impl JsonFile for State {
    const FILE: HomeFile = HomeFile::PipeState;
    const LOCK: HomeFile = HomeFile::PipeStateLock;
}

/// Describes the part of the history that an output may quote.
#[derive(Serialize, Deserialize)]
pub(super) struct OutputPeriod {
    pub pipe: String,
    pub from: Option<Timestamp>,
    pub to: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PipeRun {
    pub time: String,
    pub ok: bool,
    pub trigger: String,
    pub secs: f64,
    pub path: Option<PathBuf>,
    pub bytes: Option<usize>,
    pub model: Option<String>,
    /// Why a prompt was written out with its evidence, and not answered.
    pub fallback: Option<String>,
    pub error: Option<String>,
}

/// Lists the pipes and outputs that are affected by forgetting.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PipeTraces {
    /// Names the pipes whose definitions contain the text.
    pub pipes: Vec<String>,
    /// Counts the affected files in the outputs folder.
    pub outputs: usize,
    /// Lists outputs in the user's own folders that may also quote what is forgotten. They are not
    /// deleted.
    pub outputs_elsewhere: Vec<String>,
}

impl PipeTraces {
    /// Adds what another pass of the same `forget` removed.
    pub fn merge(&mut self, other: PipeTraces) {
        self.pipes.extend(other.pipes);
        self.outputs += other.outputs;
        self.outputs_elsewhere.extend(other.outputs_elsewhere);
    }
}

pub fn has_outputs(home: &Home) -> bool {
    output::folder(home).exists()
}

/// Deletes the outputs that may quote the forgotten evidence, and the pipes and outputs that
/// contain the selection's text. If `delete` is false, it only reports them.
pub fn forget(
    home: &Home,
    selection: &Selection,
    gone: &Forgotten,
    delete: bool,
) -> Result<PipeTraces> {
    let holds = |text: &str| selection.matching.as_ref().is_some_and(|it| it.is_in(text));
    let in_outputs = selection.matching.as_ref().map(|_| &holds as Search);
    remove(home, selection.everywhere().and(in_outputs), in_outputs, gone, delete)
}

/// Works like [`forget`], for the evidence that a review has `changed` and for its secrets.
pub fn redact(
    home: &Home,
    review: &Review,
    changed: &Forgotten,
    delete: bool,
) -> Result<PipeTraces> {
    let in_pipes: Search = &|text| review.mask_known(text).is_some();
    remove(home, Some(in_pipes), Some(&|text| review.mask(text).is_some()), changed, delete)
}

/// Tells whether a text holds something that must go.
type Search<'a> = &'a dyn Fn(&str) -> bool;

fn remove(
    home: &Home,
    in_pipes: Option<Search>,
    in_outputs: Option<Search>,
    gone: &Forgotten,
    delete: bool,
) -> Result<PipeTraces> {
    if !files::folder(home).exists() && !has_outputs(home) {
        return Ok(PipeTraces::default());
    }
    match delete {
        true => State::update(home, |state| state.forget(home, in_pipes, in_outputs, gone, true)),
        false => State::load(home)?.forget(home, in_pipes, in_outputs, gone, false),
    }
}

impl State {
    fn forget(
        &mut self,
        home: &Home,
        in_pipes: Option<Search>,
        in_outputs: Option<Search>,
        gone: &Forgotten,
        delete: bool,
    ) -> Result<PipeTraces> {
        let holds = |text: &str| in_outputs.is_some_and(|holds| holds(text));
        let mut traces = PipeTraces::default();
        for name in files::names(home)? {
            let text = || files::text(home, &name).ok().flatten();
            if in_pipes.is_some_and(|holds| holds(&name) || text().is_some_and(|it| holds(&it))) {
                traces.pipes.push(name);
            }
        }
        let overlaps = |OutputPeriod { pipe, from, to }: &OutputPeriod| {
            let reaches = |(first, last): (Timestamp, Timestamp)| {
                first <= *to && from.is_none_or(|from| from.duration_since(last) < LONGEST_EVIDENCE)
            };
            traces.pipes.contains(pipe) || gone.first.zip(gone.last).is_some_and(reaches)
        };
        let quoting = self.outputs.iter().filter(|(path, it)| overlaps(it) || holds(path));
        let (elsewhere, own): (Vec<_>, Vec<_>) =
            quoting.map(|(path, _)| path.clone()).partition(|path| output::is_elsewhere(path));

        let folder = output::folder(home);
        let mut to_delete = files_under(&folder).context("cannot list the outputs of pipes")?;
        to_delete.retain(|file| {
            let name = file.strip_prefix(&folder).unwrap_or(file);
            // An output that cannot be read might hold the text.
            let may_hold =
                || output::read(home, file).map_or(true, |it| it.is_some_and(|it| holds(&it)));
            own.iter().any(|path| Path::new(path) == name)
                // A temporary file that a killed run left behind could quote anything.
                || file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".tmp"))
                || in_outputs.is_some() && (holds(&name.to_string_lossy()) || may_hold())
        });
        traces.outputs = to_delete.len();
        if delete {
            for file in &to_delete {
                fs::remove_file(file)
                    .with_context(|| format!("cannot delete {}", file.display()))?;
                // Parent folders that become empty are removed too, because their names may contain
                // the text.
                let mut above = file.ancestors().skip(1).take_while(|parent| *parent != folder);
                above.all(|parent| fs::remove_dir(parent).is_ok());
            }
            for name in &traces.pipes {
                files::remove(home, name)?;
                self.drop_pipe(name);
            }
            self.outputs.retain(|path, it| {
                !(own.contains(path) || elsewhere.contains(path) || holds(&it.pipe))
            });
            // An error message can quote any value that a query read, so only the results of
            // successful runs whose output still exists are kept.
            self.last.retain(|name, last| {
                let is_there = |path: &PathBuf| path.exists() && !holds(&path.to_string_lossy());
                !holds(name) && last.fallback.is_none() && last.path.as_ref().is_some_and(is_there)
            });
            self.epoch = self.epoch.wrapping_add(1);
        }
        traces.outputs_elsewhere = elsewhere;
        Ok(traces)
    }

    pub fn drop_pipe(&mut self, name: &str) {
        self.handled.remove(name);
        self.last.remove(name);
    }
}

/// Lists all files under a folder, without following symbolic links.
fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut folders, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            match entry.file_type()? {
                kind if kind.is_dir() => folders.push(entry.path()),
                kind if kind.is_file() => files.push(entry.path()),
                _ => {}
            }
        }
    }
    Ok(files)
}
