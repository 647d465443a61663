//! Manages pipes. A pipe writes the result of a query, a preset or a prompt to a file on a
//! schedule.
//!
//! `definition` parses a pipe, `scheduler` decides when it is due, `run` produces its text,
//! `output` writes that, and `state` records the run.
//!
//! A pipe starts no program and changes nothing in the history. Only a prompt calls a model.
//!
//! May use: `contexts`, `results`.

mod definition;
mod describe;
mod files;
mod output;
mod run;
mod schedule;
mod scheduler;
mod state;

use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{ErrorKind, Map, Options, Value, quoting, time};
use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::Serialize;

pub use definition::Definition;
pub use describe::WHEN_PIPES_RUN;
pub use scheduler::start as start_scheduler;
pub use state::PipeRun;
pub(super) use state::{PipeTraces, forget, has_outputs, redact};

use super::Core;
use crate::caller::{Caller, Refusal};
use crate::json_file::JsonFile;
use definition::Job;
use schedule::Schedule;
use state::State;

const MAX_PIPES: usize = 200;
/// A new pipe's query runs for at most this long, to find out whether it writes.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(2);
/// A reply includes at most this many bytes of a pipe's last output.
const SHOWN_BYTES: usize = 256 << 10;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pipe {
    pub name: String,
    #[serde(flatten)]
    pub definition: Definition,
    /// This is true for a pipe that ships with Chronicle and has no file in the home folder yet.
    pub builtin: bool,
    /// Describes the schedule in words.
    pub when: Option<String>,
    pub next: Option<String>,
    /// Says why the pipe's file cannot be used.
    pub problem: Option<String>,
    pub last: Option<PipeRun>,
    /// Holds the last output. It is null in a list of pipes.
    pub text: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pipes {
    pub rows: Vec<Pipe>,
    /// Says whether this process runs pipes on their schedules.
    scheduler: bool,
}

impl Core {
    pub fn pipes(&self) -> Result<Pipes> {
        self.require_no_profile("use pipes")?;
        let (mut names, state) = (files::names(&self.home)?, State::load(&self.home)?);
        names.extend(files::SHIPPED.map(|(name, _)| name.into()));
        let rows = names.iter().map(|name| self.describe_pipe(name, &state)).collect();
        Ok(Pipes { rows, scheduler: scheduler::is_running() })
    }

    /// Returns one pipe. Its last output is included if that is in the outputs folder.
    pub fn pipe(&self, name: &str) -> Result<Pipe> {
        self.require_no_profile("use pipes")?;
        self.pipe_source(name)?;
        let pipe = self.describe_pipe(name, &State::load(&self.home)?);
        let path = pipe.last.as_ref().and_then(|last| last.path.as_ref());
        let path = path.filter(|path| path.is_file() && !path.is_symlink());
        let mut text = path.map(|path| output::read(&self.home, path)).transpose()?.flatten();
        text.iter_mut().for_each(|text| text.truncate(text.floor_char_boundary(SHOWN_BYTES)));
        Ok(Pipe { text, ..pipe })
    }

    /// Saves a pipe. Returns `None` if the name is taken and `replace` is false.
    pub fn save_pipe(
        &self,
        name: &str,
        pipe: &Definition,
        replace: bool,
        caller: Caller,
    ) -> Result<Option<Pipe>> {
        self.require_no_profile("use pipes")?;
        files::check_name(name)?;
        pipe.check(name)?;
        if caller != Caller::User && output::is_elsewhere(&pipe.output(name)) {
            let why = "a pipe made over HTTP writes only into the outputs folder: give a relative `output`";
            return Err(Refusal::Invalid(why.into()).into());
        }
        let context = pipe.context.as_deref().map(|id| self.find_context(id)).transpose()?;
        if let Job::Query(query) = pipe.job()? {
            self.check_query(query)?;
        }
        let text =
            toml::to_string(&Definition { context: context.map(|it| it.id), ..pipe.clone() })?;
        let is_saved = State::update(&self.home, |state| {
            let names = files::names(&self.home)?;
            let is_there = files::path(&self.home, name).exists();
            if text.len() > files::MAX_FILE_BYTES || !is_there && names.len() >= MAX_PIPES {
                let why = format!(
                    "there can be {MAX_PIPES} pipes of {} KiB each",
                    files::MAX_FILE_BYTES >> 10
                );
                return Err(Refusal::Invalid(why).into());
            }
            if replace || !is_there {
                files::write(&self.home, name, &text)?;
                state.drop_pipe(name);
            }
            Ok(replace || !is_there)
        })?;
        is_saved.then(|| self.pipe(name)).transpose()
    }

    /// Turns a pipe on or off, keeping the comments and layout of its file.
    pub fn enable_pipe(&self, name: &str, enabled: bool) -> Result<Pipe> {
        self.require_no_profile("use pipes")?;
        State::update(&self.home, |_| {
            if enabled {
                self.valid_definition(name)?;
            }
            let source = self.pipe_source(name)?;
            if Definition::parse(&source)?.is_enabled() == enabled {
                return Ok(());
            }
            let mut document: toml_edit::DocumentMut = source.parse()?;
            document["enabled"] = toml_edit::value(enabled);
            files::write(&self.home, name, &document.to_string())
        })?;
        self.pipe(name)
    }

    /// Runs a pipe at once, even if it is disabled. The result is in the returned pipe's `last`.
    pub fn run_pipe(&self, name: &str) -> Result<Pipe> {
        self.require_no_profile("use pipes")?;
        self.run_as_of(name, &self.valid_definition(name)?, &ZonedDateTime::now(), "manual")?;
        self.pipe(name)
    }

    /// Deletes a pipe's file and keeps its outputs. A shipped pipe returns to its original
    /// definition.
    pub fn delete_pipe(&self, name: &str) -> Result<()> {
        self.require_no_profile("use pipes")?;
        files::check_name(name)?;
        State::update(&self.home, |state| {
            state.drop_pipe(name);
            match files::path(&self.home, name).exists() {
                true => files::remove(&self.home, name),
                false => self.pipe_source(name).map(drop),
            }
        })
    }

    fn pipe_source(&self, name: &str) -> Result<String> {
        files::check_name(name)?;
        let shipped =
            files::SHIPPED.iter().find(|(own, _)| *own == name).map(|(_, text)| text.to_string());
        Ok(files::text(&self.home, name)?.or(shipped).ok_or_else(|| {
            let name = quoting::code(name, 80);
            Refusal::NotFound(format!("there is no pipe {name}; `chronicle pipes` lists them"))
        })?)
    }

    fn valid_definition(&self, name: &str) -> Result<Definition> {
        let pipe = Definition::parse(&self.pipe_source(name)?)
            .and_then(|pipe| pipe.check(name).map(|()| pipe));
        Ok(pipe.map_err(|why| Refusal::Invalid(format!("pipes/{name}.toml: {why}")))?)
    }

    fn describe_pipe(&self, name: &str, state: &State) -> Pipe {
        let problem = self.valid_definition(name).err().map(|error| format!("{error:#}"));
        let read = self.pipe_source(name).ok().and_then(|text| Definition::parse(&text).ok());
        let pipe = read.unwrap_or_default();
        let (schedule, enabled) =
            (Schedule::parse(&pipe.schedule).ok(), pipe.is_enabled() && problem.is_none());
        let next =
            schedule.as_ref().filter(|_| enabled).and_then(|it| it.next(&ZonedDateTime::now()));
        let (output, format) = (Some(pipe.output(name)), Some(pipe.format().into()));
        Pipe {
            name: name.into(),
            definition: Definition { enabled: Some(enabled), output, format, ..pipe },
            builtin: !files::path(&self.home, name).exists(),
            when: schedule.map(|schedule| schedule.describe()),
            next: next.map(|next| time::local(next.timestamp())),
            problem,
            last: state.last.get(name).cloned(),
            text: None,
        }
    }

    /// Checks a query when its pipe is saved. `EXPLAIN` finds every mistake except that the query
    /// writes, so the query is also run briefly. Other errors in that run depend on the data, and
    /// are ignored.
    fn check_query(&self, query: &str) -> Result<(), Refusal> {
        let parameters: Map = [("scope".into(), Value::Null)].into_iter().collect();
        let attempt = |text: &str, timeout| {
            let options = Options { read_only: true, timeout, ..self.options.clone() };
            self.db.query_with(text, &parameters, &options).err()
        };
        let writes =
            || attempt(query, Some(TRIAL_TIMEOUT)).filter(|it| it.kind() == ErrorKind::ReadOnly);
        match attempt(&format!("EXPLAIN {query}"), None).or_else(writes) {
            Some(error) => Err(Refusal::Invalid(format!("`query`: {}", error.message()))),
            None => Ok(()),
        }
    }
}
