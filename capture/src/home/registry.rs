//! Lists every file and folder that the home folder can hold.
//!
//! The only way to get a path in the home folder is through a [`HomeFile`], so a new kind of file
//! needs a row in the table here. The row must say whether the file holds history, and what backup,
//! `forget` and expiry do to it. Those three operations iterate over [`HomeFile::ALL`] and follow
//! each row.

/// Builds [`HomeFile`] and its accessors from one table, so that no kind can lack a rule or be
/// left out of `ALL`.
macro_rules! home_files {
    ($($(#[$doc:meta])* $kind:ident {
        $path:literal, history: $history:literal, backup: $backup:ident,
        forget: $forget:ident $(($filter:ident))?, expiry: $expiry:ident
    })*) => {
        /// One file in the home, or one folder of files that are all treated alike.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum HomeFile {
            $($(#[$doc])* $kind,)*
        }

        impl HomeFile {
            /// Every kind, in the order in which a backup holds them.
            pub const ALL: &[HomeFile] = &[$(Self::$kind),*];

            /// Returns the path as it is written in the table, where a folder's path ends with a
            /// slash.
            fn pattern(self) -> &'static str {
                match self { $(Self::$kind => $path,)* }
            }

            /// Whether the file can hold recorded data, or text that the user wrote about that
            /// data.
            pub fn holds_history(self) -> bool {
                match self { $(Self::$kind => $history,)* }
            }

            pub fn in_backup(self) -> InBackup {
                match self { $(Self::$kind => InBackup::$backup,)* }
            }

            pub fn on_forget(self) -> OnForget {
                match self { $(Self::$kind => OnForget::$forget $((Filter::$filter))?,)* }
            }

            pub fn on_expiry(self) -> OnExpiry {
                match self { $(Self::$kind => OnExpiry::$expiry,)* }
            }
        }
    };
}

