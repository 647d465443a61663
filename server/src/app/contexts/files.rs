//! Produces context files. A preset's stored query returns one row, and its template renders that
//! row as Markdown.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use chronicle_lang::quoting;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model_writer::{self, Goal};
use super::{Context, NewContextArgs, PRESET_NAMES, Preset};
use crate::app::Core;
use crate::app::arguments::{ContextArgs, ScopeArgs};
use crate::caller::Refusal;
use crate::models::{Keys, Purpose};

/// The queries generate the text under these keys themselves. All other text is treated as
/// recorded, and is quoted.
const GENERATED_KEYS: [&str; 5] = ["when", "year", "spent", "kind", "label"];
const QUOTE_BYTES: usize = 260;
/// A model is given longer excerpts of this many windows and pages.
const EXCERPTS: i64 = 12;

const SHARED: [(&str, &str); 2] = [
    ("file", include_str!("../../../templates/file.md.jinja")),
    ("parts", include_str!("../../../templates/parts.md.jinja")),
];

#[derive(Deserialize, JsonSchema)]
pub struct FileArgs {
    /// The kind of file.
    #[serde(default = "first_preset")]
    #[schemars(extend("enum" = PRESET_NAMES))]
    preset: String,
    #[serde(flatten)]
    within: ContextArgs,
    /// Only the thread of work that these words choose, or a task by its id.
    task: Option<String>,
    #[serde(flatten)]
    scope: ScopeArgs,
    /// Call no model, even if one is set.
    #[serde(default)]
    offline: bool,
}

