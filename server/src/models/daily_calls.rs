//! Counts the model calls that all processes have made today. The count is kept in a file outside
//! the store, so that forgetting does not reset it.

use std::fs;
use std::io::{self, Read, Seek, Write};

use chronicle_capture::home::{Home, HomeFile};

use super::{Error, Result};

fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

/// The file holds a local date and that day's count.
fn count(text: &[u8], day: &str) -> u64 {
    let count = str::from_utf8(text).ok().and_then(|text| text.strip_prefix(day));
    count.and_then(|count| count.trim().parse().ok()).unwrap_or(0)
}

pub fn calls_today(home: &Home) -> u64 {
    count(&fs::read(home.path(HomeFile::ModelCalls)).unwrap_or_default(), &today())
}

/// Counts a call, or fails if that would exceed the cap. A cap of 0 means no limit.
pub fn spend(home: &Home, cap: u64) -> Result<()> {
    let mut file = home.lock(HomeFile::ModelCalls)?;
    let mut spend = || -> io::Result<bool> {
        let (mut text, day) = (Vec::new(), today());
        file.read_to_end(&mut text)?;
        let made = count(&text, &day);
        if cap > 0 && made >= cap {
            return Ok(false);
        }
        let line = format!("{day} {}\n", made.saturating_add(1));
        file.rewind()?;
        file.write_all(line.as_bytes())?;
        file.set_len(line.len() as u64).map(|()| true)
    };
    match spend() {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::DailyCap(cap)),
        Err(error) => {
            let path = home.path(HomeFile::ModelCalls);
            Err(Error::Setup(format!("cannot write {}: {error}", path.display())))
        }
    }
}
