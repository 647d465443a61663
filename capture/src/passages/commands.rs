//! Finds the commands that were run between two frames of a terminal, and how each of them ended.

use std::sync::LazyLock;

use regex::Regex;

use super::pieces::{Piece, Role, hash};
use crate::extract::prompt::{Prompt, prompt};
use crate::extract::text::head;

/// A document remembers this many commands, so that scrolling back to them does not count as
/// running them again.
const MAX_KNOWN_COMMANDS: usize = 400;
const ERROR_LINES: usize = 4;
const LAST_LINES: usize = 2;
/// This many lines above the first error are kept, because they often give its reason.
const LEADING_LINES: usize = 2;
const MAX_LINE_BYTES: usize = 240;

/// This replaces a command whose output pushed it out of the window before any frame showed it.
const UNSEEN: &str = "(not seen)";

/// These programs print text from elsewhere, so an error in their output does not mean that they
/// failed.
const VIEWERS: [&str; 17] = [
    "cat",
    "less",
    "more",
    "head",
    "tail",
    "grep",
    "rg",
    "sed",
    "man",
    "ls",
    "diff",
    "journalctl",
    "history",
    "git diff",
    "git log",
    "git show",
    "git grep",
];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i:(?:^|[\s:\]])(?:error|fatal|fehler|错误)(?:\[\w+\]| [A-Z]*[0-9]+)? ?[:：])",
        r"|^\s*(?:--- )?(?:FAIL|FAILED|FATAL|ERROR|not ok)\b|^E {2,}|^Traceback|\b\w*(?:Error|Exception): |BUILD FAIL",
        r"|\b[1-9][0-9]* (?:failed|failing|failures?|errors?)\b|panicked at|npm ERR!|\*\*\* .*(?:Error|Stop)|\[(?:remote )?rejected\]",
        r"|command not found|No such file or directory|Permission denied|Segmentation fault|undefined reference",
        r"|Connection refused|Could not resolve|Assertion .*failed|\bexit(?:ed with)? (?:code|status) [1-9]|^CONFLICT",
        r"|^E: |^(?:Killed|Terminated|Aborted)\b|(?:Connection|Operation) timed out|No route to host|No space left",
    ))
});

static SUCCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b[0-9]+ (?:passed|passing)\b|^OK\b|test result: ok|BUILD SUCCESS"));

/// Returns whether this terminal uses a bare `#` as its prompt. In other terminals, `#` begins a
/// comment.
pub(super) fn has_bare_root_prompt(lines: &[&str]) -> bool {
    lines.last().is_some_and(|last| last.starts_with('#') && !last.starts_with("##"))
        && lines.iter().all(|line| prompt(line).is_none())
        && (lines.last() == Some(&"#")
            || lines.first().is_some_and(|first| first.starts_with("# ")))
}

