//! Reads a SQLite database that another program has open and locked.
//!
//! SQLite itself would wait for the lock or create files beside the database, and a copy on disk
//! would hold unmasked text. So the files are read as plain bytes, and brought to their last commit
//! in memory. <https://sqlite.org/fileformat2.html> describes them.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, MAIN_DB};

use crate::sources::import::{Error, open};

/// The most that one file may hold. A browser's history of many years has about a tenth of this.
const MAX_BYTES: u64 = 1 << 30;

/// The files are read again, this many times, if they changed meanwhile.
const ATTEMPTS: u32 = 20;

const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

/// Returns the database as of its last commit.
pub fn load(path: &Path) -> Result<Connection, Error> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let paths = ["", "-journal", "-wal"].map(|suffix| {
        let mut name = path.clone().into_os_string();
        name.push(suffix);
        PathBuf::from(name)
    });
    for _ in 0..ATTEMPTS {
        let before = stamps(&paths);
        let [pages, journal, log] = paths.each_ref().map(|path| read(path));
        let (mut pages, journal, log) = (pages?, journal?, log?);
        // A log may grow meanwhile, because its checksums show where the last whole commit ends.
        if stamps(&paths) == before {
            roll_back(&mut pages, &journal);
            apply_log(&mut pages, &log);
            return in_memory(pages);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Err(Error::Format("the browser keeps changing its history: try again in a moment"))
}

/// Returns what changes when the database or its journal is written.
fn stamps([database, journal, _]: &[PathBuf; 3]) -> [Option<(u64, Option<SystemTime>)>; 2] {
    [database, journal].map(|path| path.metadata().ok().map(|it| (it.len(), it.modified().ok())))
}

/// Reads a whole file. One that is missing is empty.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let file = match open(path) {
        Err(Error::Open(error)) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => file?,
    };
    let size = file.metadata().map_err(Error::Open)?.len();
    if size > MAX_BYTES {
        return Err(Error::Format("a browser's history may have at most 1 GiB"));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_BYTES).read_to_end(&mut bytes).map_err(Error::Open)?;
    Ok(bytes)
}

fn in_memory(mut pages: Vec<u8>) -> Result<Connection, Error> {
    // These two bytes say that there is a log, which a database in memory cannot have.
    pages.get_mut(18..20).into_iter().for_each(|versions| versions.fill(1));
    let mut database = Connection::open_in_memory()?;
    database.deserialize_read_exact(MAIN_DB, &pages[..], pages.len(), true)?;
    database.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF")?;
    Ok(database)
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Reads the size of a page or a sector, if it is a possible one.
fn size(bytes: &[u8], at: usize) -> Option<usize> {
    Some(word(bytes, at)? as usize).filter(|it| it.is_power_of_two() && (32..=65_536).contains(it))
}

/// Writes a page, whose number counts from 1. It does nothing beyond the end of the database.
fn put(pages: &mut [u8], number: u32, page: &[u8]) {
    let place = (number as usize).checked_sub(1);
    let place = place.and_then(|index| pages.chunks_exact_mut(page.len()).nth(index));
    place.into_iter().for_each(|place| place.copy_from_slice(page));
}

/// Undoes the unfinished transaction of a rollback journal. It stops at the first part that is not
/// valid, which is the very first if the last transaction has ended.
fn roll_back(pages: &mut Vec<u8>, journal: &[u8]) -> Option<()> {
    let (sector_size, page_size) = (size(journal, 20)?, size(journal, 24)?);
    let mut at = 0;
    while journal.get(at..)?.starts_with(&JOURNAL_MAGIC) {
        let (count, nonce) = (word(journal, at + 8)?, word(journal, at + 12)?);
        pages.truncate((word(journal, at + 16)? as usize).saturating_mul(page_size));
        at += sector_size;
        for _ in 0..count {
            let page = journal.get(at + 4..at + 4 + page_size)?;
            let samples = page.iter().rev().skip(199).step_by(200);
            let checksum = samples.fold(nonce, |sum, byte| sum.wrapping_add((*byte).into()));
            (word(journal, at + 4 + page_size)? == checksum).then_some(())?;
            put(pages, word(journal, at)?, page);
            at += page_size + 8;
        }
        at = at.next_multiple_of(sector_size);
    }
    Some(())
}

/// Applies the committed transactions of a write-ahead log.
fn apply_log(pages: &mut Vec<u8>, log: &[u8]) -> Option<()> {
    let (header, frames) = log.split_at_checked(32)?;
    let number = match word(header, 0)? {
        0x377f_0682 => u32::from_le_bytes,
        0x377f_0683 => u32::from_be_bytes,
        _ => return None,
    };
    let checksum = |sums: (u32, u32), bytes: &[u8]| {
        bytes.as_chunks::<4>().0.chunks_exact(2).fold(sums, |(first, second), pair| {
            let first = first.wrapping_add(number(pair[0])).wrapping_add(second);
            (first, second.wrapping_add(number(pair[1])).wrapping_add(first))
        })
    };
    let (page_size, mut sums) = (size(header, 8)?, checksum((0, 0), &header[..24]));
    let (most, mut pending) = (pages.len() + log.len(), Vec::new());
    for frame in frames.chunks_exact(24 + page_size) {
        sums = checksum(checksum(sums, &frame[..8]), &frame[24..]);
        // A log is reused from its start, so frames with another salt are left over from before.
        (frame[8..16] == header[16..24] && sums == (word(frame, 16)?, word(frame, 20)?))
            .then_some(())?;
        pending.push((word(frame, 0)?, &frame[24..]));
        // The last frame of a transaction gives the number of pages after it.
        if let count @ 1.. = word(frame, 4)? as usize {
            pages.resize(count.saturating_mul(page_size).min(most), 0);
            pending.drain(..).for_each(|(number, page)| put(pages, number, page));
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(database: &Connection) -> (i64, f64) {
        let check = database.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0));
        assert_eq!(check.unwrap(), "ok");
        let query = "SELECT count(*), total(n * length(padding)) FROM t";
        database.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?))).unwrap()
    }

    /// The writer's cache is tiny, so that an open transaction spills into the files.
    #[test]
    fn a_snapshot_holds_the_last_commit_whatever_the_writer_is_doing() {
        for (seed, mode) in (0..).zip(["wal", "truncate", "persist", "delete"].repeat(2)) {
            let (folder, mut random) =
                (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
            let path = folder.path().join("History");
            let writer = Connection::open(&path).unwrap();
            let setup = format!(
                "PRAGMA page_size = {}; PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = 4;
                PRAGMA journal_mode = {mode}; PRAGMA wal_autocheckpoint = 60;
                PRAGMA synchronous = {}; CREATE TABLE t (n, padding)",
                512 << random.u32(..8),
                seed / 4,
            );
            writer.execute_batch(&setup).unwrap();
            for _ in 0..8 {
                let committed = contents(&writer);
                writer.execute_batch("BEGIN; UPDATE t SET n = n + 1 WHERE n % 3 = 0").unwrap();
                for n in 0..random.u32(1..60) {
                    writer.execute("INSERT INTO t VALUES (?, zeroblob(3000))", [n]).unwrap();
                }
                assert_eq!(contents(&load(&path).unwrap()), committed, "{mode}, seed {seed}");
                writer
                    .execute_batch(if random.u8(..4) == 0 { "ROLLBACK" } else { "COMMIT" })
                    .unwrap();
                assert_eq!(
                    contents(&load(&path).unwrap()),
                    contents(&writer),
                    "{mode}, seed {seed}"
                );
            }
        }
    }
}
