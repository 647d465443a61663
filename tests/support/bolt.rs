//! Starts `chronicle bolt`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{Running, Sandbox};

/// A running server, which is killed when this is dropped.
pub struct Bolt {
    /// This is `bolt://127.0.0.1:PORT`.
    pub url: String,
    pub process: Running,
}

impl Bolt {
    /// Starts a server on a free port, with these further arguments.
    pub fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        Self::spawn(&mut Self::command(sandbox, arguments))
    }

    /// Returns the command that [`Self::start`] runs, for a test that sets its environment.
    pub fn command(sandbox: &Sandbox, arguments: &[&str]) -> Command {
        sandbox.command(&[&["bolt", "--port", "0"], arguments].concat())
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Running(command.stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stderr.take().unwrap()).lines();
        let first = lines.next().unwrap().unwrap();
        let url = first.split(' ').find(|word| word.starts_with("bolt://")).expect(&first).into();
        std::thread::spawn(move || lines.map_while(Result::ok).for_each(|it| eprintln!("{it}")));
        Self { url, process }
    }
}
