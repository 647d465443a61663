//! Finds the histories that browsers and shells keep on this machine, and imports those that the
//! user picks. A caller names a history by the id that the search gave it, and never by a path.

use std::fmt::{self, Display, Formatter};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use chronicle_capture::home::settings::Settings;
use chronicle_capture::sources::import::past::{self, Source, SourceKind, Tally};
use chronicle_capture::sources::import::read_past;
use chronicle_lang::time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::loading::stopped;
use super::{Core, counted};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct PastArgs {
    /// The ids of the histories, as `GET /past` gives them. An id without its part from the colon
    /// on, such as `chrome`, means all profiles of that program.
    pub sources: Vec<String>,
    /// Also import the visits and commands of times that were forgotten.
    #[serde(default)]
    pub with_forgotten: bool,
}

/// A history, with what importing it would add or has added.
#[derive(Clone, Serialize, JsonSchema)]
pub struct PastSource {
    pub id: String,
    name: String,
    kind: SourceKind,
    path: String,
    /// Says why the history cannot be read.
    pub problem: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize, JsonSchema)]
pub struct PastSources {
    pub sources: Vec<PastSource>,
}

/// Describes the latest import that this server has started.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct PastImport {
    running: bool,
    /// The fraction that is stored, from 0 to 1.
    done: f64,
    /// What each history has added, once the import has ended.
    sources: Vec<PastSource>,
    /// Says why the import stopped. What it had stored stays.
    error: Option<String>,
}

fn latest() -> MutexGuard<'static, PastImport> {
    static LATEST: Mutex<PastImport> =
        Mutex::new(PastImport { running: false, done: 0.0, sources: Vec::new(), error: None });
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

impl PastImport {
    pub fn latest() -> Self {
        latest().clone()
    }
}

/// Returns the histories on this machine.
pub fn found() -> Result<Vec<Source>> {
    Ok(past::find(&std::env::home_dir().context("cannot find your home folder")?))
}

/// Returns the histories that have these ids, or refuses an id that none has.
pub fn picked(ids: &[String]) -> Result<Vec<Source>> {
    let sources = found()?;
    let names = |id: &str, source: &Source| {
        let is_exact = sources.iter().any(|source| source.id == id);
        id == if is_exact {
            source.id.as_str()
        } else {
            source.id.split(':').next().unwrap_or_default()
        }
    };
    if let Some(id) = ids.iter().find(|id| !sources.iter().any(|source| names(id, source))) {
        let known: Vec<_> = sources.iter().map(|source| &*source.id).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        let why = format!("no history on this machine has the id `{id}`. Found: {known}");
        return Err(Refusal::NotFound(why).into());
    }
    Ok(sources.iter().filter(|source| ids.iter().any(|id| names(id, source))).cloned().collect())
}

impl Core {
    /// Says what importing each history would add. It stores nothing.
    pub fn preview_past(&self, sources: &[Source]) -> Result<PastSources> {
        let (rules, mut previews) = (self.rules()?, Vec::new());
        for source in sources {
            previews.push(match read_past(source, &rules) {
                Ok(past) => {
                    self.described(source, past.preview(&self.history).map_err(stopped)?)?
                }
                Err(error) => PastSource::unreadable(source, &error),
            });
        }
        Ok(PastSources { sources: previews })
    }

    /// Imports the histories that can be read. After each transaction, `progress` receives the
    /// fraction that is done.
    pub fn import_past(
        &self,
        sources: &[Source],
        with_forgotten: bool,
        mut progress: impl FnMut(f64),
    ) -> Result<PastSources> {
        let (rules, mut pasts, mut problems) = (self.rules()?, Vec::new(), Vec::new());
        for source in sources {
            problems.push(read_past(source, &rules).map(|past| pasts.push(past)).err());
        }
        let tallies = past::store(self.writer()?, &pasts, with_forgotten, |_, done| {
            self.retention.enforce();
            progress(done);
        });
        let mut tallies = tallies.map_err(stopped)?.into_iter();
        let sources = sources.iter().zip(problems).map(|(source, problem)| match problem {
            Some(error) => Ok(PastSource::unreadable(source, &error)),
            None => self.described(source, tallies.next().unwrap_or_default()),
        });
        Ok(PastSources { sources: sources.collect::<Result<_>>()? })
    }