fn read(piece: Piece<'_>) -> Prompt<'_> {
    prompt(piece.text)
        .unwrap_or(Prompt { directory: None, command: piece.text.trim_start_matches('#').trim() })
}

/// Removes empty prompts. It also removes a final prompt without output, because its command may be
/// half typed.
pub(super) fn drop_open_prompts(pieces: &mut Vec<Piece>) {
    pieces.pop_if(|last| last.role == Role::Prompt);
    pieces.retain(|piece| piece.role != Role::Prompt || !read(*piece).command.is_empty());
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    /// The output reports success, as that of a test run does.
    Passed,
    /// The prompt came back, and the output contains no known error message.
    Ended,
    Interrupted,
    Unknown,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        ["failed", "passed", "ended", "interrupted", "unknown"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommandRun {
    /// The command line, or `None` if it has scrolled out of view.
    pub command: Option<String>,
    pub directory: Option<String>,
    /// The error lines and the last lines of the output.
    pub output: String,
    pub outcome: Outcome,
    /// Whether this continues a run that was unfinished in the previous frame.
    pub resumed: bool,
}

/// Returns a command line without its options, pipes and redirections. Runs with the same result
/// count as runs of one job.
pub fn job(command: &str) -> String {
    let words = command
        .split_whitespace()
        .take_while(|word| !word.starts_with(['|', '>']) && !word.starts_with("2>"));
    words.filter(|word| !word.starts_with('-') && *word != "sudo").collect::<Vec<_>>().join(" ")
}

/// A prompt, if it is visible, and the lines up to the next prompt.
struct Block<'p> {
    prompt: Option<Prompt<'p>>,
    output: &'p [Piece<'p>],
    finished: bool,
}

impl<'p> Block<'p> {
    fn all(pieces: &'p [Piece<'p>]) -> Vec<Block<'p>> {
        let chunks: Vec<&[Piece]> = pieces.chunk_by(|_, next| next.role != Role::Prompt).collect();
        let block = |(number, chunk): (usize, &&'p [Piece<'p>])| {
            let prompt = (chunk[0].role == Role::Prompt).then(|| read(chunk[0]));
            Block {
                output: &chunk[usize::from(prompt.is_some())..],
                prompt,
                finished: number + 1 < chunks.len(),
            }
        };
        chunks.iter().enumerate().map(block).filter(|block| block.command() != Some("")).collect()
    }

    fn command(&self) -> Option<&'p str> {
        self.prompt.as_ref().map(|prompt| prompt.command)
    }

    fn is_half_typed(&self) -> bool {
        !self.finished && self.output.is_empty()
            || self.command().is_some_and(|command| command.ends_with("^C"))
    }

    fn hash(&self) -> u32 {
        self.output
            .iter()
            .fold(hash(self.command().unwrap_or("")), |all, piece| all.rotate_left(5) ^ piece.hash)
    }

    /// Returns whether `later` is the same block in a later frame. It may have been misread, have
    /// grown, or have lost its top to scrolling.
    fn became(&self, later: &Block) -> bool {
        let same_command = match (self.command(), later.command()) {
            (Some(a), Some(b)) => {
                (!self.finished && b.starts_with(a))
                    || a == b
                    || strsim::normalized_levenshtein(a, b) > 0.85
            }
            (_, later) => later.is_none(),
        };
        let kept = later
            .output
            .iter()
            .filter(|piece| self.output.iter().rev().take(200).any(|own| own.hash == piece.hash))
            .count();
        let least = if later.prompt.is_some() && self.finished {
            self.output.len().max(later.output.len())
        } else {
            self.output.len().min(later.output.len())
        };
        // The outcome of a finished run cannot change, so a different outcome means a different
        // run.
        let same_end = !self.finished
            || later.prompt.is_none()
            || self.run(false).outcome == later.run(false).outcome;
        same_command && 2 * kept + usize::from(later.prompt.is_some()) >= least.min(200) && same_end
    }

    fn run(&self, resumed: bool) -> CommandRun {
        let command = self.command().unwrap_or("");
        let viewer = VIEWERS.iter().find(|it| {
            command.strip_prefix(**it).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        });
        let lines: Vec<&str> = self
            .output
            .iter()
            .map(|piece| piece.text.trim())
            .filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with("hint: "))
            .collect();
        let is_own = |line: &str| {
            viewer.is_none_or(|viewer| {
                line.starts_with("fatal:")
                    || line.strip_prefix(viewer).is_some_and(|rest| rest.starts_with(':'))
            })
        };
        let mut kept: Vec<usize> = (0..lines.len())
            .filter(|at| is_own(lines[*at]) && ERROR.is_match(lines[*at]))
            .take(ERROR_LINES)
            .collect();
        let outcome = match () {
            () if !kept.is_empty() => Outcome::Failed,
            () if lines.last().is_some_and(|line| line.contains("^C")) => Outcome::Interrupted,
            () if viewer.is_none() && lines.iter().any(|line| SUCCESS.is_match(line)) => {
                Outcome::Passed
            }
            () if self.finished => Outcome::Ended,
            () => Outcome::Unknown,
        };
        let first = kept.first().copied().unwrap_or(0);
        kept.extend(first.saturating_sub(LEADING_LINES)..first);
        kept.extend(lines.len().saturating_sub(LAST_LINES)..lines.len());
        kept.sort_unstable();
        kept.dedup();
        CommandRun {
            command: self.command().map(String::from),
            directory: self.prompt.as_ref().and_then(|prompt| prompt.directory).map(String::from),
            output: kept
                .into_iter()
                .map(|at| head(lines[at], MAX_LINE_BYTES))
                .collect::<Vec<_>>()
                .join("\n"),
            outcome,
            resumed,
        }
    }
}

