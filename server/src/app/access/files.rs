//! Stores the access log as small files of JSON lines in `access/`, each of which is replaced whole.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, Result};
use chronicle_capture::home::{Home, HomeFile};
use jiff::Timestamp;

use super::Entry;

/// A segment takes no more entries once it has this size, or is a day old.
const SEGMENT_BYTES: usize = 64 << 10;
const DAY_MILLIS: i64 = 86_400_000;
const KEPT_DAYS: i64 = 90;
const KEPT_BYTES: u64 = 16 << 20;
/// Nobody holds the lock for this long, unless their process has been stopped.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// One file of the log. Its name is the time at which it was begun, in milliseconds.
pub(super) struct Segment(i64);

impl Segment {
    /// Lists the segments, oldest first.
    fn all(home: &Home) -> Result<Vec<Segment>> {
        let parse = |name: &String| name.strip_suffix(".jsonl")?.parse().ok().map(Segment);
        let mut all: Vec<_> = file_names(home)?.iter().filter_map(parse).collect();
        all.sort_by_key(|segment| segment.0);
        Ok(all)
    }

    /// Lists the segments that have not expired, oldest first.
    pub fn current(home: &Home) -> Result<Vec<Segment>> {
        Ok(Self::all(home)?.into_iter().filter(|segment| !segment.has_expired()).collect())
    }

    fn name(&self) -> String {
        format!("{}.jsonl", self.0)
    }

    fn age_in_days(&self) -> i64 {
        Timestamp::now().as_millisecond().saturating_sub(self.0) / DAY_MILLIS
    }

    fn has_expired(&self) -> bool {
        self.age_in_days() >= KEPT_DAYS
    }

