//! Implements `chronicle repl`, which runs statements and a few commands that are typed at a prompt
//! or piped in.
//!
//! May use: `query`.

mod complete;
mod editor;
mod schema;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow, bail};
use chronicle_lang::{Map, Options, Rows};
use clap::ValueEnum;
use reedline::Signal;

use crate::app::repl_history;
use crate::doors::query::{self, Format, Script, Target};
use crate::terminal;

const COMMANDS: [&str; 6] = ["help", "schema", "param", "format", "quit", "exit"];

/// A table shows at most this many rows, because more would only scroll out of view.
const TABLE_ROWS: usize = 1000;

const HELP: &str = "\
End a statement with ; or an empty line. Tab completes.
Up and Ctrl-R recall. Ctrl-C cancels a running query.

:schema               labels, relationships and indexes
:param name => value  set $name to any expression
:param                list the parameters; `:param clear` drops them
:format table|json|csv
:help
:quit                 or Ctrl-D

SHOW QUERIES; lists the stored queries. EXPLAIN or PROFILE
before a statement shows its plan.";

pub fn run(target: Target, mut options: Options) -> Result<()> {
    options.cancel = Some(query::interrupt_flag()?);
    let mut repl =
        Repl { target: Arc::new(target), options, parameters: Map::new(), format: Format::Table };
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        repl.run_interactive()
    } else {
        repl.read_lines()
    }
}

fn is_command(input: &str) -> bool {
    input.trim_start().starts_with(':')
}

struct Repl {
    target: Arc<Target>,
    options: Options,
    parameters: Map,
    format: Format,
}

impl Repl {
    fn run_interactive(&mut self) -> Result<()> {
        let mut editor = editor::open(&self.target, complete::Completions(self.target.clone()))?;
        terminal::print(concat!(
            "Chronicle ",
            env!("CARGO_PKG_VERSION"),
            ". Type :help for help."
        ))?;
        loop {
            match editor.read_line(&editor::Prompt).context("cannot read from the terminal")? {
                Signal::Success(input) => {
                    let saved = match self.target.home() {
                        Some(home) => repl_history::add(home, &input),
                        None => editor.sync_history().map_err(Into::into),
                    };
                    saved.context("cannot save the REPL's history")?;
                    match self.evaluate(&input) {
                        Ok(ControlFlow::Continue(())) => {}
                        Ok(ControlFlow::Break(())) => return Ok(()),
                        Err(error) => terminal::note(&format!("error: {error:#}")),
                    }
                    self.options
                        .cancel
                        .iter()
                        .for_each(|cancel| cancel.store(false, Ordering::Relaxed));
                }
                Signal::CtrlD => return Ok(()),
                _ => {}
            }
        }
    }

    /// Runs piped input as a script. An empty line does not end a statement, and an error ends the
    /// run.
    fn read_lines(&mut self) -> Result<()> {
        let mut input = String::new();
        for line in io::stdin().lines() {
            let line = line.context("cannot read the input")?;
            input += &line;
            let may_end = line.contains(';') || is_command(&input) || line.len() == input.len();
            if !(may_end && editor::is_finished(&input)) {
                input.push('\n');
            } else if self.evaluate(&std::mem::take(&mut input))?.is_break() {
                return Ok(());
            }
        }
        self.evaluate(&input).map(drop)
    }

    fn evaluate(&mut self, input: &str) -> Result<ControlFlow<()>> {
        let Some(command) = input.trim().strip_prefix(':') else {
            self.statements(input)?;
            return Ok(ControlFlow::Continue(()));
        };
        let command = command.trim_end_matches(';');
        let (name, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        match (name.to_lowercase().as_str(), rest.trim()) {
            ("quit" | "exit" | "q", _) => return Ok(ControlFlow::Break(())),
            ("help", _) => terminal::print(HELP)?,
            ("schema", _) => terminal::print(&schema::describe(|query| self.read_query(query))?)?,
            ("param" | "params", "clear") => self.parameters.clear(),
            ("param" | "params", "") if self.parameters.is_empty() => {
                terminal::print("No parameters are set.")?
            }
            ("param" | "params", "") => {
                self.parameters.keys().try_for_each(|name| self.show_parameter(name))?
            }
            ("param" | "params", assignment) => self.set_parameter(assignment)?,
            ("format", name) => {
                self.format = Format::from_str(name, true)
                    .map_err(|_| anyhow!("the formats are table, json and csv"))?;
            }
            _ => bail!("there is no command :{name}; :help lists them"),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn statements(&self, text: &str) -> Result<()> {
        Script { text, name: None }.run(
            self.target.db(),
            &self.parameters,
            &self.options,
            |rows, elapsed| {
                let (summary, count) = (query::summary(&rows, elapsed), rows.rows.len());
                query::print(rows, elapsed, self.format, TABLE_ROWS)?;
                terminal::note(&summary);
                if self.format == Format::Table && count > TABLE_ROWS {
                    terminal::note(&format!(
                        "The first {TABLE_ROWS} are shown; `:format csv` shows all."
                    ));
                }
                Ok(())
            },
        )
    }

    fn read_query(&self, query: &str) -> Result<Rows> {
        let options = Options { read_only: true, ..self.options.clone() };
        self.target
            .db()
            .query_with(query, &self.parameters, &options)
            .map_err(|error| anyhow!(error.render(query)))
    }

    /// Sets a parameter from `name => value`, as in Neo4j's shell, or from `name = value`.
    fn set_parameter(&mut self, assignment: &str) -> Result<()> {
        let (name, expression) =
            assignment.split_once('=').context("write it as `:param name => value`")?;
        let rows =
            self.read_query(&format!("RETURN {}", expression.trim_start_matches('>').trim()))?;
        let [[value]] = &rows.rows.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] else {
            bail!("a parameter is one value");
        };
        let name = name.trim().trim_start_matches('$').trim_matches('`');
        self.parameters.insert(name.into(), value.clone());
        self.show_parameter(name)
    }

    fn show_parameter(&self, name: &str) -> Result<()> {
        let rows = self.read_query(&format!("RETURN $`{}`", name.replace('`', "``")))?;
        rows.rows
            .iter()
            .flatten()
            .try_for_each(|value| terminal::print(&format!("${name} = {}", rows.text(value))))
    }
}
