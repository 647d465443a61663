//! Implements `chronicle encryption`, and asks for a passphrase when a command needs one.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chronicle_capture::history::Error::Refused;
use chronicle_capture::home::Home;
use chronicle_capture::home::encryption::{self, KeyChoice, KeySource, State};
use chronicle_capture::maintenance::{self, Conversion};
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::maintenance::Output;
use crate::app::encryption::{Encrypted, EncryptionStatus, KEY_FIX, key_problem, status};
use crate::terminal;

#[derive(Args)]
pub struct Encryption {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Encrypt the history, or change where its key is kept [default: the system's keychain]
    On {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        output: Output,
    },
    /// Decrypt the history
    Off(Output),
    /// Say whether the history is encrypted, and where its key is
    Status(Output),
    /// Print the key that opens the history and its backups on any machine
    RecoveryKey(Output),
    /// Print an encrypted file of the home folder, such as a pipe's output
    Read { file: PathBuf },
}

#[derive(Args)]
#[group(multiple = false)]
struct Place {
    /// Keep the key in the system's keychain
    #[arg(long)]
    keychain: bool,
    /// Protect the key with a passphrase, which is asked for or taken from CHRONICLE_PASSPHRASE
    #[arg(long)]
    passphrase: bool,
    /// Keep the key in this file, which is created if it does not exist
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    status: EncryptionStatus,
    /// Says why the key is not where it is meant to be kept.
    problem: Option<String>,
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Lets any command ask for a key that it cannot find, if the user is there to answer.
pub fn ask_at_the_terminal() {
    if has_terminal() {
        encryption::ask_with(|prompt| rpassword::prompt_password(terminal::safe(prompt)).ok());
    }
}

impl Encryption {
    pub fn run(self, home: &Home) -> Result<()> {
        match self.command {
            Command::On { place, output } => turn_on(home, place, output.json),
            Command::Off(Output { json }) => {
                if let Some(file) = home.encryption()? {
                    with_progress("Decrypting", |progress| maintenance::decrypt(home, progress))?;
                    terminal::note(&format!(
                        "Earlier backups stay encrypted. Their key was {}, and is not deleted.",
                        file.key.source
                    ));
                }
                report(home, json)
            }
            Command::Status(Output { json }) => report(home, json),
            Command::RecoveryKey(Output { json }) => {
                let key = encryption::recovery_key(&home.key()?.context("encryption is off")?);
                match json {
                    true => terminal::print_json(&serde_json::json!({"recovery_key": key})),
                    false => terminal::print(&key),
                }
            }
            Command::Read { file } => {
                let bytes = home.read_path(&file)?;
                match io::stdout().is_terminal() {
                    true => terminal::print(&String::from_utf8_lossy(&bytes)),
                    false => io::stdout().write_all(&bytes).map_err(terminal::write_error),
                }
            }
        }
    }
}

pub(super) fn report(home: &Home, json: bool) -> Result<()> {
    let report = Report { status: status(home)?, problem: key_problem(home)? };
    match (json, &report.problem) {
        (true, _) => terminal::print_json(&report),
        (false, None) => terminal::print(&format!("Encryption: {}", report.status)),
        (false, Some(why)) => {
            terminal::print(&format!("Encryption: {}\nBut {why}.\nFix: {KEY_FIX}.", report.status))
        }
    }
}

fn turn_on(home: &Home, place: Place, json: bool) -> Result<()> {
    let choice = match place {
        Place { keychain: true, .. } => Some(KeyChoice::Keychain),
        Place { passphrase: true, .. } => Some(chosen_passphrase(home)?),
        Place { key_file, .. } => key_file.map(KeyChoice::KeyFile),
    };
    let (may_ask, was_in_keychain) = (has_terminal() && choice.is_none(), is_in_keychain(home));
    let conversion = Conversion::to_encrypted(home, choice, |why| {
        if !may_ask {
            return Err(Refused(format!("{why}. Add --passphrase or --key-file FILE")));
        }
        terminal::note(&format!("A passphrase will protect the key, because {why}."));
        new_passphrase().map_err(|error| Refused(error.to_string()))
    })?;
    // The key is shown before the long part, which may be interrupted.
    let recovery_key = (conversion.before != State::On).then(|| conversion.recovery_key());
    if let Some(key) = recovery_key.as_ref().filter(|_| !json) {
        terminal::print(&format!(
            "Recovery key: {key}\nSave it away from this machine. If the key is ever lost, nothing \
             else opens your history and its backups."
        ))?;
    }
    if was_in_keychain && !is_in_keychain(home) {
        terminal::note(
            "The keychain may still hold the key, under the name `chronicle`. Earlier backups and \
             copies of this home look for it there. Delete it once you no longer need that.",
        );
    }
    with_progress("Encrypting", |progress| conversion.finish(progress))?;
    if recovery_key.is_some() {
        terminal::note("Backups and exports that you made earlier are not encrypted by this.");
        if has_passphrase(home) {
            terminal::note(
                "If a recorder, a server or an agent's `chronicle mcp` is running, start it again \
                 with the passphrase.",
            );
        }
    }
    match json {
        true => terminal::print_json(&Encrypted { status: status(home)?, recovery_key }),
        false => report(home, false),
    }
}

fn source(home: &Home) -> Option<KeySource> {
    Some(home.encryption().ok()??.key.source)
}

fn is_in_keychain(home: &Home) -> bool {
    matches!(source(home), Some(KeySource::Keychain))
}

pub(super) fn has_passphrase(home: &Home) -> bool {
    matches!(source(home), Some(KeySource::Passphrase(_)))
}

fn chosen_passphrase(home: &Home) -> Result<KeyChoice> {
    // If there is an old passphrase, it is asked for first.
    let is_change = has_terminal() && home.key().is_ok() && has_passphrase(home);
    KeyChoice::passphrase_from_env().filter(|_| !is_change).map_or_else(new_passphrase, Ok)
}

fn new_passphrase() -> Result<KeyChoice> {
    ensure!(has_terminal(), "there is no terminal to ask on: set CHRONICLE_PASSPHRASE");
    let passphrase = rpassword::prompt_password("New passphrase: ")?;
    let again = rpassword::prompt_password("The same again: ")?;
    ensure!(passphrase == again, "the two passphrases differ, so nothing was changed");
    Ok(KeyChoice::Passphrase(passphrase))
}

fn with_progress<E: std::error::Error + Send + Sync + 'static>(
    doing: &'static str,
    work: impl FnOnce(maintenance::Progress) -> Result<(), E>,
) -> Result<()> {
    let style = ProgressStyle::with_template("{spinner} {msg}: {pos} of {len} files")?;
    let bar = ProgressBar::no_length().with_style(style).with_message(doing);
    let done = work(&|done, all| {
        if done == 0 {
            bar.enable_steady_tick(std::time::Duration::from_millis(200));
        }
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    Ok(done?)
}