    /// Starts an import on a thread of its own, so that it goes on when the caller leaves.
    pub fn start_importing_past(&self, arguments: PastArgs) -> Result<PastImport> {
        if arguments.sources.is_empty() {
            return Err(Refusal::Invalid("pick at least one history".into()).into());
        }
        let (sources, core, mut import) = (picked(&arguments.sources)?, self.clone(), latest());
        if import.running {
            return Err(Refusal::Conflict("an import is still running".into()).into());
        }
        let work = move || {
            let run =
                || core.import_past(&sources, arguments.with_forgotten, |it| latest().done = it);
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run))
                .unwrap_or_else(|_| Err(anyhow::anyhow!("a bug in Chronicle stopped the import")));
            let mut import = latest();
            import.running = false;
            match result {
                Ok(result) => (import.done, import.sources) = (1.0, result.sources),
                Err(error) => import.error = Some(format!("{error:#}")),
            }
        };
        thread::Builder::new()
            .name("import".into())
            .spawn(work)
            .context("cannot start the import")?;
        *import = PastImport { running: true, ..PastImport::default() };
        Ok(import.clone())
    }

    fn described(&self, source: &Source, mut tally: Tally) -> Result<PastSource> {
        let days = Settings::load(&self.home)?.text_retention_days;
        let age = |first: Timestamp| (Timestamp::now().as_second() - first.as_second()) as f64;
        if days > 0.0 && tally.first.is_some_and(|first| age(first) > days * 86_400.0) {
            tally.notes.push(format!(
                "You keep text for {days} days, so what is older leaves only its time and its \
                 entities in the graph."
            ));
        }
        Ok(PastSource::new(source, tally))
    }
}

impl PastSource {
    fn new(source: &Source, tally: Tally) -> Self {
        let (id, path) = (source.id.clone(), source.path.display().to_string());
        Self { id, name: source.name(), kind: source.kind, path, problem: None, tally }
    }

    fn unreadable(source: &Source, error: &impl Display) -> Self {
        Self { problem: Some(error.to_string()), ..Self::new(source, Tally::default()) }
    }
}

impl Display for PastSource {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { id, name, kind, path, problem, tally } = self;
        writeln!(f, "{name} [{id}], {path}")?;
        if let Some(problem) = problem {
            return write!(f, "    cannot be imported: {problem}");
        }
        let noun = if *kind == SourceKind::Shell { "new command" } else { "new visit" };
        write!(f, "    {}", counted(tally.new, noun))?;
        if let (Some(first), Some(last)) = (tally.first, tally.last) {
            let [first, last] = [first, last].map(|it| time::local(it).replace('T', " "));
            write!(f, ", from {first:.16} to {last:.16}")?;
        }
        let skipped = match kind {
            SourceKind::Shell => "without a time",
            SourceKind::Browser => "redirects, reloads and the like",
        };
        let left_out = [
            (tally.duplicates, "already there"),
            (tally.recorded, "from times that were recorded"),
            (tally.forgotten, "from times that you forgot (--with-forgotten imports them)"),
            (tally.paused, "from times when capture was paused"),
            (tally.excluded, "excluded as private"),
            (tally.skipped, skipped),
            (tally.rejected, "unreadable"),
        ];
        let left_out = left_out.iter().filter(|(count, _)| *count > 0);
        let left_out: Vec<_> = left_out.map(|(count, why)| format!("{count} {why}")).collect();
        if !left_out.is_empty() {
            write!(f, "\n    left out: {}", left_out.join("; "))?;
        }
        tally.notes.iter().try_for_each(|note| write!(f, "\n    {note}"))
    }
}
