//! Refines the graph with a model. In each round the model proposes patches, and the next prompt
//! tells it which were applied and which were rejected.
//!
//! May use: `arguments`, `page`.

mod prompt;
mod tools;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anyhow::Result;
use chronicle_capture::history::{self, PatchOutcome, PromptSources, Session};
use chronicle_capture::home::settings::Settings;
use chronicle_lang::{Options, quoting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::{SessionArgs, constant};
use super::{Core, counted};
use crate::models::{self, Keys, Model, Purpose, ToolCall};
use prompt::{Prompt, SYSTEM};

const DEFAULT_ROUNDS: u32 = 2;
/// One reply applies at most this many patches, which limits the damage if a model is misled.
const MAX_PATCHES_PER_ROUND: usize = 60;

/// After a refinement, a hash of the scope's prompt is stored under a key with this prefix.
const TUNED: &str = "tuned/";

const NO_PROVIDER: &str = "no model is on: set OPENAI_API_KEY, or choose a provider with \
`chronicle config llm_provider NAME` (openai, anthropic, ollama, llama.cpp or lm-studio)";

#[derive(Deserialize, JsonSchema)]
pub struct TuneArgs {
    #[serde(flatten)]
    scope: SessionArgs,
    /// The most calls to make.
    #[serde(default = "constant::<DEFAULT_ROUNDS>")]
    #[schemars(range(min = 1, max = 10))]
    rounds: u32,
    /// Ask again although nothing has changed.
    #[serde(default)]
    force: bool,
    /// Remove the model's patches instead; with `force`, then ask again.
    #[serde(default)]
    reset: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Refinement {
    provider: Option<&'static str>,
    model: Option<String>,
    skipped: bool,
    rounds: u32,
    removed: usize,
    accepted: Vec<AcceptedPatch>,
    rejected: Vec<RejectedPatch>,
    pub message: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct AcceptedPatch {
    edit: u64,
    patch: String,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
struct RejectedPatch {
    patch: String,
    reason: String,
}

impl Core {
    /// Refines the graph, or removes the model's patches. `announce` is called with the model's
    /// destination just before anything is sent.
    pub fn tune(
        &self,
        arguments: &TuneArgs,
        keys: Keys,
        announce: impl Fn(&str),
    ) -> Result<Refinement> {
        let TuneArgs { scope: SessionArgs { session }, force, reset, .. } = *arguments;
        self.require_whole_history("have a model refine the graph")?;
        self.session(session)?;
        let open = || {
            let model = self.model(Purpose::Write, keys)?;
            model.ok_or_else(|| models::Error::Setup(NO_PROVIDER.into()))
        };
        // The model is opened first, so that no patches are removed if the refinement cannot run.
        let model = (force || !reset).then(open).transpose()?;
        let (history, mut tuned) = (self.writer()?, Refinement::default());
        if reset {
            history.discard_replies(TUNED)?;
            tuned.removed = history.reset_patches(session)?;
            tuned.message = format!("Removed {}. ", patches(tuned.removed));
        }
        if let Some(model) = model {
            (tuned.provider, tuned.model) = (Some(model.provider()), Some(model.name().into()));
            let model = if force { model.uncached() } else { model };
            let outcome = self.refine(&model, arguments, &mut tuned, announce);
            outcome.map_err(|error| match tuned.accepted.len() {
                0 => error,
                kept => error.context(format!("stopped after applying {}", patches(kept))),
            })?;
        }
        tuned.message = tuned.message.trim_end().into();
        Ok(tuned)
    }

    /// Refines a session that has just ended, if a model is on and the settings say to.
    ///
    /// The process that started the session must do this, because it told the user what would be
    /// sent. Another process may have found an API key that this one does not have.
    pub fn tune_ended(&self, session: u64, announce: impl Fn(&str)) -> Result<Option<Refinement>> {
        let is_wanted = Settings::load(&self.home).is_ok_and(|settings| settings.llm_auto_tune)
            && matches!(self.model(Purpose::Write, Keys::Home), Ok(Some(_)))
            && self.history.session(session)?.is_some();
        let scope = SessionArgs { session: Some(session) };
        let arguments = TuneArgs { scope, rounds: DEFAULT_ROUNDS, force: false, reset: false };
        is_wanted.then(|| self.tune(&arguments, Keys::Home, announce)).transpose()
    }

    /// Starts a thread that waits for the session to end and then calls [`Core::tune_ended`].
    pub fn tune_when_ended(&self, session: u64) {
        let core = self.without_profile().with_options(Options::default());
        std::thread::spawn(move || {
            while !matches!(
                core.history.session(session),
                Ok(None | Some(Session { end: Some(_), .. }))
            ) {
                std::thread::sleep(Duration::from_secs(1));
            }
            // The cause is not logged, because it may quote screen text.
            if core.tune_ended(session, |_| {}).is_err() {
                tracing::warn!("session {session} was not refined; `chronicle status` says why");
            }
        });
    }

    fn refine(
        &self,
        model: &Model,
        arguments: &TuneArgs,
        tuned: &mut Refinement,
        announce: impl Fn(&str),
    ) -> Result<()> {
        let (tools, session) = (tools::tools(), arguments.scope.session);
        let room = model.room(SYSTEM).saturating_sub(json!(tools).to_string().len());
        let (feedback_room, key) = (room / 6, format!("{TUNED}{}", session.unwrap_or(0)));
        let read = || Prompt::new(self, session, model.epoch(), room - feedback_room);
        // The hash is stored as an array of numbers. Stored replies are masked, and a hash in
        // hexadecimal would be mistaken for an API key.
        let state = |prompt: &Prompt| {
            json!(blake3::hash((model.destination() + &prompt.text).as_bytes()).as_bytes())
        };
        let mut prompt = read()?;
        let is_unchanged = !arguments.force && self.history.reply(&key)? == Some(state(&prompt));
        if is_unchanged || !prompt.has_evidence() {
            tuned.skipped = true;
            tuned.message += match is_unchanged {
                true => "Nothing has changed since the last refinement; --force asks again.",
                false => "There is no evidence to refine.",
            };
            return Ok(());
        }
        announce(&model.destination());
        let mut has_called = false;
        loop {
            let calls = model.call_tools(SYSTEM, &prompt.text, &tools)?;
            has_called |= !calls.is_empty();
            let feedback = self.apply(model, &prompt.shown, &calls, tuned)?;
            tuned.rounds += 1;
            let last = std::mem::replace(&mut prompt, read()?);
            if feedback.is_empty() || tuned.rounds == arguments.rounds {
                break;
            }
            prompt.add_feedback(&last.shown, &feedback, feedback_room);
        }
        let kept = self.history.cache_reply(model.epoch(), &key, state(&prompt), model.rules());
        kept.map_err(models::Error::from)?;
        let (name, rounds) = (model.name(), counted(tuned.rounds as usize, "round"));
        let (accepted, rejected) = (patches(tuned.accepted.len()), tuned.rejected.len());
        tuned.message += &match has_called {
            true => format!("{name}: {accepted} applied and {rejected} rejected in {rounds}."),
            false => format!(
                "{name} proposed no patch: it sees nothing to change, or cannot call tools."
            ),
        };
        Ok(())
    }

    /// Applies the model's calls as patches. Returns a line of feedback for each new outcome, with
    /// rejections first.
    fn apply(
        &self,
        model: &Model,
        shown: &PromptSources,
        calls: &[ToolCall],
        tuned: &mut Refinement,
    ) -> Result<Vec<String>> {
        let (mut patches, mut rejected, mut feedback) = (Vec::new(), Vec::new(), Vec::new());
        for call in calls.iter().take(MAX_PATCHES_PER_ROUND) {
            match tools::patch(call) {
                Ok(patch) => patches.push(patch),
                Err(reason) => rejected.push((format!("{} {}", call.name, call.arguments), reason)),
            }
        }
        if let more @ 1.. = calls.len().saturating_sub(MAX_PATCHES_PER_ROUND) {
            let reason = format!("a round takes at most {MAX_PATCHES_PER_ROUND}");
            rejected.push((counted(more, "more call"), reason));
        }
        let verdicts = self.history.patch(shown, patches.clone(), model.rules());
        let verdicts = verdicts.map_err(|error| match error {
            history::Error::Outdated => anyhow::Error::new(models::Error::from(error)),
            other => other.into(),
        })?;
        let earlier = tuned.accepted.len();
        for (asked, verdict) in patches.iter().zip(verdicts) {
            match verdict {
                PatchOutcome::Accepted(edit, it) => {
                    tuned.accepted.push(AcceptedPatch { edit, patch: it.to_string() })
                }
                PatchOutcome::Rejected(reason) => rejected.push((asked.to_string(), reason)),
                PatchOutcome::Redundant => {}
            }
        }
        for (patch, reason) in rejected {
            let [patch, reason] = [patch, reason].map(|text| quoting::plain(&text, 240));
            let rejected = RejectedPatch { patch, reason };
            if !tuned.rejected.contains(&rejected) {
                feedback.push(rejected.to_string());
                tuned.rejected.push(rejected);
            }
        }
        let applied = |it: &AcceptedPatch| format!("- applied {}", quoting::code(&it.patch, 120));
        feedback.extend(tuned.accepted[earlier..].iter().map(applied));
        Ok(feedback)
    }
}

fn patches(count: usize) -> String {
    format!("{count} {}", if count == 1 { "patch" } else { "patches" })
}

impl Display for RejectedPatch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [patch, reason] = [&self.patch, &self.reason].map(|text| quoting::code(text, 240));
        write!(f, "- rejected {patch}: {reason}")
    }
}

impl Display for Refinement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.message)?;
        for AcceptedPatch { edit, patch } in &self.accepted {
            writeln!(f, "- edit {edit}: {}", quoting::code(patch, 400))?;
        }
        self.rejected.iter().try_for_each(|rejected| writeln!(f, "{rejected}"))
    }
}
