//! Installs a model from its hub or from a folder. However a pull ends, the model's file is either
//! complete or as it was before.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chronicle_capture::home::HomeFile;
use chronicle_capture::home::settings::Settings;

use super::catalog::Pin;
use super::hub::{Hub, cannot};
use super::{Entry, Meaning, PURPOSE, State, loaded};
use crate::caller::Refusal;

/// Says what a pull is doing.
pub enum Progress<'a> {
    /// Another pull is using the folder.
    Waiting,
    /// The download begins, with this many of its bytes already on disk.
    Starting {
        repository: &'a str,
        host: &'a str,
        bytes: u64,
        total: u64,
    },
    /// This many bytes are on disk.
    Downloaded(u64),
    Preparing,
}

impl Meaning {
    /// Returns the model that a pull of this name would install.
    pub(super) fn to_pull(&self, name: &str) -> Result<&'static Entry> {
        if name != PURPOSE {
            let why = format!("there is no model `{name}`; the only one is `{PURPOSE}`");
            return Err(Refusal::NotFound(why).into());
        }
        let off = "`meaning_model` is off; set it to `multilingual` or `english` first";
        let entry = Entry::of(Settings::load(&self.home)?.meaning_model);
        Ok(entry.ok_or_else(|| Refusal::Conflict(off.into()))?)
    }

    /// Installs or repairs the chosen model. It returns false if the model was sound already, and
    /// has then written and requested nothing.
    pub fn pull(
        &self,
        name: &str,
        from: Option<&Path>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<bool> {
        let (entry, folder) = (self.to_pull(name)?, self.folder());
        let (model, partial) = (folder.model(entry), folder.partial(entry));
        let is_installed = || loaded::verified_state(&model, entry) == State::Ready;
        if is_installed() {
            return Ok(false);
        }
        let (source, hub) = match from {
            Some(from) => (Source::find(from, entry)?, None),
            None => (Source::HubFiles(partial.clone()), Some(Hub::of(&self.home)?)),
        };
        if folder.path() == self.home.path(HomeFile::Models) {
            self.home.create()?;
        }
        let _lock = (folder.lock(|| progress(Progress::Waiting)))
            .with_context(|| cannot("write to", folder.path()))?;
        if is_installed() {
            return Ok(false);
        }
        fs::create_dir_all(&partial).with_context(|| cannot("create", &partial))?;
        if let Some(hub) = hub {
            self.download(&hub, entry, progress)?;
        }

        progress(Progress::Preparing);
        let prepared = partial.join("prepared");
        if let Err(error) = source.write(entry, &prepared) {
            // On a full disk, the user needs the space back. The download stays for the next pull.
            let _ = fs::remove_file(&prepared);
            return Err(error.context(cannot("write", &prepared)));
        }
        fs::rename(&prepared, &model).with_context(|| cannot("replace", &model))?;
        fs::remove_dir_all(&partial).with_context(|| cannot("delete", &partial))?;
        Ok(true)
    }

    fn download(&self, hub: &Hub, entry: &Entry, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let folder = self.folder();
        let (bytes, total) = (folder.downloaded_bytes(entry), entry.download_bytes());
        progress(Progress::Starting {
            repository: entry.repository,
            host: hub.host(),
            bytes,
            total,
        });
        let mut before = 0;
        for (name, pin) in entry.hub_files() {
            let mut progress = |bytes| progress(Progress::Downloaded(before + bytes));
            hub.download(entry, (name, pin), &folder.partial(entry).join(name), &mut progress)?;
            before += pin.bytes;
        }
        Ok(())
    }
}

/// Names the files from which a model is installed.
enum Source {
    /// This folder holds the files as the hub has them.
    HubFiles(PathBuf),
    Prepared(PathBuf),
}

impl Source {
    fn find(from: &Path, entry: &Entry) -> Result<Source> {
        from.metadata().with_context(|| cannot("read", from))?;
        let check = |path: &Path, pin: &Pin| {
            ensure!(
                pin.matches(path).with_context(|| cannot("read", path))?,
                "{} has the wrong checksum: it is damaged, or is not from {} at revision {}",
                path.display(),
                entry.repository,
                entry.revision
            );
            Ok(())
        };
        let name = entry.file_name();
        let copies =
            [from.into(), from.join(&name), from.join(HomeFile::Models.name()).join(&name)];
        if let Some(copy) = copies.into_iter().find(|path| path.is_file()) {
            return check(&copy, &entry.prepared).map(|()| Source::Prepared(copy));
        }
        for (file, pin) in entry.hub_files() {
            let path = from.join(file);
            ensure!(path.is_file(), "{} holds neither {name} nor {file}", from.display());
            check(&path, pin)?;
        }
        Ok(Source::HubFiles(from.into()))
    }

    fn write(&self, entry: &Entry, path: &Path) -> Result<()> {
        let mut file = File::create(path)?;
        match self {
            Source::Prepared(copy) => drop(io::copy(&mut File::open(copy)?, &mut file)?),
            Source::HubFiles(folder) => {
                let [tokenizer, weights] = entry.hub_files().map(|(name, _)| folder.join(name));
                let Entry { id, architecture, .. } = entry;
                chronicle_encoder::prepare(id, architecture, &weights, &tokenizer, &mut file)?;
            }
        }
        Ok(file.sync_all()?)
    }
}
