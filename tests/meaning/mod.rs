//! Tests search by meaning, with the real models and a mock of their hub.

mod finding;
mod hub;
mod indexing;
mod pull;
mod vectors;

use std::path::Path;

use serde_json::Value;

use crate::history::{import, minutes_ago};
use crate::support::{Sandbox, models};

/// Makes every process of a sandbox look for its models in `folder`.
fn use_models(sandbox: &Sandbox, folder: &Path) {
    sandbox.write("chronicle/.env", format!("CHRONICLE_MODELS='{}'\n", folder.display()));
}

fn with_model() -> Sandbox {
    let sandbox = Sandbox::new();
    use_models(&sandbox, models::installed());
    sandbox
}

fn frame(minutes: i64, app: &str, window: &str, text: &str) -> Value {
    crate::history::frame(&minutes_ago(minutes), app, window, text)
}
