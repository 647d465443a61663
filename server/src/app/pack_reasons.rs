//! Shows the user the pack that an agent gets, with the reasons for each line. The stored query
//! `explain_context` finds the reasons.

use anyhow::Result;
use chronicle_lang::time;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Core;
use super::arguments::constant;
use super::pack::{DEFAULT_BUDGET, MAX_TOOL_BUDGET, MIN_BUDGET, Pack};
use super::page::row_at;

#[derive(Deserialize, JsonSchema)]
pub struct ExplainArgs {
    /// The task, as an agent would give it.
    #[serde(default)]
    task: String,
    /// The most tokens to return.
    #[serde(default = "constant::<DEFAULT_BUDGET>")]
    #[schemars(range(min = MIN_BUDGET, max = MAX_TOOL_BUDGET))]
    budget: u32,
    /// Gives the pack of an agent that has this profile.
    profile: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ExplainedPack {
    #[serde(flatten)]
    pack: Pack,
    verdict: Verdict,
    /// Their texts, each followed by a line break, make up `markdown`.
    lines: Vec<PackLine>,
}

/// Says how the content of a pack was chosen.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Answered,
    Matched,
    Weak,
    Period,
    Latest,
    Unmatched,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct PackLine {
    text: String,
    /// Lists the frames that the line cites.
    frames: Vec<u64>,
    /// Names the section that the line is the heading of.
    section: Option<String>,
    /// Gives the evidence that the line quotes.
    evidence: Option<QuotedEvidence>,
    /// Gives the id of the document or entity that the line names.
    subject: Option<String>,
    /// Says why the line was chosen, strongest reason first.
    reasons: Vec<Reason>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct QuotedEvidence {
    r#type: EvidenceType,
    id: u64,
    quote: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EvidenceType {
    Frame,
    Event,
    Utterance,
    Memory,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Reason {
    signal: Signal,
    /// Lists the words that the signal found, if it looks for words.
    words: Vec<String>,
}

/// Names something that adds to the score of a line.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Signal {
    Words,
    Title,
    Sense,
    Meaning,
    InPeriod,
    Neighbour,
    Thread,
    SimilarTitle,
    Latest,
    Overview,
    OnScreen,
    StillOpen,
    RecentFailure,
    Note,
}

impl Core {
    pub fn explain_pack(&self, arguments: &ExplainArgs) -> Result<ExplainedPack> {
        let ExplainArgs { task, budget, profile } = arguments;
        let core = profile.as_deref().map_or_else(|| Ok(self.clone()), |it| self.as_profile(it))?;
        let parameters = [("task", task.as_str().into()), ("budget", (*budget).into())];
        // An agent's call has no time zone of its own.
        let rows = time::in_zone(TimeZone::system(), || core.call("explain_context", parameters))?;
        let all: Vec<_> = (0..rows.rows.len()).map(|index| row_at(&rows, index)).collect();
        let verdict = all.first().map(|row| row["verdict"].clone()).unwrap_or_default();
        Ok(ExplainedPack {
            pack: Pack::of(task, *budget, &rows),
            verdict: serde_json::from_value(verdict)?,
            lines: serde_json::from_value(all.into())?,
        })
    }
}
