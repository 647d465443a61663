//! Tests the use of models, by running the real binary against a strict mock on loopback.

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
use mock::{Mock, MockReply};

/// Holds a history and a mock that acts as its `openai` provider.
struct Fixture {
    sandbox: Sandbox,
    mock: Mock,
}

impl Fixture {
    fn demo() -> Fixture {
        let fixture = Fixture { sandbox: Sandbox::new(), mock: Mock::start() };
        fixture.sandbox.ok(&["demo"]);
        fixture
    }

    /// Creates a history with only one frame, which makes a test quicker.
    fn small() -> Fixture {
        let fixture = Fixture { sandbox: Sandbox::new(), mock: Mock::start() };
        fixture.add("Maya Chen 10:01\nBILL-142 ships on Thursday");
        fixture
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

    /// Forces one round of refinement, which must succeed.
    #[track_caller]
    fn tune(&self, replies: impl IntoIterator<Item = MockReply>) -> Value {
        self.mock.script(replies);
        self.json(&["graph", "tune", "--force", "--rounds", "1"])
    }

    /// Forces one round that must fail. Returns its error and the number of requests that it made.
    #[track_caller]
    fn failure(&self, replies: impl IntoIterator<Item = MockReply>) -> (String, usize) {
        let before = self.mock.log().len();
        self.mock.script(replies);
        let error = fails(self.run(&["graph", "tune", "--force", "--rounds", "1"]));
        (error, self.mock.log().len() - before)
    }

    /// Returns the user message of each prompt so far.
    fn prompts(&self) -> Vec<String> {
        let user = |body: Value| body["messages"][1]["content"].as_str().unwrap().to_owned();
        self.mock.requests().into_iter().map(user).collect()
    }
}

/// Returns a patch that is accepted on both the demo and the small history.
fn role(value: &str) -> MockReply {
    MockReply::calls([(
        "add_trait",
        json!({"id": "person:maya-chen", "key": "role", "value": value}),
    )])
}

fn traits(sandbox: &Sandbox) -> Value {
    sandbox.rows("MATCH (p:person {id: 'person:maya-chen'}) RETURN p.traits")[0][0].take()
}
