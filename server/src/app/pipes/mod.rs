//! Manages pipes. A pipe writes the result of a query, a preset or a prompt to a file on a
//! schedule.
//!
//! `definition` parses a pipe, `saving` stores it, `scheduler` decides when it is due, `run`
//! produces its text, `output` writes that, and `state` records the run.
//!
//! A pipe starts no program and changes nothing in the history. Only a prompt calls a model.
//!
//! May use: `contexts`, `results`.

mod definition;
mod describe;
mod files;
mod output;
mod run;
mod saving;
mod schedule;
mod scheduler;
mod state;

use anyhow::{Result, anyhow};
use chronicle_lang::{quoting, time};
use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::Serialize;

pub use definition::Definition;
pub use describe::WHEN_PIPES_RUN;
pub use scheduler::start as start_scheduler;
pub use state::PipeRun;
pub(super) use state::{PipeTraces, forget, has_outputs, redact};

use super::Core;
use super::contexts::Context;
use crate::caller::Refusal;
use crate::json_file::JsonFile;
use output::OutputPlace;
use schedule::Schedule;
use state::State;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pipe {
    pub name: String,
    #[serde(flatten)]
    pub definition: Definition,
    /// This is true for a pipe that ships with Chronicle and has no file in the home folder yet.
    pub builtin: bool,
    /// This is true if Chronicle ships a pipe of this name, which deleting the file restores.
    shipped: bool,
    /// Describes the schedule in words, on the server's clock.
    pub when: Option<String>,
    pub next: Option<String>,
    /// Says why the pipe cannot run.
    pub problem: Option<String>,
    /// Holds the text of the pipe's file if that has a mistake.
    source: Option<String>,
    pub last: Option<PipeRun>,
    /// Says where the file of the last run is now.
    last_output: Option<OutputPlace>,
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
        let path = path.filter(|_| pipe.last_output == Some(OutputPlace::Outputs));
        let text = path.map(|path| output::read(&self.home, path)).transpose()?.flatten();
        Ok(Pipe { text, ..pipe })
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
        let mistake = self.valid_definition(name).err().map(|error| format!("{error:#}"));
        let source = self.pipe_source(name).ok();
        let pipe =
            source.as_ref().and_then(|text| Definition::parse(text).ok()).unwrap_or_default();
        let (schedule, enabled) =
            (Schedule::parse(&pipe.schedule).ok(), pipe.is_enabled() && mistake.is_none());
        let source = source.filter(|_| mistake.is_some());
        let problem = mistake.or_else(|| Some(format!("{:#}", self.pipe_context(&pipe).err()?)));
        let next = schedule.as_ref().filter(|_| enabled && problem.is_none());
        let next = next.and_then(|it| it.next(&ZonedDateTime::now()));
        let (output, format) = (Some(pipe.output(name)), Some(pipe.format().into()));
        let last = state.last.get(name).cloned();
        Pipe {
            name: name.into(),
            definition: Definition { enabled: Some(enabled), output, format, ..pipe },
            builtin: !files::path(&self.home, name).exists(),
            shipped: files::SHIPPED.iter().any(|(own, _)| *own == name),
            when: schedule.map(|schedule| schedule.describe()),
            next: next.map(|next| time::local(next.timestamp())),
            problem,
            source,
            last_output: last
                .as_ref()
                .and_then(|last| Some(output::place(&self.home, last.path.as_ref()?))),
            last,
            text: None,
        }
    }

    fn pipe_context(&self, pipe: &Definition) -> Result<Context> {
        self.find_context(pipe.context.as_deref().unwrap_or("all")).map_err(|error| {
            match error.downcast_ref() {
                Some(Refusal::NotFound(_)) => {
                    anyhow!("its context no longer exists; edit the pipe and choose another")
                }
                _ => error,
            }
        })
    }
}
