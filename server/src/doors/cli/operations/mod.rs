//! Builds a command from each declaration in `ops`, and runs the one that the user typed.
//!
//! May use: `doctor`, `forget`, `index`, `pull`, `record`, `redact`.

mod flags;

use anyhow::{Context, Result, anyhow};
use chronicle_capture::home::Home;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use serde_json::{Map, Value};

use super::{doctor, forget, index, pull, record, redact};
use crate::app::export::Export;
use crate::caller::Caller;
use crate::ops::{Call, Command, Interactive, Operation, Printed, Runner, operations};
use crate::terminal;

/// A group is a first word that several commands share, such as `graph`.
struct Group {
    name: &'static str,
    about: &'static str,
    /// This subcommand runs when none is named.
    default: Option<&'static str>,
}

const GROUPS: [Group; 6] = [
    Group {
        name: "models",
        about: "Download and run the model for search by meaning, which works on this machine",
        default: Some("list"),
    },
    Group { name: "profile", about: "Limit what an agent may see and do", default: Some("list") },
    Group { name: "graph", about: "Read and correct the knowledge graph", default: None },
    Group {
        name: "contexts",
        about: "List and save contexts, and print context files for coding, meetings and other work",
        default: Some("list"),
    },
    Group {
        name: "workflows",
        about: "Find the steps that you repeat across recordings, and export them for an agent",
        default: Some("list"),
    },
    Group {
        name: "pipes",
        about: "Write a stand-up note, a time sheet or any query to a file on a schedule",
        default: Some("list"),
    },
];

type Declared = (&'static Operation, &'static Command, &'static Runner);

fn declared() -> impl Iterator<Item = Declared> {
    operations().iter().flat_map(|operation| {
        operation.commands.iter().map(move |(command, runner)| (operation, command, runner))
    })
}

fn find(path: &[&str]) -> Option<Declared> {
    declared().find(|(_, command, _)| command.path() == path)
}

fn group(name: &str) -> Option<&'static Group> {
    GROUPS.iter().find(|group| group.name == name)
}

/// Returns the top-level commands. Their flags are added only when one of them is used.
pub fn commands() -> impl Iterator<Item = clap::Command> {
    let single = declared().filter_map(|(_, command, _)| match command.path()[..] {
        [name] => Some((name, command.about)),
        _ => None,
    });
    let groups = GROUPS.iter().map(|group| (group.name, group.about));
    single.chain(groups).map(|(name, about)| clap::Command::new(name).about(about).defer(complete))
}

/// Adds a top-level command's flags and subcommands.
fn complete(parser: clap::Command) -> clap::Command {
    let name = parser.get_name().to_owned();
    let json = Arg::new("json").long("json").help("Print JSON").action(ArgAction::SetTrue);
    let json = json.global(true).display_order(100);
    if let Some((operation, command, runner)) = find(&[&name]) {
        let parser = flags::add(parser, operation, command);
        return match runner {
            Runner::Interactive(Interactive::Record) => {
                record::Background::augment_args(parser).about(command.about)
            }
            Runner::Interactive(Interactive::Doctor) => {
                doctor::Flags::augment_args(parser.arg(json)).about(command.about)
            }
            Runner::Interactive(Interactive::Forget) => {
                parser.mut_arg("matching", |it| it.allow_hyphen_values(true)).arg(json)
            }
            _ => parser.arg(json),
        };
    }
    let subcommand = |(operation, command, runner): Declared| match command.path()[..] {
        [first, second] if first == name => {
            let parser = flags::add(clap::Command::new(second), operation, command);
            let parser = match runner {
                Runner::Interactive(Interactive::Pull) => pull::Flags::augment_args(parser),
                _ => parser,
            };
            Some(parser.about(command.about))
        }
        _ => None,
    };
    let parser = parser.subcommands(declared().filter_map(subcommand));
    match default_of(&name) {
        Some((operation, command, _)) => flags::add(parser, operation, command),
        None => parser.subcommand_required(true).arg_required_else_help(true),
    }
    .arg(json)
}

fn default_of(name: &str) -> Option<Declared> {
    find(&[name, group(name)?.default?])
}

/// Runs the top-level command of this name.
pub fn run(name: &str, matches: &ArgMatches) -> Result<()> {
    let outer = find(&[name]).or_else(|| default_of(name));
    let mut given =
        outer.map(|(operation, ..)| flags::values(operation, matches)).unwrap_or_default();
    let (operation, command, runner) = match matches.subcommand() {
        None => outer.context("name a command")?,
        Some((second, inner)) => {
            let (operation, command, runner) =
                find(&[name, second]).context("there is no such command")?;
            // A flag may come before the subcommand, as in `workflows --context all show ID`.
            given.retain(|key, _| operation.params().iter().any(|param| param.name == *key));
            given.extend(flags::values(operation, inner));
            (operation, command, runner)
        }
    };
    for (argument, value) in &command.presets {
        given.entry(*argument).or_insert_with(|| value.clone());
    }

    let call = Call::by_user(Home::from_env()?);
    let json = matches!(matches.try_get_one("json"), Ok(Some(true)));
    let handler = match runner {
        Runner::Printing(handler) => handler,
        Runner::Interactive(which) => {
            return run_interactive(*which, operation, &call, given, matches, json);
        }
    };
    let Printed { text, note, failure } =
        handler(&call, &operation.check(Caller::User, given)?, json)?;
    text.iter().try_for_each(|text| terminal::print(text))?;
    note.iter().for_each(|note| terminal::note(note));
    failure.map_or(Ok(()), |failure| Err(anyhow!(failure)))
}

/// Runs a command that asks a question, shows progress or streams a file.
fn run_interactive(
    which: Interactive,
    operation: &Operation,
    call: &Call,
    mut given: Map<String, Value>,
    matches: &ArgMatches,
    json: bool,
) -> Result<()> {
    if matches!(which, Interactive::Export) && json {
        given.entry("format").or_insert("json".into());
    }
    let arguments = operation.check(Caller::User, given)?;
    match which {
        Interactive::Record => {
            let background = record::Background::from_arg_matches(matches)?;
            record::run(call.home(), arguments.parse()?, background)
        }
        Interactive::Doctor => {
            doctor::run(call.home(), &doctor::Flags::from_arg_matches(matches)?, json)
        }
        Interactive::Forget => forget::run(call.home(), &arguments.parse()?, json),
        Interactive::Redact => redact::run(call.home(), &arguments.parse()?, json),
        Interactive::Pull => {
            let own = matches.subcommand().map_or(matches, |(_, inner)| inner);
            pull::run(call.home(), &arguments.parse()?, &pull::Flags::from_arg_matches(own)?, json)
        }
        Interactive::Index => index::run(&call.core()?, json),
        Interactive::Export => {
            let written = Export::new(&call.core()?, &arguments.parse()?)?.write(std::io::stdout());
            written
                .map_err(|error| error.downcast().map_or_else(|other| other, terminal::write_error))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_declared_command_can_be_typed() {
        let mut root = super::super::command();
        root.clone().debug_assert();
        root.build();
        for (_, command, _) in declared() {
            let found = command.path().iter().try_fold(&root, |it, word| it.find_subcommand(word));
            assert!(found.is_some(), "{:?} needs an entry in GROUPS", command.path());
        }
    }
}