fn first_preset() -> String {
    PRESET_NAMES[0].into()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextFile {
    pub preset: &'static str,
    pub context: Option<String>,
    pub filename: String,
    /// This is like `filename`, but has the context's name instead of its id.
    pub download_name: String,
    #[serde(flatten)]
    pub text: FileContent,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FileContent {
    pub markdown: String,
    /// Names the model that wrote the file. It is null if the file was compiled without a model.
    pub model: Option<String>,
    /// Says why the configured model did not write the file.
    pub fallback: Option<String>,
    /// Lists the ids of the frames that the file cites.
    pub frames: BTreeSet<i64>,
}

/// Holds a file as its template rendered it, without the help of a model.
pub struct CompiledFile {
    pub markdown: String,
    pub frames: BTreeSet<i64>,
    /// This is false if nothing was recorded in the context.
    pub has_content: bool,
}

impl Core {
    pub fn context_file(&self, arguments: &FileArgs) -> Result<ContextFile> {
        let preset = Preset::named(&arguments.preset).ok_or_else(|| {
            let (name, known) = (quoting::code(&arguments.preset, 40), PRESET_NAMES.join(", "));
            Refusal::Invalid(format!("there is no preset {name}; the presets are {known}"))
        })?;
        let context = self.context_for(arguments)?;
        let id = (!context.id.is_empty()).then(|| context.id.clone());
        let filename = format!("{}-{}.md", preset.name, id.as_deref().unwrap_or("context"));
        let stem = if id.is_some() { context.file_stem() } else { "context".into() };
        let download_name = format!("{}-{stem}.md", preset.name);
        let attempt = match arguments.offline {
            true => Ok(None),
            false => self.write_with_model(preset, &context, Goal::File(preset)),
        };
        let text = match attempt {
            Ok(Some(text)) => text,
            unwritten => {
                let CompiledFile { markdown, frames, .. } =
                    self.compile(preset, &context, false)?;
                let fallback = unwritten.err().map(|error| format!("{error:#}"));
                FileContent { markdown, model: None, fallback, frames }
            }
        };
        Ok(ContextFile { preset: preset.name, context: id, filename, download_name, text })
    }

    /// Returns a model's answer to a request about a context. If no model is set or the model
    /// fails, it returns the request followed by its evidence, which the user can paste into any
    /// chat. The flag is true if the model failed.
    pub(in crate::app) fn answer_request(
        &self,
        request: &str,
        context: &Context,
    ) -> Result<(FileContent, bool)> {
        let preset = &super::PRESETS[0];
        let failure = match self.write_with_model(preset, context, Goal::Request(request)) {
            Ok(Some(text)) => return Ok((text, false)),
            unwritten => unwritten.err(),
        };
        let evidence = self.compile(preset, context, true)?;
        let why = match &failure {
            Some(error) => format!("{error:#}"),
            None if evidence.has_content => "no model is set".into(),
            None => "nothing was recorded".into(),
        };
        let (request, CompiledFile { markdown, frames, .. }) = (request.trim(), evidence);
        let markdown = match failure {
            Some(_) => format!(
                "**The model did not answer:** {}. The request and its evidence follow.\n\n\
                 {request}\n\n{markdown}",
                quoting::code(&why, QUOTE_BYTES)
            ),
            None => format!("{request}\n\n**Not answered, because {why}.**\n\n{markdown}"),
        };
        Ok((FileContent { markdown, model: None, fallback: Some(why), frames }, failure.is_some()))
    }

    /// Asks the model to write the text. Returns `None` if no model is set or the context is empty.
    fn write_with_model(
        &self,
        preset: &Preset,
        context: &Context,
        goal: Goal,
    ) -> Result<Option<FileContent>> {
        // The model is opened before the evidence is read, so that its reply is dropped if a
        // `forget` runs in between.
        let Some(model) = self.model(Purpose::Write, Keys::Home)? else { return Ok(None) };
        let evidence = self.compile(preset, context, true)?;
        evidence.has_content.then(|| model_writer::write(&model, goal, &evidence)).transpose()
    }

    fn context_for(&self, arguments: &FileArgs) -> Result<Context> {
        let FileArgs { within, task, scope: ScopeArgs { session, period }, .. } = arguments;
        let is_narrowed = task.is_some() || period.is_given();
        match (&within.context, session) {
            (Some(id), None) if !is_narrowed => self.find_context(id),
            (Some(_), _) => {
                let why = "give either a context, or a task, session and times, but not both";
                Err(Refusal::Invalid(why.into()).into())
            }
            (None, None) if !is_narrowed => self.find_context(super::ALL),
            (None, Some(session)) if !is_narrowed => {
                self.find_context(&format!("session-{session}"))
            }
            (None, _) => {
                let (task, period) = (task.clone(), period.clone());
                let sessions = session.iter().copied().collect();
                let criteria =
                    self.criteria(&NewContextArgs { name: None, task, sessions, period })?;
                Ok(Context::new(String::new(), None, criteria))
            }
        }
    }

    /// Renders a preset for a context. With `excerpts`, the file ends with more text from the
    /// context's main windows and pages.
    pub(in crate::app) fn compile(
        &self,
        preset: &Preset,
        context: &Context,
        excerpts: bool,
    ) -> Result<CompiledFile> {
        let more = excerpts.then(|| ("excerpts", EXCERPTS.into()));
        let arguments =
            [("scope", self.criteria_scope(context.criteria.clone())?)].into_iter().chain(more);
        let mut data = Value::Object(
            self.with_long_timeout().rows(preset.query, arguments)?.pop().unwrap_or_default(),
        );
        data["name"] = context.name.as_str().into();
        data["task"] = context.criteria.task.as_deref().into();
        quote(&mut data);
        data["title"] = preset.title.into();
        let has_content = !data["extent"]["when"].is_null();
        let (markdown, frames) = render(preset.template, &data)?;
        Ok(CompiledFile { markdown, frames, has_content })
    }
}

/// Puts all recorded text into code spans before a template sees it, so that no template can leave
/// it unquoted.
fn quote(data: &mut Value) {
    match data {
        Value::String(text) => *text = quoting::code(text, QUOTE_BYTES),
        Value::Array(items) => items.iter_mut().for_each(quote),
        Value::Object(fields) => {
            for (key, value) in fields {
                if *value == "" {
                    *value = Value::Null;
                } else if !GENERATED_KEYS.contains(&key.as_str()) {
                    quote(value);
                }
            }
        }
        _ => {}
    }
}

/// Returns the rendered text and the ids of the frames that the template passed to its `cite`
/// filter.
fn render(template: &str, data: &Value) -> Result<(String, BTreeSet<i64>)> {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::None);
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    for (name, source) in SHARED {
        templates.add_template(name, source)?;
    }
    let cited = Arc::new(Mutex::new(BTreeSet::new()));
    let noted = cited.clone();
    templates.add_filter("cite", move |item: Serde<Value>| {
        let frames = item["frames"].as_array().into_iter().flatten().filter_map(Value::as_i64);
        let frames: BTreeSet<_> = frames.collect();
        let other = ["utterance", "event", "memory"]
            .into_iter()
            .find_map(|label| Some(format!(" [{label} {}]", item[label].as_i64()?)));
        noted.lock().unwrap_or_else(PoisonError::into_inner).extend(frames.iter().copied());
        other.unwrap_or_else(|| model_writer::citation(&frames))
    });
    let text = templates.render_str(template, Serde(data))?;
    let frames = std::mem::take(&mut *cited.lock().unwrap_or_else(PoisonError::into_inner));
    Ok((tidy(&text), frames))
}

/// Removes headings that have nothing under them, and puts one blank line between all remaining
/// lines except list items.
fn tidy(text: &str) -> String {
    let level = |line: &str| line.starts_with('#').then(|| line.find(' ').unwrap_or(line.len()));
    let mut kept: Vec<&str> = Vec::new();
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty()).rev() {
        let is_empty = level(line).is_some_and(|own| {
            kept.last().is_none_or(|next| level(next).is_some_and(|next| next <= own))
        });
        if !is_empty {
            kept.push(line);
        }
    }
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let mut tidied = String::new();
    while let Some(line) = kept.pop() {
        let goes_on = kept.last().is_none_or(|next| is_item(line) && is_item(next));
        tidied.extend([line, if goes_on { "\n" } else { "\n\n" }]);
    }
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_sections_go() {
        let text = "# T\nintro\n## A\n\n### A1\n## B\n### B1\n- x\n\n  - y\n## C\n";
        assert_eq!(tidy(text), "# T\n\nintro\n\n## B\n\n### B1\n\n- x\n  - y\n");
    }
}
