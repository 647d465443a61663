//! Adds examples to `--help`, and generates completion scripts for shells.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use crate::terminal;

/// The first paragraph of the file is shown by `chronicle --help`. Each later line is shown in the
/// help of every command that it names.
const EXAMPLES: &str = include_str!("examples.txt");

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "chronicle", &mut script);
        terminal::print(&String::from_utf8_lossy(&script))
    }
}

/// Adds examples to the end of each command's help.
pub fn with_examples(mut command: Command) -> Command {
    // Building adds the subcommands that were deferred.
    command.build();
    let (first, rest) = EXAMPLES.split_once("\n\n").unwrap_or_default();
    let command = command.mut_subcommands(|command| add(command, "chronicle", rest));
    command.after_help(section(first.lines()))
}

fn add(command: Command, parent: &str, examples: &str) -> Command {
    let path = format!("{parent} {}", command.get_name());
    let names_it = |line: &&str| format!("{line} ").starts_with(&format!("{path} "));
    let own: Vec<_> = examples.lines().filter(names_it).collect();
    let command = command.mut_subcommands(|command| add(command, &path, examples));
    if own.is_empty() { command } else { command.after_help(section(own.into_iter())) }
}

fn section<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.fold("Examples:".into(), |text, line| text + "\n  " + line)
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn every_example_is_a_command_line_that_is_accepted() {
        let word = Regex::new(r#""[^"]*"|'[^']*'|\S+"#).unwrap();
        for line in EXAMPLES.lines().filter(|line| !line.is_empty()) {
            let words = word.find_iter(line).map(|word| word.as_str());
            let words = words.take_while(|word| ![">", ">>", "#"].contains(word));
            let parsed = crate::doors::cli::command()
                .try_get_matches_from(words.map(|word| word.trim_matches(['"', '\''])));
            assert!(parsed.is_ok(), "{line}: {:?}", parsed.err().map(|error| error.to_string()));
        }
    }
}
