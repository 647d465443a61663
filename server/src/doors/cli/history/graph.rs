//! `chronicle graph`: reading and correcting the knowledge graph.

use anyhow::Result;
use clap::Subcommand;

use super::{Output, Paging, Period, Scope, table};
use crate::app::export::{Export, ExportArgs, Format};
use crate::app::{
    BuildArgs, Core, EntityArgs, FindArgs, MergeArgs, MergesArgs, RenameArgs, SummaryArgs,
    TasksArgs, TuneArgs, UndoArgs,
};
use crate::models::Keys;
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Bring the graph up to date with what was recorded.
    Build {
        /// Extract everything again, as after changing the extraction rules.
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Show counts, the main entities and the main transitions.
    Show {
        #[command(flatten)]
        scope: Scope,
    },
    /// Find entities by the words of their names.
    Find {
        #[arg(required = true)]
        query: Vec<String>,
        /// Only entities with this label, such as `file` or `person`.
        #[arg(long)]
        label: Option<String>,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show one entity and its neighbours, with evidence frames.
    Node {
        /// Such as `person:maya-chen` or `pr:882`.
        id: String,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
    },
    /// Print the graph and its evidence for another tool.
    Export {
        /// [default: md]
        #[arg(long, ignore_case = true)]
        format: Option<Format>,
        /// Only this context, from `chronicle contexts`.
        #[arg(long)]
        context: Option<String>,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        period: Period,
        /// Whose history this is, which keeps pooled exports apart [default: me].
        #[arg(long, value_name = "NAME")]
        source: Option<String>,
    },
    /// List stretches of work, newest first.
    Tasks {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        paging: Paging,
    },
    /// List edits, automatic merges and candidates for merging.
    Merges {
        /// How alike two names must be to be proposed, from 0 to 1 [default: 0.85].
        #[arg(long, value_name = "X")]
        threshold: Option<f64>,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
    },
    /// Have a model add activities and relations, and correct names and duplicates.
    Tune {
        /// The most calls to make; each hears what the last got wrong [default: 2].
        #[arg(long, value_name = "N")]
        rounds: Option<u32>,
        /// Ask again although nothing has changed.
        #[arg(long)]
        force: bool,
        /// Remove the model's patches instead; with --force, then ask again.
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Make two entities one. The second keeps its id and name.
    Merge {
        #[arg(value_name = "ID")]
        from: String,
        #[arg(value_name = "ID")]
        into: String,
    },
    /// Give an entity another name.
    Rename { id: String, name: String },
    /// Take back an edit, a model's patch or an automatic merge.
    Undo {
        /// What `graph merges` shows under `undo`.
        edit: String,
    },
}

impl Command {
    pub fn run(self, core: &Core, output: Output) -> Result<()> {
        match self {
            Self::Build { full, scope: Scope { session } } => {
                output.text(&core.build(&BuildArgs { full, session })?)
            }
            Self::Show { scope: Scope { session } } => {
                output.text(&core.summary(&SummaryArgs { session })?)
            }
            Self::Find {
                query,
                label,
                scope: Scope { session },
                paging: Paging { limit, offset },
            } => {
                let query = query.join(" ");
                output.print(&core.find(&FindArgs { query, label, session, limit, offset })?, table)
            }
            Self::Node { id, scope: Scope { session }, paging: Paging { limit, offset } } => {
                let entity = core.entity(&EntityArgs { id, session, limit, offset })?;
                output.print(&entity, |entity| {
                    format!("{}\n\n{}", entity.heading(), table(&entity.neighbours))
                })
            }
            Self::Export {
                format,
                context,
                scope: Scope { session },
                period: Period { since, until },
                source,
            } => {
                let format = format.unwrap_or(if output.json { Format::Json } else { Format::Md });
                let export = Export::new(
                    core,
                    &ExportArgs { format, context, session, since, until, source },
                )?;
                let written = export.write(std::io::stdout());
                written.map_err(|error| {
                    error.downcast().map_or_else(|other| other, terminal::write_error)
                })
            }
            Self::Tasks {
                scope: Scope { session },
                period: Period { since, until },
                paging: Paging { limit, offset },
            } => output
                .print(&core.tasks(&TasksArgs { session, since, until, limit, offset })?, table),
            Self::Merges {
                threshold,
                scope: Scope { session },
                paging: Paging { limit, offset },
            } => output
                .print(&core.merges(&MergesArgs { session, threshold, limit, offset })?, table),
            Self::Tune { rounds, force, reset, scope: Scope { session } } => {
                let arguments = TuneArgs { session, rounds, force, reset };
                let announce = |to: &str| {
                    terminal::note(&format!("Sending titles, addresses and masked text to {to}."));
                };
                output.text(&core.tune(&arguments, Keys::AlsoHere, announce)?)
            }
            Self::Merge { from, into } => output.text(&core.merge(&MergeArgs { from, into })?),
            Self::Rename { id, name } => output.text(&core.rename(&RenameArgs { id, name })?),
            Self::Undo { edit } => output.text(&core.undo(&UndoArgs { edit })?),
        }
    }
}
