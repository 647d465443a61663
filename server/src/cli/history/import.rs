//! `chronicle import FILE.jsonl`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chronicle_capture::home::Home;
use indicatif::ProgressBar;

use crate::core::counted;
use crate::terminal;

/// Imports each file, or stdin for `-`. Every good line is kept even if others are not.
pub fn import(files: &[PathBuf]) -> Result<()> {
    // A mistyped name should not leave an import half done.
    files.iter().try_for_each(|path| open(path).map(drop))?;
    let core = crate::cli::open(&Home::from_env()?)?;
    let mut rejected = 0;
    for path in files {
        let (name, spinner) = (path.display(), ProgressBar::new_spinner());
        let report =
            core.import(open(path)?, |so_far| spinner.set_message(counted(so_far.lines, "line")));
        spinner.finish_and_clear();
        let report = report.with_context(|| name.to_string())?;

        for problem in &report.problems {
            terminal::note(&format!("{name}: line {}: {}", problem.line, problem.message));
        }
        let added =
            [(report.frames, "frame"), (report.events, "event"), (report.utterances, "utterance")];
        let mut summary = added.map(|(count, noun)| counted(count, noun)).join(", ");
        for (count, why) in [
            (report.duplicates, "already there"),
            (report.excluded, "excluded as private"),
            (report.rejected, "rejected"),
        ] {
            summary.extend((count > 0).then(|| format!("; {count} {why}")));
        }
        terminal::print(&format!("{name}: imported {summary}"))?;
        rejected += report.rejected;
    }
    if rejected > 0 {
        let lines = counted(rejected, "line");
        bail!(
            "{lines} could not be read. The rest is imported; importing again adds only what is new"
        );
    }
    Ok(())
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        bail!("{} is a folder: name the files in it", path.display());
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot open {}", path.display()))?))
}
