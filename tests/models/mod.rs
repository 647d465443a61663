//! Models: the real binary against a strict loopback mock.

mod ask;
mod failures;
pub mod mock;
mod privacy;
mod providers;
#[cfg(target_os = "linux")]
mod recording;
mod strict;
mod tuning;

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::support::{Sandbox, fails, succeeds};
use mock::{Mock, Step};

/// A history, and a mock that is its `openai` provider.
struct Bench {
    sandbox: Sandbox,
    mock: Mock,
}

impl Bench {
    fn demo() -> Bench {
        let bench = Bench { sandbox: Sandbox::new(), mock: Mock::start() };
        bench.sandbox.ok(&["demo"]);
        bench
    }

    /// With one frame, which is quicker.
    fn small() -> Bench {
        let bench = Bench { sandbox: Sandbox::new(), mock: Mock::start() };
        bench.add("Maya Chen 10:01\nBILL-142 ships on Thursday");
        bench
    }

    fn add(&self, text: &str) {
        let frame = json!({"type": "frame", "duration": 60, "app": "Slack", "window": "Maya Chen (DM) - Slack", "text": text});
        succeeds(self.sandbox.pipe(&["import", "-"], frame.to_string()));
    }

    fn set(&self, key: &str, value: &str) {
        self.sandbox.ok(&["config", key, value]);
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.envs(self.mock.variables());
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&succeeds(self.run(&[arguments, &["--json"]].concat()))).unwrap()
    }

    /// One round that must succeed, whatever came before.
    #[track_caller]
    fn tune(&self, steps: impl IntoIterator<Item = Step>) -> Value {
        self.mock.script(steps);
        self.json(&["graph", "tune", "--force", "--rounds", "1"])
    }

    /// The error of one round that must fail, and how many requests it made.
    #[track_caller]
    fn failure(&self, steps: impl IntoIterator<Item = Step>) -> (String, usize) {
        let before = self.mock.log().len();
        self.mock.script(steps);
        let error = fails(self.run(&["graph", "tune", "--force", "--rounds", "1"]));
        (error, self.mock.log().len() - before)
    }

    /// The user's part of each prompt so far.
    fn prompts(&self) -> Vec<String> {
        let user = |body: Value| body["messages"][1]["content"].as_str().unwrap().to_owned();
        self.mock.requests().into_iter().map(user).collect()
    }
}

/// A patch that passes on both benches.
fn role(value: &str) -> Step {
    Step::calls([("add_trait", json!({"id": "person:maya-chen", "key": "role", "value": value}))])
}

fn traits(sandbox: &Sandbox) -> Value {
    sandbox.rows("MATCH (p:person {id: 'person:maya-chen'}) RETURN p.traits")[0][0].take()
}
