//! Applies today's masks and exclusions to the stored history, and to the stored queries, the
//! REPL's history, the saved contexts, the pipes and the access log.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result};
use chronicle_capture::history::{Forgotten, Redaction};
use chronicle_capture::home::Filter;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::maintenance;
use chronicle_capture::privacy::Review;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::forgetting::filters;
use super::{Core, access, contexts, counted, pipes, repl_history};

/// A summary names at most this many apps.
const APPS_SHOWN: usize = 8;

#[derive(Deserialize, JsonSchema)]
pub struct RedactArgs {
    /// Change the history for good, with no preview.
    #[serde(default)]
    pub yes: bool,
}

/// Lists what was changed or, in a preview, what would be changed. It holds no secret.
#[derive(Serialize, JsonSchema)]
pub struct RedactResult {
    /// This is false for a preview.
    applied: bool,
    /// Counts the evidence that is deleted, because its window is excluded.
    excluded: EvidenceCounts,
    /// Counts the evidence that has a secret masked, and the screenshots that it loses.
    masked: EvidenceCounts,
    /// Counts the session labels and properties that are masked, and the names and patches that go.
    annotations: usize,
    /// Counts the saved contexts that are masked.
    contexts: usize,
    /// Counts the lines of the REPL's history that are masked.
    repl_lines: usize,
    /// Counts the entries of the access log that are deleted.
    access_entries: usize,
    /// Names the user's stored queries that are deleted, because they quote a secret of the history.
    queries: Vec<String>,
    #[serde(flatten)]
    pipes: pipes::PipeTraces,
    /// This is false if the setting `redaction` is off, so that only your own patterns are masked.
    built_in_masks: bool,
}

#[derive(Serialize, JsonSchema)]
struct EvidenceCounts {
    frames: usize,
    screenshots: usize,
    events: usize,
    utterances: usize,
    memories: usize,
    /// Gives the number of frames for each app.
    apps: BTreeMap<String, usize>,
}

impl Core {
    /// Finds out what today's rules make of the history. It reads all of it.
    pub fn review(&self) -> Result<Review> {
        Ok(self.history.review(&self.rules()?)?)
    }

    /// Applies a review for good. If `apply` is false, it only reports what would change.
    pub fn redact(&self, review: &Review, apply: bool) -> Result<RedactResult> {
        let preview = self.history.preview_redaction(review)?;
        let mut result = RedactResult::new(&preview, review, Settings::load(&self.home)?.redaction);
        // The store comes last. Once it is masked, a second attempt could no longer tell which
        // texts were its secrets.
        result.queries =
            self.forget_queries(&|source| review.mask_known(source).is_some(), apply)?;
        self.redact_files(review, &preview, apply, &mut result)?;
        if apply {
            let done = maintenance::redact(&self.home, &self.history, review)?;
            (result.excluded, result.masked) = (
                EvidenceCounts::of(&done.excluded, review),
                EvidenceCounts::of(&done.masked, review),
            );
            // A pipe may have run meanwhile.
            self.redact_files(review, &done, true, &mut result)
                .context("the history is masked, but some of the files beside it are not")?;
        } else if result.is_empty() {
            maintenance::erase_leftovers(&self.home, &self.history, true)?;
        }
        let pipes::PipeTraces { pipes, outputs_elsewhere, .. } = &mut result.pipes;
        for name in result.queries.iter_mut().chain(pipes).chain(outputs_elsewhere) {
            *name = shown(review, name);
        }
        Ok(RedactResult { applied: apply, ..result })
    }

    fn redact_files(
        &self,
        review: &Review,
        Redaction { excluded, masked }: &Redaction,
        apply: bool,
        result: &mut RedactResult,
    ) -> Result<()> {
        let mut changed = excluded.clone();
        changed.first = excluded.first.into_iter().chain(masked.first).min();
        changed.last = excluded.last.max(masked.last);
        for filter in filters() {
            match filter {
                Filter::AccessLog => {
                    result.access_entries += access::redact(&self.home, review, excluded, apply)?;
                }
                Filter::Contexts => result.contexts += contexts::redact(&self.home, review, apply)?,
                Filter::Pipes => {
                    result.pipes.merge(pipes::redact(&self.home, review, &changed, apply)?)
                }
                Filter::ReplLines => {
                    let mut mask = |entries: &mut Vec<String>| {
                        for entry in entries {
                            if let Some(masked) = review.mask(entry) {
                                (*entry, result.repl_lines) = (masked, result.repl_lines + 1);
                            }
                        }
                    };
                    match apply {
                        true => repl_history::change(&self.home, mask)?,
                        false => mask(&mut repl_history::entries(&self.home)?),
                    }
                }
            }
        }
        Ok(())
    }
}

