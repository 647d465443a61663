//! Reads the history files of zsh, bash and fish.
//!
//! ```text
//! zsh                     bash             fish
//! : 1772442000:3;make     #1772442000      - cmd: make
//!                         make               when: 1772442000
//! ```

use std::io::{BufReader, Read};
use std::path::Path;

use super::entries::Entries;
use crate::record::MAX_TEXT_BYTES;
use crate::sources::import::jsonl::{is_padding, read_line};
use crate::sources::import::{Error, Format};

/// zsh writes this byte before each byte that has a meaning to it, and flips a bit of that byte.
const META: u8 = 0x83;

/// Returns the shell that wrote this line, if the line begins an entry that has a time.
pub fn shell_of(line: &str) -> Option<Format> {
    match line {
        _ if zsh_entry(line).is_some() => Some(Format::Zsh),
        _ if bash_time(line).is_some() => Some(Format::Bash),
        _ => line.starts_with("- cmd:").then_some(Format::Fish),
    }
}

/// Says how to make a shell write times, if a file has the name of that shell's history.
pub fn how_to_add_times(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?.trim_start_matches('.');
    let is_any = |names: &[&str]| names.iter().any(|it| name.starts_with(it));
    if is_any(&["bash_history", "bash_eternal_history"]) {
        Some(
            "this history has no times. To have bash keep them from now on, add \
            `HISTTIMEFORMAT='%F %T '` to ~/.bashrc",
        )
    } else if is_any(&["zsh_history", "zhistory", "histfile"]) || path.ends_with("zsh/history") {
        Some(
            "this history has no times. To have zsh keep them from now on, add \
            `setopt EXTENDED_HISTORY` to ~/.zshrc",
        )
    } else {
        None
    }
}

fn seconds(digits: &str) -> Option<i64> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

/// Returns a command's start, how long it ran, and its first line.
fn zsh_entry(line: &str) -> Option<(i64, i64, &str)> {
    let (times, command) = line.strip_prefix(": ")?.split_once(';')?;
    let (start, ran) = times.split_once(':')?;
    Some((seconds(start.trim_start())?, ran.parse().ok()?, command))
}

/// A shorter number is a comment, such as `#42`.
fn bash_time(line: &str) -> Option<i64> {
    seconds(line.strip_prefix('#')?.trim_end()).filter(|time| *time >= 100_000_000)
}

/// The command that is being read, which further lines may extend.
#[derive(Default)]
struct Command {
    start: Option<i64>,
    ran_secs: i64,
    text: String,
}

impl Command {
    fn push(&mut self, text: &str) {
        if self.text.len() < MAX_TEXT_BYTES {
            self.text.push_str(text);
        }
    }
}

pub fn read(shell: Format, file: impl Read) -> Result<Entries, Error> {
    let app = match shell {
        Format::Zsh => "zsh",
        Format::Bash => "bash",
        _ => "fish",
    };
    let (mut entries, mut open) = (Entries::new(shell, app), Command::default());
    let mut begin = |open: &mut Command, start, ran_secs| {
        let done = std::mem::replace(open, Command { start, ran_secs, text: String::new() });
        entries.add_command(done.start, &done.text, done.ran_secs);
    };
    let (mut file, mut bytes, mut continues) = (BufReader::new(file), Vec::new(), false);
    for line in 1.. {
        if !read_line(&mut file, &mut bytes).map_err(|cause| Error::Read { line, cause })? {
            break;
        }
        let text = if shell == Format::Zsh { unmetafy(&bytes) } else { lossy(&bytes) };
        // A crash can leave zeros in the file, just before the next entry.
        let line = text.trim_matches(|c: char| c == '\0' || (is_padding(c) && !c.is_whitespace()));
        match shell {
            Format::Zsh => {
                let (entry, mut rest) = (zsh_entry(line).filter(|_| !continues), line);
                if let Some((start, ran_secs, command)) = entry {
                    begin(&mut open, Some(start), ran_secs);
                    rest = command;
                } else if !continues {
                    begin(&mut open, None, 0);
                }
                continues = rest.ends_with('\\');
                open.push(rest.strip_suffix('\\').unwrap_or(rest));
                open.push("\n");
            }
            // As in bash itself, the lines up to the next time are one command.
            Format::Bash => match bash_time(line) {
                Some(start) => begin(&mut open, Some(start), 0),
                None => {
                    if open.start.is_none() {
                        begin(&mut open, None, 0);
                    }
                    open.push(line);
                    open.push("\n");
                }
            },
            _ => {
                if let Some(command) = line.strip_prefix("- cmd:") {
                    begin(&mut open, None, 0);
                    let parts = command.split(r"\\").map(|part| part.replace(r"\n", "\n"));
                    open.push(&parts.collect::<Vec<_>>().join(r"\"));
                } else if let Some(time) = line.trim_start().strip_prefix("when:") {
                    open.start = seconds(time.trim());
                }
            }
        }
    }
    begin(&mut open, None, 0);
    Ok(entries)
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Undoes zsh's escapes. Other programs write its history too, and leave them out.
fn unmetafy(line: &[u8]) -> String {
    let (mut plain, mut bytes) = (Vec::with_capacity(line.len()), line.iter().copied());
    while let Some(byte) = bytes.next() {
        plain.extend(if byte == META { bytes.next().map(|next| next ^ 0x20) } else { Some(byte) });
    }
    let is_text = |bytes| str::from_utf8(bytes).is_ok();
    lossy(if is_text(line) && !is_text(&plain) { line } else { &plain })
}
