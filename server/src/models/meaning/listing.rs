//! Describes the models for `chronicle models`, the web UI and `doctor`. It checks every byte of
//! each, and makes no request.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::recorder::{Check, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::catalog::ENTRIES;
use super::hub::Hub;
use super::{Entry, Meaning, PULL, PURPOSE, State, background, loaded, megabytes};

#[derive(Serialize, JsonSchema)]
pub struct ModelList {
    /// Gives the folder that holds the models.
    pub folder: String,
    /// Lists the chosen model first, and then any other that takes up space in the folder.
    pub models: Vec<ModelStatus>,
}

#[derive(Serialize, JsonSchema)]
pub struct ModelStatus {
    /// Says what the model is for. `models pull` takes this word.
    pub purpose: &'static str,
    /// Gives the model's repository on the hub. It is null if the purpose is turned off.
    pub name: Option<&'static str>,
    /// Gives the model's name with the start of its revision.
    pub id: Option<&'static str>,
    pub state: ModelState,
    /// Says what is wrong with a damaged model.
    pub problem: Option<String>,
    /// Gives the size on disk, or the size that the model will have once it is installed.
    pub bytes: u64,
    pub download_bytes: u64,
    /// Says how much an unfinished pull has downloaded.
    pub downloaded_bytes: u64,
    /// Names the host from which a pull downloads.
    pub host: Option<String>,
    /// This is true while any process pulls the model.
    pub pulling: bool,
    /// Says why the last pull that this server started failed.
    pub pull_error: Option<String>,
    /// Gives the command to run next.
    pub next: Option<&'static str>,
}

/// An `unused` model is in the folder, but the settings do not choose it.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModelState {
    Off,
    Missing,
    Damaged,
    Installed,
    Unused,
}

impl Meaning {
    pub fn list(&self) -> Result<ModelList> {
        let (folder, chosen) = (self.folder(), self.status()?);
        let others = ENTRIES.iter().filter(|entry| Some(entry.id) != chosen.id);
        let unused = others.filter_map(|entry| {
            let installed = folder.model(entry).metadata().map_or(0, |metadata| metadata.len());
            let bytes = installed + folder.downloaded_bytes(entry);
            let status = ModelStatus::new(Some(entry), ModelState::Unused);
            (bytes > 0).then_some(ModelStatus { bytes, ..status })
        });
        let mut models: Vec<_> = unused.collect();
        models.insert(0, chosen);
        Ok(ModelList { folder: folder.path().display().to_string(), models })
    }

    /// Describes the chosen model.
    pub fn status(&self) -> Result<ModelStatus> {
        let Some(entry) = Entry::of(Settings::load(&self.home)?.meaning_model) else {
            let next = Some("chronicle config meaning_model multilingual");
            return Ok(ModelStatus { next, ..ModelStatus::new(None, ModelState::Off) });
        };
        // The pull is looked at first, so that one that ends meanwhile does not seem to have failed.
        let (folder, (is_running, pull_error)) = (self.folder(), background::outcome(entry));
        let pulling = is_running || (folder.partial(entry).exists() && folder.is_locked());
        let (state, problem) = match loaded::verified_state(&folder.model(entry), entry) {
            State::Ready => return Ok(ModelStatus::new(Some(entry), ModelState::Installed)),
            State::Damaged(why) => (ModelState::Damaged, Some(why)),
            State::Missing | State::Off => (ModelState::Missing, None),
        };
        Ok(ModelStatus {
            problem,
            downloaded_bytes: folder.downloaded_bytes(entry),
            host: Hub::of(&self.home).ok().map(|hub| hub.host().into()),
            pulling,
            pull_error,
            next: (!pulling).then_some(PULL),
            ..ModelStatus::new(Some(entry), state)
        })
    }

    /// Returns the line for `chronicle doctor`.
    pub fn check(&self) -> Check {
        let (status, detail, fix) = match self.status() {
            Err(error) => (Status::Warning, format!("{error:#}"), None),
            Ok(model) => match model.state {
                ModelState::Damaged => {
                    (Status::Warning, model.summary(), Some(format!("run `{PULL}`")))
                }
                ModelState::Missing if !model.pulling => {
                    let offer = format!("`{PULL}` adds search by meaning, with {}", model.cost());
                    (Status::Ok, format!("{}. {offer}", model.summary()), None)
                }
                _ => (Status::Ok, model.summary(), None),
            },
        };
        Check { name: PURPOSE, status, detail, fix }
    }
}

impl ModelStatus {
    fn new(entry: Option<&Entry>, state: ModelState) -> ModelStatus {
        ModelStatus {
            purpose: PURPOSE,
            name: entry.map(|entry| entry.repository),
            id: entry.map(|entry| entry.id),
            state,
            problem: None,
            bytes: entry.map_or(0, |entry| entry.prepared.bytes),
            download_bytes: entry.map_or(0, Entry::download_bytes),
            downloaded_bytes: 0,
            host: None,
            pulling: false,
            pull_error: None,
            next: None,
        }
    }

    fn summary(&self) -> String {
        const BY_WORDS: &str = "so search goes by words alone";
        let (id, size) = (self.id.unwrap_or_default(), megabytes(self.bytes));
        match self.state {
            _ if self.pulling => format!("being pulled, {}", self.progress()),
            ModelState::Off => format!("off, {BY_WORDS}"),
            ModelState::Missing => format!("not installed, {BY_WORDS}"),
            ModelState::Damaged => {
                format!("damaged, {BY_WORDS} ({})", self.problem.as_deref().unwrap_or_default())
            }
            ModelState::Installed => format!("installed, {size}"),
            ModelState::Unused => format!("unused; deleting {id}.* frees {size}"),
        }
    }

    fn progress(&self) -> String {
        format!("{} of {}", megabytes(self.downloaded_bytes), megabytes(self.download_bytes))
    }

    fn cost(&self) -> String {
        let host = self.host.as_deref().unwrap_or("HF_ENDPOINT");
        format!("a download of {} from {host}", megabytes(self.download_bytes))
    }
}

impl Display for ModelStatus {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", format!("{:9}{}", self.purpose, self.name.unwrap_or_default()).trim())?;
        writeln!(f, "  state  {}", self.summary())?;
        if matches!(self.state, ModelState::Missing | ModelState::Damaged) {
            writeln!(f, "  size   {} on disk, after {}", megabytes(self.bytes), self.cost())?;
            if self.downloaded_bytes > 0 && !self.pulling {
                writeln!(f, "         an unfinished pull has {}", self.progress())?;
            }
        }
        self.next.map_or(Ok(()), |next| writeln!(f, "  next   {next}"))
    }
}

impl Display for ModelList {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.models.iter().try_for_each(|model| model.fmt(f))?;
        writeln!(f, "folder   {}", self.folder)
    }
}
