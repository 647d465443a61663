//! Gives tests the real models for search by meaning. `./dev models` has fetched their files, so no
//! test reaches a hub.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Sandbox, succeeds};

pub struct Model {
    /// This is the value of `meaning_model` that chooses it.
    pub setting: &'static str,
    pub id: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
}

pub const MULTILINGUAL: Model = Model {
    setting: "multilingual",
    id: "granite-embedding-107m-multilingual-d6cffd33",
    repository: "ibm-granite/granite-embedding-107m-multilingual",
    revision: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
};

pub const ENGLISH: Model = Model {
    setting: "english",
    id: "all-MiniLM-L6-v2-1110a243",
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
};

impl Model {
    /// Returns the folder that holds its files as the hub has them.
    pub fn hub_files(&self) -> PathBuf {
        let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools");
        let folder = tools.join("hub").join(self.repository).join(self.revision);
        assert!(folder.is_dir(), "{} is missing; run `./dev models`", folder.display());
        folder
    }

    pub fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.model", self.id))
    }
}

/// Returns a value for `CHRONICLE_MODELS` in which both models are installed. All tests share the
/// folder, so none may change it.
pub fn installed() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
        // A pull locks the folder, and does nothing if the model is there.
        for model in [MULTILINGUAL, ENGLISH] {
            let sandbox = Sandbox::new();
            sandbox.ok(&["config", "meaning_model", model.setting]);
            let mut pull = sandbox.command(&["models", "pull", "meaning", "--from"]);
            pull.arg(model.hub_files()).env("CHRONICLE_MODELS", &folder);
            succeeds(pull.output().unwrap());
        }
        folder
    });
    &FOLDER
}
