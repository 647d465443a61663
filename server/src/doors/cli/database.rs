//! Implements `chronicle query` and `repl`, which also work on a plain graph database.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use chronicle_lang::{Map, Options, Value};
use clap::Args;

use crate::doors::query::{self, Format, Runner, Script, Target, read_script, time_limit};
use crate::doors::repl;
use crate::terminal;

/// Where queries run, and within what limits.
#[derive(Args)]
pub struct Connection {
    /// Use the plain graph database in DIR, or `:memory:`, instead of your history
    #[arg(long, value_name = "DIR")]
    db: Option<PathBuf>,
    /// See only this recording
    #[arg(long, value_name = "N", conflicts_with = "db")]
    session: Option<u64>,
    #[command(flatten)]
    limits: StatementLimits,
}

#[derive(Args)]
pub struct StatementLimits {
    /// Stop a statement after this long, such as 30s or 5m; 0 never does [default: 10s for reads]
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    pub timeout: Option<Duration>,
    /// Stop a statement that holds this much, such as 500MB or 4GB [default: 1GB]
    #[arg(long, value_name = "SIZE", value_parser = memory_limit)]
    pub memory: Option<usize>,
}

impl Connection {
    fn open(self) -> Result<(Target, Options)> {
        let target = Target::open(self.db)?;
        let StatementLimits { timeout, memory } = self.limits;
        let mut options = Options { timeout, memory, ..Options::default() };
        if let Target::History(_, core) = &target {
            options.view = core.session_view(self.session)?;
        }
        Ok((target, options))
    }

    pub fn repl(self) -> Result<()> {
        let (target, options) = self.open()?;
        repl::run(target, options)
    }
}

fn memory_limit(text: &str) -> Result<usize> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["k", "m", "g"]
        .iter()
        .position(|prefix| *prefix == unit.to_lowercase().trim_end_matches(['i', 'b']));
    let number = number.trim().parse::<f64>().ok().filter(|number| *number > 0.0);
    let (number, power) = number.zip(power).context("write a size like 500MB or 4GB")?;
    Ok((number * f64::from(1024 << (10 * power))) as usize)
}

fn parameter(text: &str) -> Result<(String, Value)> {
    let (name, value) = text.split_once('=').context("write it as name=value")?;
    let json = serde_json::from_str(value).unwrap_or_else(|_| value.into());
    Ok((name.trim().trim_start_matches('$').into(), chronicle_lang::value_from_json(&json)))
}

#[derive(Args)]
pub struct Query {
    /// Cypher statements, separated by semicolons [default: read stdin]
    #[arg(conflicts_with_all = ["file", "batch"])]
    query: Option<String>,
    /// Run the statements in this file, stopping at the first error
    #[arg(long, value_name = "F", conflicts_with = "batch")]
    file: Option<PathBuf>,
    /// Set $k; v is read as JSON if it is JSON, and otherwise as text
    #[arg(long, value_name = "k=v", value_parser = parameter)]
    param: Vec<(String, Value)>,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Answer each line {"query": "...", "params": {...}} of stdin with a line of JSON
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Query {
    pub fn run(self) -> Result<()> {
        let parameters: Map =
            self.param.into_iter().map(|(name, value)| (name.into(), value)).collect();
        if self.batch {
            let (target, options) = self.connection.open()?;
            return query::run_batch(target.db(), &parameters, &options);
        }
        let file = self.file.as_deref().filter(|file| *file != "-");
        let text = self.query.map_or_else(|| read_script(file), Ok)?;
        let (target, mut options) = self.connection.open()?;
        options.cancel = Some(query::interrupt_flag()?);
        let runner = Runner {
            db: target.db(),
            transaction: None,
            parameters: &parameters,
            options: &options,
            format: self.format,
            table_rows: usize::MAX,
        };
        Script { text: &text, name: file, first_line: 1 }.run(&runner, |outcome| {
            if self.format == Format::Table {
                terminal::note(&outcome.summary);
            }
        })
    }
}