/// Returns the runs that `new` shows and `old` did not. `known` holds the hashes of the document's
/// earlier runs, and is updated.
pub(super) fn runs(
    old: &[Piece],
    new: &[Piece],
    ocr: bool,
    known: &mut Vec<u32>,
) -> Vec<CommandRun> {
    if old.iter().map(|piece| piece.hash).eq(new.iter().map(|piece| piece.hash)) {
        return Vec::new();
    }
    let last_prompt =
        |pieces| <[Piece]>::last(pieces).filter(|last| last.role == Role::Prompt).copied();
    let (was_waiting, waiting) = (last_prompt(old).is_some(), last_prompt(new).map(read));
    let (mut old, mut new) = (Block::all(old), Block::all(new));
    // OCR reads the cursor as letters, so the text after the last prompt cannot be trusted.
    let typed = old.pop_if(|last| last.is_half_typed() && !last.finished);
    let typed = typed.and_then(|last| last.prompt).filter(|_| !ocr);
    new.pop_if(|last| last.is_half_typed() && !last.finished);
    // A terminal only appends, so the end of the old frame overlaps the start of the new one.
    let overlaps =
        |count: &usize| old[old.len() - count..].iter().zip(&new).all(|(old, new)| old.became(new));
    let overlap = (1..=old.len().min(new.len())).rev().find(overlaps).unwrap_or(0);
    let running = old.last().is_some_and(|last| !last.finished);
    let in_context: Vec<u32> =
        new.windows(2).map(|pair| pair[0].hash().rotate_left(1) ^ pair[1].hash()).collect();

    let mut runs = Vec::new();
    for (at, block) in new.iter().enumerate().filter(|(_, block)| !block.is_half_typed()) {
        let seen_before = overlap == 0
            && in_context.get(at.saturating_sub(1)).is_some_and(|hash| known.contains(hash));
        let prompt_scrolled_off = overlap == 0 && block.prompt.is_none();
        if running && (at + 1 == overlap || prompt_scrolled_off) {
            runs.push(block.run(true));
        } else if let Some(typed) = typed.as_ref().filter(|_| prompt_scrolled_off && block.finished)
        {
            // The output has pushed its command out of view, but the previous frame showed it being
            // typed.
            let prompt = Some(Prompt { directory: typed.directory, command: typed.command });
            runs.push(Block { prompt, ..*block }.run(false));
        } else if prompt_scrolled_off && was_waiting && block.finished && !seen_before {
            // No frame showed the command. The run is recorded only if its output reports failure
            // or success.
            let directory = waiting.as_ref().and_then(|prompt| prompt.directory);
            let run =
                Block { prompt: Some(Prompt { directory, command: UNSEEN }), ..*block }.run(false);
            let reports = run.outcome == Outcome::Failed
                || block.output.iter().any(|piece| SUCCESS.is_match(piece.text));
            runs.extend(reports.then_some(run));
        } else if at >= overlap && !seen_before && block.prompt.is_some() {
            runs.push(block.run(false));
        }
    }
    let fresh: Vec<u32> = in_context.into_iter().filter(|hash| !known.contains(hash)).collect();
    known.extend(fresh);
    known.drain(..known.len().saturating_sub(MAX_KNOWN_COMMANDS));
    runs
}
