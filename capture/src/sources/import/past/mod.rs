//! Imports what browsers and shells remember. Each visit or command becomes a frame whose duration
//! is an estimate, because these histories say only when something began.
//!
//! `places` finds the histories on this machine. `browsers`, `exports` and `shells` read them into
//! `entries`, and `snapshot` opens a database that a browser has locked. A [`Past`] holds the
//! masked frames of one history, which can be previewed or stored.
//!
//! May use: `json`, `jsonl`, `sqlite`.

mod browsers;
mod entries;
mod exports;
mod places;
mod shells;
mod snapshot;

use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Format, Report};
use crate::history::{Fate, History};
use crate::privacy::{Redacted, Rules};
pub(super) use browsers::is_browser_database;
pub use places::{Source, SourceKind, find};
pub(super) use shells::{how_to_add_times, shell_of};

/// This many frames are stored in one transaction, so that a running recorder can write between
/// them.
const FRAMES_PER_BATCH: usize = 4000;

/// The masked frames of one history, in time order.
#[derive(Default)]
pub struct Past {
    frames: Vec<Redacted>,
    report: Report,
}

/// Counts what an import adds of one history, and what it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "PastTally")]
pub struct Tally {
    /// The number of visits or commands that are added.
    pub new: usize,
    /// The time of the earliest of them.
    #[schemars(with = "Option<String>")]
    pub first: Option<Timestamp>,
    /// The time of the latest of them.
    #[schemars(with = "Option<String>")]
    pub last: Option<Timestamp>,
    /// The number that were imported before.
    pub duplicates: usize,
    /// The number from times at which the screen was recorded.
    pub recorded: usize,
    /// The number from times that the user has forgotten.
    pub forgotten: usize,
    /// The number from times at which capture was paused.
    pub paused: usize,
    /// The number that the privacy rules exclude.
    pub excluded: usize,
    /// The number of redirects, reloads, pages of the browser itself and entries without a time.
    pub skipped: usize,
    /// The number that could not be read.
    pub rejected: usize,
    /// Remarks for the user.
    pub notes: Vec<String>,
}

impl Tally {
    fn count(&mut self, frame: &Redacted, fate: Fate) {
        *match fate {
            Fate::New => &mut self.new,
            Fate::Duplicate => &mut self.duplicates,
            Fate::Recorded => &mut self.recorded,
            Fate::Forgotten => &mut self.forgotten,
            Fate::Paused => &mut self.paused,
        } += 1;
        if fate == Fate::New {
            (self.first, self.last) = (self.first.or(Some(frame.ts())), Some(frame.ts()));
        }
    }
}

impl Past {
    pub(super) fn read(
        format: Format,
        content: impl Read,
        path: Option<&Path>,
        rules: &Rules,
    ) -> Result<Past, Error> {
        let entries = match (format, path) {
            (Format::Browser, Some(path)) => browsers::read(path),
            (Format::Takeout, _) => exports::read(content),
            (Format::Zsh | Format::Bash | Format::Fish, _) => shells::read(format, content),
            _ => Err(Error::Format("this is not the history of a browser or a shell")),
        };
        Ok(entries?.into_past(rules, Timestamp::now()))
    }

    fn tally(&self) -> Tally {
        let Report { excluded, rejected, skipped, notes, .. } = self.report.clone();
        Tally { excluded, rejected, skipped: skipped.values().sum(), notes, ..Tally::default() }
    }

    /// Counts what storing these frames would add.
    pub fn preview(&self, history: &History) -> Result<Tally, Error> {
        let (mut tally, pauses) = (self.tally(), history.pauses()?);
        for frames in self.frames.chunks(FRAMES_PER_BATCH) {
            let fates = history.preview_estimates(&Vec::from_iter(frames), &pauses)?;
            frames.iter().zip(fates).for_each(|(frame, fate)| tally.count(frame, fate));
        }
        warn_of_forgetting(history, &mut tally).map(|()| tally)
    }

    /// Stores these frames as the import of one file, and calls `progress` after each transaction.
    pub(super) fn import(
        self,
        history: &History,
        with_forgotten: bool,
        mut progress: impl FnMut(&Report),
    ) -> Result<Report, Error> {
        let report = |tallies: &[Tally]| {
            let Tally { new, duplicates, recorded, forgotten, paused, notes, .. } =
                tallies[0].clone();
            let mut report = Report { frames: new, duplicates, notes, ..self.report.clone() };
            report.skip("from times that were recorded", recorded);
            report.skip("from times that you forgot (--with-forgotten imports them)", forgotten);
            report.skip("from times when capture was paused", paused);
            report
        };
        let pasts = std::slice::from_ref(&self);
        let tallies = store(history, pasts, with_forgotten, |so_far, _| progress(&report(so_far)))?;
        Ok(report(&tallies))
    }
}

/// Stores several histories, and returns a tally for each. After each transaction, `progress`
/// receives the tallies so far and the fraction that is done.
///
/// The frames of all histories are stored in time order, because shortening a stored frame costs
/// more than storing a shorter one.
pub fn store(
    history: &History,
    pasts: &[Past],
    with_forgotten: bool,
    mut progress: impl FnMut(&[Tally], f64),
) -> Result<Vec<Tally>, Error> {
    let mut tallies: Vec<Tally> = pasts.iter().map(Past::tally).collect();
    let mut all: Vec<(usize, &Redacted)> = Vec::new();
    for (number, past) in pasts.iter().enumerate() {
        all.extend(past.frames.iter().map(|frame| (number, frame)));
    }
    all.sort_by_key(|(_, frame)| frame.ts());
    let pauses = history.pauses()?;
    history.store().with_background_indexing(|| {
        let mut done = 0;
        for batch in all.chunks(FRAMES_PER_BATCH) {
            let frames: Vec<&Redacted> = batch.iter().map(|(_, frame)| *frame).collect();
            let fates = history.append_estimates(&frames, &pauses, with_forgotten)?;
            for ((number, frame), fate) in batch.iter().zip(fates) {
                tallies[*number].count(frame, fate);
            }
            done += batch.len();
            progress(&tallies, done as f64 / all.len() as f64);
        }
        Ok::<_, Error>(())
    })?;
    tallies.iter_mut().try_for_each(|tally| warn_of_forgetting(history, tally))?;
    Ok(tallies)
}

fn warn_of_forgetting(history: &History, tally: &mut Tally) -> Result<(), Error> {
    if tally.new > 0 && history.has_forgotten()? {
        let note = "Chronicle keeps only the times of what you have forgotten, so this may include \
            the same page or command from another time.";
        tally.notes.push(note.into());
    }
    Ok(())
}
