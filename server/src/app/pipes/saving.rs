//! Checks and saves the definitions that callers send.

use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{ErrorKind, Map, Options, Value};
use toml_edit::DocumentMut;

use super::definition::{Definition, Job};
use super::state::State;
use super::{Pipe, files, output};
use crate::app::Core;
use crate::caller::{Caller, Refusal};
use crate::json_file::JsonFile;

const MAX_PIPES: usize = 200;
/// A new pipe's query runs for at most this long, to find out whether it writes.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(2);

impl Core {
    /// Saves a pipe. Returns `None` if the name is taken and `replace` is false. A pipe that is
    /// replaced keeps its last result and the comments in its file.
    pub fn save_pipe(
        &self,
        name: &str,
        pipe: &Definition,
        replace: bool,
        caller: Caller,
    ) -> Result<Option<Pipe>> {
        let pipe = self.checked(name, pipe, caller)?;
        let is_saved = State::update(&self.home, |state| {
            // Some file systems ignore case, so `Standup` would replace `standup` there.
            let is_shipped = files::SHIPPED.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
            if !is_shipped && !files::path(&self.home, name).exists() {
                state.drop_pipe(name);
            } else if !replace {
                return Ok(false);
            }
            let text = rewritten(&self.pipe_source(name).unwrap_or_default(), &pipe)?;
            self.write_pipe(name, &text).map(|()| true)
        })?;
        is_saved.then(|| self.pipe(name)).transpose()
    }

    /// Replaces the text of a pipe's file, provided that the new text defines a valid pipe.
    pub fn save_pipe_source(&self, name: &str, source: &str, caller: Caller) -> Result<Pipe> {
        self.checked(name, &Definition::parse(source)?, caller)?;
        State::update(&self.home, |_| {
            self.pipe_source(name)?;
            self.write_pipe(name, source)
        })?;
        self.pipe(name)
    }

    /// Checks that the caller may save a definition, and returns it with its context as an id.
    fn checked(&self, name: &str, pipe: &Definition, caller: Caller) -> Result<Definition> {
        self.require_no_profile("use pipes")?;
        files::check_name(name)?;
        pipe.check(name)?;
        if caller != Caller::User && output::is_elsewhere(&pipe.output(name)) {
            // The user chose what goes into that file, so a program may change only when it does.
            let old = self.pipe_source(name).ok().and_then(|text| Definition::parse(&text).ok());
            if !old.is_some_and(|old| old.writes_as(pipe, name)) {
                let why = "the output must be a relative path, because only a pipe made on the command line may write outside the outputs folder";
                return Err(Refusal::Invalid(why.into()).into());
            }
        }
        let context = pipe.context.as_deref().map(|id| self.find_context(id)).transpose()?;
        if let Job::Query(query) = pipe.job()? {
            self.check_query(query)?;
        }
        Ok(Definition { context: context.map(|it| it.id), ..pipe.clone() })
    }

    fn write_pipe(&self, name: &str, text: &str) -> Result<()> {
        let is_new = !files::path(&self.home, name).exists();
        if text.len() > files::MAX_FILE_BYTES
            || is_new && files::names(&self.home)?.len() >= MAX_PIPES
        {
            let size = files::MAX_FILE_BYTES >> 10;
            let why = format!("there can be {MAX_PIPES} pipes of {size} KiB each");
            return Err(Refusal::Invalid(why).into());
        }
        files::write(&self.home, name, text)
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

/// Returns the text of a file that defines `pipe`, and differs from `old` only where it must.
fn rewritten(old: &str, pipe: &Definition) -> Result<String> {
    let new: DocumentMut = toml::to_string(pipe)?.parse()?;
    let mut document: DocumentMut = old.parse().unwrap_or_default();
    document.retain(|key, _| new.contains_key(key));
    for (key, item) in new.iter() {
        let kept = document.get(key).and_then(|old| old.as_value()).map(|old| old.decor().clone());
        document[key] = item.clone();
        if let Some((value, decor)) = document[key].as_value_mut().zip(kept) {
            *value.decor_mut() = decor;
        }
    }
    Ok(document.to_string())
}
