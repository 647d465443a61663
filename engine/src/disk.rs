//! The store's file as redb reads it, with reading ahead.
//!
//! redb asks for one page at a time, in no order that the system can foresee, so on a cold cache
//! each page would wait for the disk. Keys that are written together lie together, so a read that
//! had to wait has the system fetch what lies around it.

use std::fs::File;
use std::ops::Bound;
use std::path::Path;
use std::time::{Duration, Instant};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

/// Longer than copying a page from memory takes, and shorter than any disk does.
const WAITED: Duration = Duration::from_micros(25);

type Outcome<T = ()> = Result<T, BackendError>;

#[derive(Debug)]
pub(crate) struct Disk {
    backend: FileBackend,
    file: File,
}

impl Disk {
    pub fn open(path: &Path, writable: bool) -> std::io::Result<Self> {
        let file = File::options().read(true).write(writable).open(path)?;
        Ok(Self { backend: FileBackend::new(file.try_clone()?), file })
    }
}

#[cfg(target_os = "linux")]
fn fetch_around(file: &File, offset: u64) {
    const AROUND: u64 = 512 << 10;
    let (start, length) = (offset - offset % AROUND, std::num::NonZero::new(AROUND));
    // It is only advice.
    let _ = rustix::fs::fadvise(file, start, length, rustix::fs::Advice::WillNeed);
}

#[cfg(not(target_os = "linux"))]
fn fetch_around(_: &File, _: u64) {}

impl StorageBackend for Disk {
    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome {
        let started = Instant::now();
        self.backend.read(offset, out)?;
        if started.elapsed() > WAITED {
            fetch_around(&self.file, offset);
        }
        Ok(())
    }

    fn len(&self) -> Outcome<u64> {
        self.backend.len()
    }

    fn set_len(&self, length: u64) -> Outcome {
        self.backend.set_len(length)
    }

    fn sync_data(&self) -> Outcome {
        self.backend.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome {
        self.backend.write(offset, data)
    }

    fn close(&self) -> Outcome {
        self.backend.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.backend.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.backend.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome {
        self.backend.lock_range(start, end)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome {
        self.backend.lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome {
        self.backend.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.backend.query_lock_range(start, end)
    }
}
