//! Implements `chronicle repl`, which runs statements and a few commands that are typed at a prompt
//! or piped in.
//!
//! May use: `query`.

mod complete;
mod editor;
mod schema;
mod transaction;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chronicle_lang::{Map, Options, OwnedTransaction, Rows};
use clap::ValueEnum;
use reedline::Signal;

use crate::app::repl_history;
use crate::doors::query::{self, Format, Runner, Script, Target};
use crate::terminal;

const COMMANDS: [&str; 10] =
    ["help", "schema", "param", "format", "begin", "commit", "rollback", "source", "quit", "exit"];

/// Files may `:source` each other only this deep, which stops one that reads itself.
const SOURCE_DEPTH: usize = 16;

/// A table shows at most this many rows, because more would only scroll out of view.
const TABLE_ROWS: usize = 1000;

const HELP: &str = "\
End a statement with ; or an empty line. Tab completes.
Up and Ctrl-R recall. Ctrl-C cancels a running query.

:schema               labels, relationships, indexes and constraints
:param name => value  set $name to any expression
:param {a: 1, b: 2}   set several
:param                list the parameters; `:param clear` drops them
:begin                start a transaction
:commit, :rollback    end it
:source FILE          run the statements and commands in a file
:format table|json|csv
:help
:quit                 or Ctrl-D

SHOW QUERIES; lists the stored queries. EXPLAIN or PROFILE
before a statement shows its plan.";

pub fn run(target: Target, mut options: Options) -> Result<()> {
    options.cancel = Some(query::interrupt_flag()?);
    let mut repl = Repl {
        target: Arc::new(target),
        options,
        parameters: Map::new(),
        format: Format::Table,
        transaction: None,
        depth: 0,
    };
    let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
    if is_interactive {
        repl.run_interactive()?;
    } else {
        repl.read_lines(io::stdin().lines(), None).map(drop)?;
    }
    if repl.transaction.take().is_some() {
        let message = "the open transaction was rolled back, because there was no :commit";
        ensure!(is_interactive, message);
        terminal::note(message);
    }
    Ok(())
}

fn is_command(input: &str) -> bool {
    input.trim_start().starts_with(':') && !is_auto(input)
}

/// Neo4j's browser needs this before a statement that commits in batches. Here it has no effect.
const AUTO: &str = ":auto";

fn is_auto(input: &str) -> bool {
    input.split_whitespace().next() == Some(AUTO)
}

