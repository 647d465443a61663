//! Keeps the lines that the user typed at the REPL on their history. The file has one entry on each
//! line.

use anyhow::Result;
use chronicle_capture::home::{Home, HomeFile};

/// The oldest entries beyond this many are dropped.
pub const MAX_ENTRIES: usize = 1000;
/// This stands for a line break inside an entry.
const LINE_BREAK: &str = "<\\n>";

/// Returns the entries, oldest first.
pub fn entries(home: &Home) -> Result<Vec<String>> {
    let bytes = home.read(HomeFile::ReplHistory)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().map(|it| it.replace(LINE_BREAK, "\n")).collect())
}

/// Adds an entry, unless it is empty, repeats the last one or begins with a space.
pub fn add(home: &Home, entry: &str) -> Result<()> {
    change(home, |entries| {
        if !(entry.is_empty()
            || entry.starts_with(' ')
            || entries.last().is_some_and(|it| it == entry))
        {
            entries.push(entry.into());
            entries.drain(..entries.len().saturating_sub(MAX_ENTRIES));
        }
    })
}

/// Runs `edit` under a lock, and writes the file if the entries have changed.
pub fn change(home: &Home, edit: impl FnOnce(&mut Vec<String>)) -> Result<()> {
    let _lock = home.lock(HomeFile::ReplHistoryLock)?;
    let before = entries(home)?;
    let mut after = before.clone();
    edit(&mut after);
    if after != before {
        let text: String = after.iter().map(|it| it.replace('\n', LINE_BREAK) + "\n").collect();
        home.replace(HomeFile::ReplHistory, text.as_bytes())?;
    }
    Ok(())
}