home_files! {
    /// The graph database and its indexes. The engine names the files inside.
    Store { "store/", history: true, backup: Snapshot, forget: EraseSelection, expiry: ExpireText }
    Settings { "settings.toml", history: false, backup: Whole, forget: Keep, expiry: Keep }
    /// The user's additions to the extraction tables.
    ExtractRules { "extract.toml", history: false, backup: Whole, forget: Keep, expiry: Keep }
    /// The profiles, which limit what an agent may see and do.
    Profiles { "profiles.json", history: false, backup: Whole, forget: Keep, expiry: Keep }
    /// The saved contexts, whose names and tasks can quote the history.
    Contexts {
        "contexts.json", history: true, backup: Whole, forget: Filter(Contexts), expiry: Keep
    }
    /// Holds one definition for each pipe. A definition's query or prompt can quote the history.
    Pipes { "pipes/", history: true, backup: PipeDefinitions, forget: Filter(Pipes), expiry: Keep }
    /// Records when each pipe ran, the result, and which part of the history each output covers.
    PipeState { "pipes/state.json", history: true, backup: No, forget: Filter(Pipes), expiry: Keep }
    PipeOutputs { "outputs/", history: true, backup: No, forget: Filter(Pipes), expiry: Keep }
    /// Only [`super::media`] touches the files inside.
    Screenshots {
        "screenshots/", history: true, backup: Screenshots, forget: DeleteScreenshots,
        expiry: DeleteScreenshots
    }
    /// The lines that the user typed at `chronicle repl`.
    ReplHistory {
        "repl-history", history: true, backup: No, forget: Filter(ReplLines), expiry: Keep
    }
    /// Records what each client asked and which frames it got.
    AccessLog { "access/", history: true, backup: No, forget: Filter(AccessLog), expiry: Keep }
    /// Backup and restore keep a copy of the store here while they work.
    Scratch { "run/scratch/", history: true, backup: No, forget: Delete, expiry: Keep }
    /// The name of the last browser that could not tell whether its window was private.
    UnverifiedBrowser { "run/withheld", history: true, backup: No, forget: Delete, expiry: Keep }

    /// Says whether the home is encrypted, and where its key is kept.
    Encryption { "encryption.json", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds one file for each saved API key.
    ApiKeys { "keys/", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds hashes that record which API keys may be sent to which addresses.
    KeyAddresses { "keys/addresses.json", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds the hash of each profile's token. A backup would bring revoked tokens back.
    ProfileTokens {
        "keys/profile-tokens.json", history: false, backup: No, forget: Keep, expiry: Keep
    }
    /// Holds the time at which `forget` last cleaned the access log.
    LastForget { "run/last-forget", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds environment variables that the user has set. Chronicle only reads this file.
    Env { ".env", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds the models that run on this machine, unless `CHRONICLE_MODELS` names another folder.
    Models { "models/", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds the number of calls to models today. Forgetting must not reset the daily cap.
    ModelCalls { "run/model-calls", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds the requests that other processes make of the recorder, for a pause or for sessions.
    Requests { "run/wishes.json", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Holds the recorder's process id, the time at which it was last alive, and the reason if it
    /// was not capturing then.
    Heartbeat { "run/pulse.json", history: false, backup: No, forget: Keep, expiry: Keep }
    /// Names the folder of the latest backup, where a killed one may have left its files.
    BackupFolder { "run/backup-folder", history: false, backup: No, forget: Keep, expiry: Keep }
    /// On Windows, this empty file records that other users' access to the folder has been removed.
    PrivateMarker { ".private", history: false, backup: No, forget: Keep, expiry: Keep }

    /// The one process that captures holds this lock.
    CaptureLock { "capture.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    /// All processes that could capture share this lock.
    ReadyLock { "run/ready.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    RequestsLock { "run/wishes.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    SettingsLock { "run/settings.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    /// The one process that embeds passages in the background holds this lock.
    EmbeddingLock { "run/embedding.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    ProfilesLock { "run/profiles.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    ScratchLock { "run/scratch.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    /// A process shares this lock while it writes or forgets a file, and holds it alone to change
    /// the form in which files are written.
    EncryptionLock { "run/encryption.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    ReplHistoryLock { "run/repl.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    ContextsLock {
        "run/contexts.json.lock", history: false, backup: No, forget: Keep, expiry: Keep
    }
    AccessLock { "run/access.lock", history: false, backup: No, forget: Keep, expiry: Keep }
    /// A server shares this lock while it collects a batch for the access log.
    AccessBatchLock {
        "run/access-batch.lock", history: false, backup: No, forget: Keep, expiry: Keep
    }
    ProfileTokensLock {
        "run/profile-tokens.lock", history: false, backup: No, forget: Keep, expiry: Keep
    }
    PipeStateLock {
        "run/pipes-state.json.lock", history: false, backup: No, forget: Keep, expiry: Keep
    }
    KeyAddressesLock {
        "run/keys-addresses.json.lock", history: false, backup: No, forget: Keep, expiry: Keep
    }
}

/// Says what a backup includes of a kind of file. Restoring refuses an archive that holds anything
/// else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InBackup {
    No,
    /// The backup includes a copy of the store as of one commit.
    Snapshot,
    /// The backup includes the file as it is.
    Whole,
    /// The backup includes the files that define pipes.
    PipeDefinitions,
    /// The backup includes the screenshots that the frames of the copied store refer to.
    Screenshots,
}

/// Says what `forget` does to a kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnForget {
    Keep,
    /// It rewrites the store without the selection.
    EraseSelection,
    /// It deletes the screenshots of the selected frames, and those that belong to no frame.
    DeleteScreenshots,
    /// It deletes the file or folder, whatever was selected.
    Delete,
    /// The server knows the file's format, and removes the entries that match the selection.
    Filter(Filter),
}

/// The parts of `forget` that the server carries out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    AccessLog,
    Contexts,
    Pipes,
    ReplLines,
}

/// Says what the retention settings do to a kind of file. Every kind whose rule is not `Keep`
/// counts towards the disk cap. Space is freed in the order of the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OnExpiry {
    /// The oldest screenshots are deleted.
    DeleteScreenshots,
    /// The oldest evidence loses its text, and the graph stays.
    ExpireText,
    Keep,
}

impl HomeFile {
    /// Returns its path relative to the home, with forward slashes.
    pub fn name(self) -> &'static str {
        self.pattern().trim_end_matches('/')
    }

    /// Whether encryption covers it. The definitions of pipes stay plain, like the settings, because
    /// the user edits them as text.
    pub fn is_encrypted(self) -> bool {
        self.holds_history() && self != Self::Pipes
    }

    pub(super) fn is_folder(self) -> bool {
        self.pattern().ends_with('/')
    }

    /// Returns the kind of the file at a path that is relative to the home, and the part of the
    /// path below that kind's folder. For a kind that is a single file, that part is empty.
    pub fn of(name: &str) -> Option<(HomeFile, &str)> {
        let matches = Self::ALL.iter().filter_map(|&kind| {
            let rest = name.strip_prefix(kind.pattern())?;
            (kind.is_folder() || rest.is_empty()).then_some((kind, rest))
        });
        // A file that has a row of its own takes precedence over the folder that contains it.
        matches.min_by_key(|(_, rest)| rest.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forget_reaches_everything_that_holds_history() {
        for kind in HomeFile::ALL {
            assert_eq!(kind.holds_history(), kind.on_forget() != OnForget::Keep, "{kind:?}");
        }
    }

    #[test]
    fn a_path_belongs_to_one_kind() {
        for &kind in HomeFile::ALL {
            assert_eq!(HomeFile::of(kind.pattern()), Some((kind, "")));
        }
        assert_eq!(HomeFile::of("pipes/weekly.toml"), Some((HomeFile::Pipes, "weekly.toml")));
        for unknown in ["store", "storefront/a", "settings.toml/a", "run/other", ""] {
            assert_eq!(HomeFile::of(unknown), None, "{unknown}");
        }
    }
}