    /// Returns the entries, oldest first, or `None` if the file is damaged.
    pub fn entries(&self, home: &Home) -> Result<Option<Vec<Entry>>> {
        match home.read_in(HomeFile::AccessLog, self.name()) {
            Ok(bytes) => Ok(parse(&bytes.unwrap_or_default())),
            Err(error) if is_damage(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn write(&self, home: &Home, lines: &[u8]) -> Result<()> {
        Ok(home.replace_in(HomeFile::AccessLog, &self.name(), lines)?)
    }
}

/// Whether an encrypted file failed its check.
fn is_damage(error: &chronicle_capture::Error) -> bool {
    matches!(error, chronicle_capture::Error::File { cause, .. } if cause.kind() == ErrorKind::InvalidData)
}

fn parse(lines: &[u8]) -> Option<Vec<Entry>> {
    serde_json::Deserializer::from_slice(lines).into_iter().map(Result::ok).collect()
}

fn add_line(lines: &mut Vec<u8>, entry: &Entry) -> Result<()> {
    serde_json::to_writer(&mut *lines, entry)?;
    lines.push(b'\n');
    Ok(())
}

fn file_names(home: &Home) -> Result<Vec<String>> {
    let folder = home.path(HomeFile::AccessLog);
    let names = fs::read_dir(&folder).and_then(|files| {
        files.map(|file| Ok(file?.file_name().to_string_lossy().into_owned())).collect()
    });
    match names {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        names => names.with_context(|| format!("cannot list {}", folder.display())),
    }
}

fn delete(home: &Home, name: &str) -> Result<()> {
    let path = home.path(HomeFile::AccessLog).join(name);
    let _pause = home.pause_conversion()?;
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        deleted => deleted.with_context(|| format!("cannot delete {}", path.display())),
    }
}

/// Takes the lock that every change of the log needs. Closing the file releases it.
pub(super) fn lock(home: &Home) -> Result<File> {
    let file = home.open(HomeFile::AccessLock)?;
    anyhow::ensure!(
        try_for(LOCK_TIMEOUT, || file.try_lock().is_ok()),
        "another Chronicle process holds the access log, and may have been stopped with Ctrl-Z"
    );
    Ok(file)
}

/// Repeats `attempt` until it returns true or the time is up.
pub(super) fn try_for(time: Duration, attempt: impl Fn() -> bool) -> bool {
    let began = std::time::Instant::now();
    while !attempt() {
        if began.elapsed() > time {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// Adds entries to the log in one write. The caller must hold the [`lock`].
pub(super) fn append(home: &Home, entries: &[Entry]) -> Result<()> {
    let newest = Segment::all(home)?.pop();
    let next = newest.as_ref().map_or(0, |newest| newest.0.saturating_add(1));
    let with_room = newest.filter(|newest| newest.age_in_days() == 0).and_then(|newest| {
        let lines = home.read_in(HomeFile::AccessLog, newest.name()).ok()??;
        (lines.len() < SEGMENT_BYTES && parse(&lines).is_some()).then_some((newest, lines))
    });
    let is_new = with_room.is_none();
    let (segment, mut lines) = with_room
        .unwrap_or_else(|| (Segment(Timestamp::now().as_millisecond().max(next)), Vec::new()));
    entries.iter().try_for_each(|entry| add_line(&mut lines, entry))?;
    segment.write(home, &lines)?;
    if is_new && let Err(error) = prune(home) {
        tracing::warn!("old entries of the access log stay: {error:#}");
    }
    Ok(())
}

/// Applies the limits of age and size, if any segment has expired.
pub(super) fn expire(home: &Home) -> Result<()> {
    if Segment::all(home)?.first().is_some_and(Segment::has_expired) {
        let _lock = lock(home)?;
        prune(home)?;
    }
    Ok(())
}

/// Deletes the segments beyond the limits of age and size, and what a killed write left behind. The
/// caller must hold the [`lock`].
fn prune(home: &Home) -> Result<()> {
    let (folder, mut bytes) = (home.path(HomeFile::AccessLog), 0);
    for segment in Segment::all(home)?.iter().rev() {
        bytes += fs::metadata(folder.join(segment.name()))?.len();
        if bytes > KEPT_BYTES || segment.has_expired() {
            delete(home, &segment.name())?;
        }
    }
    let names = file_names(home)?;
    names.iter().filter(|name| name.starts_with(".tmp")).try_for_each(|name| delete(home, name))
}

pub(super) fn count_entries(home: &Home, counts: impl Fn(&Entry) -> bool) -> Result<usize> {
    let count = |segment: &Segment| {
        Ok(segment.entries(home)?.iter().flatten().filter(|entry| counts(entry)).count())
    };
    Segment::current(home)?.iter().map(count).sum()
}

/// Removes the entries that `goes` selects, and returns their number. It also notes the time, for
/// the entries that servers have yet to write.
pub(super) fn remove_entries(home: &Home, goes: impl Fn(&Entry) -> bool) -> Result<usize> {
    let (_lock, mut removed) = (lock(home)?, 0);
    prune(home)?;
    for segment in Segment::all(home)? {
        // A damaged file could hold anything.
        let entries = segment.entries(home)?.unwrap_or_default();
        let (gone, kept): (Vec<_>, Vec<_>) = entries.into_iter().partition(&goes);
        removed += gone.len();
        if gone.is_empty() && !kept.is_empty() {
            continue;
        }
        let mut lines = Vec::new();
        kept.iter().try_for_each(|entry| add_line(&mut lines, entry))?;
        if kept.is_empty() { delete(home, &segment.name()) } else { segment.write(home, &lines) }?;
    }
    home.replace(HomeFile::LastForget, Timestamp::now().to_string().as_bytes())?;
    Ok(removed)
}

/// Returns the time that [`remove_entries`] last noted.
pub(super) fn last_forget(home: &Home) -> Result<Option<Timestamp>> {
    let bytes = home.read(HomeFile::LastForget)?;
    Ok(bytes.and_then(|bytes| str::from_utf8(&bytes).ok()?.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::caller::{Client, Door};

    fn entry(asked: String) -> Entry {
        Entry::new(&Client::new(Door::Stdio, "test", None), "search", Some(asked))
    }

    #[test]
    fn the_log_keeps_its_newest_entries_within_its_size_and_age() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let old = Segment(Timestamp::now().as_millisecond() - KEPT_DAYS * DAY_MILLIS);
        old.write(&home, b"").unwrap();
        assert!(Segment::current(&home).unwrap().is_empty());
        expire(&home).unwrap();
        assert!(file_names(&home).unwrap().is_empty());

        for batch in 0..20 {
            append(&home, &[entry(format!("{batch} {}", "x".repeat(1 << 20)))]).unwrap();
        }
        let number = |segment: &Segment| {
            let asked = segment.entries(&home).unwrap().unwrap().remove(0).asked.unwrap();
            asked.split(' ').next().unwrap().parse().unwrap()
        };
        let kept: Vec<u32> = Segment::all(&home).unwrap().iter().map(number).collect();
        assert_eq!(kept, Vec::from_iter(5..20));
    }

    #[test]
    fn a_damaged_segment_takes_no_entries_and_goes_with_the_next_forget() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        Segment(Timestamp::now().as_millisecond()).write(&home, b"{\"asked\": \"cut sho").unwrap();
        home.replace_in(HomeFile::AccessLog, ".tmpAbc123", b"left by a killed write").unwrap();
        append(&home, &[entry("one".into())]).unwrap();
        append(&home, &[entry("two".into())]).unwrap();
        assert_eq!(remove_entries(&home, |_| false).unwrap(), 0);
        assert_eq!(file_names(&home).unwrap().len(), 1);
        assert_eq!(count_entries(&home, |_| true).unwrap(), 2);
    }
}
