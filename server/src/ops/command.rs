//! Describes how an operation appears on the command line.

use anyhow::Result;
use serde_json::Value;

use super::{Arguments, Call};

/// Runs an operation on checked arguments. The last argument says whether `--json` was given.
type Handler = Box<dyn Fn(&Call, &Arguments, bool) -> Result<Printed> + Send + Sync>;

/// Returns an error if what the user typed is not a valid value.
pub type Validator = fn(&str) -> Result<()>;

/// Says how a command runs.
pub enum Runner {
    /// The command prints what this returns.
    Printing(Handler),
    /// `doors/cli` runs the command itself.
    Interactive(Interactive),
}

/// Names a command that asks a question, shows progress or streams a file.
#[derive(Clone, Copy)]
pub enum Interactive {
    Record,
    Doctor,
    Forget,
    Redact,
    Export,
    Pull,
    Index,
}

pub struct Command {
    usage: &'static str,
    /// `--help` shows this line.
    pub about: &'static str,
    /// The command passes these values unless the user gives others.
    pub presets: Vec<(&'static str, Value)>,
    /// This pairs an argument with its flag, where the two names differ.
    pub flags: Vec<(&'static str, &'static str)>,
    /// The user must give exactly one of these arguments.
    pub one_of: &'static [&'static str],
    /// This pairs an argument with the others that cannot be given together with it.
    pub conflicts: Vec<(&'static str, &'static [&'static str])>,
    /// This pairs a text argument with a check whose failure is reported as wrong usage.
    pub validators: Vec<(&'static str, Validator)>,
}

/// Describes an argument that is given by its position rather than by a flag.
pub struct Positional {
    pub name: String,
    /// If this is true, the argument takes all the remaining words, joined with spaces.
    pub takes_words: bool,
}

impl Command {
    /// `usage` is the command's words followed by its positional arguments in capitals, as in
    /// `graph find QUERY...`. Every other argument of the operation becomes a flag.
    pub(super) fn new(usage: &'static str, about: &'static str) -> Self {
        Self {
            usage,
            about,
            presets: Vec::new(),
            flags: Vec::new(),
            one_of: &[],
            conflicts: Vec::new(),
            validators: Vec::new(),
        }
    }

    /// Gives an argument a value for this command. A boolean that is preset gets no flag.
    pub(super) fn preset(mut self, argument: &'static str, value: impl Into<Value>) -> Self {
        self.presets.push((argument, value.into()));
        self
    }

    pub(super) fn flag(mut self, argument: &'static str, flag: &'static str) -> Self {
        self.flags.push((argument, flag));
        self
    }

    pub(super) fn one_of(self, arguments: &'static [&'static str]) -> Self {
        Self { one_of: arguments, ..self }
    }

    pub(super) fn conflict(
        mut self,
        argument: &'static str,
        others: &'static [&'static str],
    ) -> Self {
        self.conflicts.push((argument, others));
        self
    }

    pub(super) fn validate(mut self, argument: &'static str, validator: Validator) -> Self {
        self.validators.push((argument, validator));
        self
    }

    /// Returns the words that name the command, such as `graph` and `find`.
    pub fn path(&self) -> Vec<&'static str> {
        self.usage.split(' ').take_while(|word| word.starts_with(char::is_lowercase)).collect()
    }

    pub fn positionals(&self) -> Vec<Positional> {
        let positional = |word: &str| Positional {
            name: word.trim_end_matches("...").to_lowercase(),
            takes_words: word.ends_with("..."),
        };
        self.usage.split(' ').skip(self.path().len()).map(positional).collect()
    }
}

/// Holds what a command prints.
#[derive(Default)]
pub struct Printed {
    /// The result goes to stdout. `--json` replaces it.
    pub text: Option<String>,
    /// This remark goes to stderr.
    pub note: Option<String>,
    /// If this is set, the command fails with this message after it has printed the rest.
    pub failure: Option<String>,
}

impl From<String> for Printed {
    fn from(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}