fn shown(review: &Review, name: &str) -> String {
    review.mask(name).unwrap_or_else(|| name.into())
}

impl EvidenceCounts {
    fn of(found: &Forgotten, review: &Review) -> Self {
        let Forgotten { frames, screenshots, events, utterances, memories, .. } = *found;
        let mut apps = BTreeMap::new();
        for (app, frames) in &found.apps {
            *apps.entry(shown(review, app)).or_default() += frames;
        }
        Self { frames, screenshots, events, utterances, memories, apps }
    }

    fn counts(&self) -> [(usize, &'static str); 4] {
        [
            (self.frames, "frame"),
            (self.events, "event"),
            (self.utterances, "utterance"),
            (self.memories, "remembered note"),
        ]
    }

    fn write_apps(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut apps: Vec<_> = self.apps.iter().collect();
        apps.sort_by_key(|(_, frames)| std::cmp::Reverse(**frames));
        for (app, frames) in apps.iter().take(APPS_SHOWN) {
            writeln!(f, "- {}: {}", quoting::code(app, 80), counted(**frames, "frame"))?;
        }
        match apps.len().saturating_sub(APPS_SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "- and {}", counted(more, "other app")),
        }
    }
}

fn listed(counts: impl IntoIterator<Item = (usize, &'static str)>) -> Vec<String> {
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, noun)| counted(count, noun)).collect()
}

impl RedactResult {
    fn new(
        Redaction { excluded, masked }: &Redaction,
        review: &Review,
        built_in_masks: bool,
    ) -> Self {
        RedactResult {
            applied: false,
            excluded: EvidenceCounts::of(excluded, review),
            masked: EvidenceCounts::of(masked, review),
            annotations: masked.annotations,
            contexts: 0,
            repl_lines: 0,
            access_entries: 0,
            queries: Vec::new(),
            pipes: pipes::PipeTraces::default(),
            built_in_masks,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts().iter().all(Vec::is_empty)
    }

    /// Lists what is excluded, what is masked, and what is deleted because it may show either.
    fn parts(&self) -> [Vec<String>; 3] {
        let others = [
            (self.annotations, "annotation"),
            (self.contexts, "saved context"),
            (self.repl_lines, "REPL line"),
        ];
        let screenshots = self.excluded.screenshots + self.masked.screenshots;
        let mut showing = listed([
            (screenshots, "screenshot"),
            (self.pipes.outputs, "pipe output"),
            (self.access_entries, "logged call"),
        ]);
        for (noun, names) in [("stored query", &self.queries), ("pipe", &self.pipes.pipes)] {
            showing
                .extend(names.iter().map(|name| format!("the {noun} {}", quoting::code(name, 80))));
        }
        [
            listed(self.excluded.counts()),
            listed(self.masked.counts().into_iter().chain(others)),
            showing,
        ]
    }
}

impl Display for RedactResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (delete, mask) = match self.applied {
            true => ("Deleted", "Masked"),
            false => ("This would delete", "This would mask"),
        };
        let [excluded, masked, showing] = self.parts().map(|parts| parts.join(", "));
        if self.is_empty() {
            writeln!(f, "Nothing that is stored is excluded or holds a secret.")?;
        }
        if !excluded.is_empty() {
            writeln!(f, "{delete} {excluded} of excluded windows.")?;
            self.excluded.write_apps(f)?;
        }
        if !masked.is_empty() {
            writeln!(f, "{mask} secrets in {masked}.")?;
            self.masked.write_apps(f)?;
        }
        if !showing.is_empty() {
            writeln!(f, "{delete} what may show them: {showing}.")?;
        }
        for path in &self.pipes.outputs_elsewhere {
            writeln!(
                f,
                "A pipe wrote {}, which may quote them and stays.",
                quoting::code(path, 300)
            )?;
        }
        if !self.built_in_masks {
            writeln!(f, "`redaction` is off, so only your own patterns count as secrets.")?;
        }
        Ok(())
    }
}