struct Repl {
    target: Arc<Target>,
    options: Options,
    parameters: Map,
    format: Format,
    transaction: Option<OwnedTransaction>,
    /// The number of files that `:source` is reading.
    depth: usize,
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
            match editor
                .read_line(&editor::Prompt(self.prompt()))
                .context("cannot read from the terminal")?
            {
                Signal::Success(input) => {
                    let saved = match self.target.home() {
                        Some(home) => repl_history::add(home, &input),
                        None => editor.sync_history().map_err(Into::into),
                    };
                    saved.context("cannot save the REPL's history")?;
                    match self.evaluate(Script { text: &input, name: None, first_line: 1 }) {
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

    /// Runs piped input, or the file `name`, as a script. An empty line does not end a statement,
    /// and an error ends the run.
    fn read_lines(
        &mut self,
        lines: impl Iterator<Item = io::Result<String>>,
        name: Option<&Path>,
    ) -> Result<ControlFlow<()>> {
        let (mut input, mut first_line) = (String::new(), 1);
        for (number, line) in (1..).zip(lines) {
            let line = line.context("cannot read the input")?;
            input += &line;
            let may_end = line.contains(';') || is_command(&input) || line.len() == input.len();
            if !(may_end && editor::is_finished(&input)) {
                input.push('\n');
                continue;
            }
            if self.evaluate(Script { text: &input, name, first_line })?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            (input, first_line) = (String::new(), number + 1);
        }
        self.evaluate(Script { text: &input, name, first_line })
    }

    fn source(&mut self, name: &str) -> Result<ControlFlow<()>> {
        ensure!(!name.is_empty(), "write it as `:source FILE`");
        ensure!(self.depth < SOURCE_DEPTH, "files :source each other over {SOURCE_DEPTH} deep");
        let path = Path::new(name.trim_matches(['"', '\'']));
        let text = query::read_script(Some(path))?;
        self.depth += 1;
        let flow = self.read_lines(text.lines().map(|line| Ok(line.into())), Some(path));
        self.depth -= 1;
        flow
    }

    fn evaluate(&mut self, input: Script) -> Result<ControlFlow<()>> {
        if is_auto(input.text) {
            // Spaces keep the positions in error messages right.
            let text = &input.text.replacen(AUTO, &" ".repeat(AUTO.len()), 1);
            return self.statements(&Script { text, ..input }).map(ControlFlow::Continue);
        }
        let Some(command) = input.text.trim().strip_prefix(':') else {
            return self.statements(&input).map(ControlFlow::Continue);
        };
        self.command(command).map_err(|error| match input.name {
            Some(name) => error.context(format!("{}, line {}", name.display(), input.first_line)),
            None => error,
        })
    }

    fn command(&mut self, command: &str) -> Result<ControlFlow<()>> {
        let command = command.trim_end_matches(';');
        let (name, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        match (name.to_lowercase().as_str(), rest.trim()) {
            ("quit" | "exit" | "q", _) => return Ok(ControlFlow::Break(())),
            ("help", _) => terminal::print(HELP)?,
            ("schema", _) => terminal::print(&schema::describe(|query| self.read_query(query))?)?,
            ("source", name) => return self.source(name),
            ("begin", idle_limit) => self.begin(idle_limit)?,
            ("commit", _) => self.commit()?,
            ("rollback", _) => self.rollback()?,
            ("param" | "params", "clear") => self.parameters.clear(),
            ("param" | "params", "") if self.parameters.is_empty() => {
                terminal::print("No parameters are set.")?
            }
            ("param" | "params", "") => {
                self.parameters.keys().try_for_each(|name| self.show_parameter(name))?
            }
            ("param" | "params", map) if map.starts_with('{') => self.set_parameters(map)?,
            ("param" | "params", assignment) => self.set_parameter(assignment)?,
            ("format", name) => {
                self.format = Format::from_str(name, true)
                    .map_err(|_| anyhow!("the formats are table, json and csv"))?;
            }
            _ => bail!("there is no command :{name}; :help lists them"),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn runner(&self) -> Runner<'_> {
        Runner {
            db: self.target.db(),
            transaction: self.transaction.as_ref(),
            parameters: &self.parameters,
            options: &self.options,
            format: self.format,
            table_rows: TABLE_ROWS,
        }
    }

    fn statements(&self, script: &Script) -> Result<()> {
        script.run(&self.runner(), |outcome| {
            terminal::note(&outcome.summary);
            if self.format == Format::Table && outcome.rows > TABLE_ROWS {
                let note = format!("The first {TABLE_ROWS} are shown; `:format csv` shows all.");
                terminal::note(&note);
            }
        })
    }

    fn read_query(&self, query: &str) -> Result<Rows> {
        let options = &Options { read_only: true, ..self.options.clone() };
        let rows = Runner { options, ..self.runner() }.query(query);
        rows.map_err(|error| anyhow!(error.render(query)))
    }

    /// Sets a parameter for each entry of a map.
    fn set_parameters(&mut self, map: &str) -> Result<()> {
        let rows = self.read_query(&format!("RETURN {map}"))?;
        let values = rows.rows.concat();
        let entries = values.first().filter(|_| values.len() == 1).and_then(|map| map.as_map());
        let entries = entries.context("write it as `:param {name: value}`")?;
        self.parameters.extend(entries.clone());
        entries.keys().try_for_each(|name| self.show_parameter(name))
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
