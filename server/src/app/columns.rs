//! The columns of the stored queries whose rows callers receive, for the OpenAPI document.
//!
//! A row is passed on as the query gave it, so these structs are never built. The end-to-end tests
//! check real replies against them. Times are local and in RFC 3339, and `secs` is time spent.

#![expect(dead_code, reason = "these structs only describe rows")]

use schemars::JsonSchema;

/// A recording.
#[derive(JsonSchema)]
pub struct Session {
    id: u64,
    label: Option<String>,
    start: String,
    end: Option<String>,
    running: bool,
    secs: f64,
    frames: u64,
}

/// When the history begins and ends, and whether capture is in a gap.
#[derive(JsonSchema)]
pub struct Span {
    first_frame: Option<String>,
    last_frame: Option<String>,
    gap_since: Option<String>,
    gap_cause: Option<String>,
}

/// A frame, event, utterance or memory that a search found.
#[derive(JsonSchema)]
pub struct Hit {
    r#type: String,
    id: u64,
    time: String,
    app: Option<String>,
    title: Option<String>,
    url: Option<String>,
    speaker: Option<String>,
    snippet: Option<String>,
    /// How many near-identical hits this one stands for, counting itself.
    copies: u64,
    /// The words of the search that it lacks.
    missing: Option<Vec<String>>,
}

/// An entity that was found by its name.
#[derive(JsonSchema)]
pub struct FoundEntity {
    id: String,
    label: String,
    name: Option<String>,
    secs: Option<f64>,
    last_seen: Option<String>,
    frames: Option<Vec<u64>>,
}

#[derive(JsonSchema)]
pub struct EntityFacts {
    id: String,
    label: String,
    name: Option<String>,
    secs: Option<f64>,
    first_seen: Option<String>,
    last_seen: Option<String>,
    url: Option<String>,
    aliases: Option<Vec<String>>,
    activity: Option<String>,
    traits: Option<Vec<String>>,
    source: Option<String>,
    frames: Option<Vec<u64>>,
}

/// An entity at the other end of an edge.
#[derive(JsonSchema)]
pub struct Neighbour {
    relation: String,
    /// Either `out` or `in`.
    direction: String,
    id: Option<String>,
    name: Option<String>,
    secs: Option<f64>,
    frames: Option<Vec<u64>>,
}

#[derive(JsonSchema)]
pub struct LabelCount {
    label: String,
    nodes: u64,
}

/// A stretch of work that a model has described.
#[derive(JsonSchema)]
pub struct Activity {
    id: String,
    activity: String,
    start: String,
    end: String,
    secs: f64,
    frames: Option<Vec<u64>>,
}

/// A relation that a model or the user has asserted.
#[derive(JsonSchema)]
pub struct Relation {
    from: Option<String>,
    from_name: Option<String>,
    r#type: String,
    to: Option<String>,
    to_name: Option<String>,
    confidence: Option<f64>,
    quote: Option<String>,
    frames: Option<Vec<u64>>,
}

/// Something that time was spent on. A kind of work has no id.
#[derive(JsonSchema)]
pub struct TimeSpent {
    id: Option<String>,
    name: Option<String>,
    secs: Option<f64>,
}

/// How often the user switched from one app to another.
#[derive(JsonSchema)]
pub struct Transition {
    from: String,
    to: String,
    switches: u64,
}

/// An edit, an automatic merge or a candidate for merging.
#[derive(JsonSchema)]
pub struct Merge {
    status: String,
    change: String,
    similarity: Option<f64>,
    /// What to pass to the undo operation.
    undo: Option<String>,
}

#[derive(JsonSchema)]
pub struct FrameFacts {
    id: u64,
    time: String,
    secs: Option<f64>,
    app: Option<String>,
    title: Option<String>,
    url: Option<String>,
    session: Option<u64>,
    previous: Option<u64>,
    next: Option<u64>,
    text: Option<String>,
}

/// An event, or something that was said.
#[derive(JsonSchema)]
pub struct EventOrSpeech {
    time: String,
    kind: String,
    /// The speaker or the app.
    source: Option<String>,
    text: Option<String>,
}

#[derive(JsonSchema)]
pub struct Meeting {
    id: String,
    name: String,
    start: String,
    end: String,
    speakers: Vec<String>,
    discussed: Vec<String>,
    frames: Option<Vec<u64>>,
}

/// The largest uses of time in one group, such as apps or sites.
#[derive(JsonSchema)]
pub struct TimeGroup {
    group: String,
    /// The total, for groups whose members do not overlap.
    secs: Option<f64>,
    top: Vec<TimeSpent>,
    left_out: u64,
}

/// An unbroken stay in one window or page.
#[derive(JsonSchema)]
pub struct RecordedStep {
    step: u64,
    time: String,
    secs: f64,
    app: Option<String>,
    title: Option<String>,
    url: Option<String>,
    searched: Option<String>,
    back_to_step: Option<u64>,
    seen: Option<String>,
    appeared: Option<String>,
    typed: Vec<String>,
    copied: Vec<String>,
    frames: Vec<u64>,
    actions: Vec<Action>,
}

/// An edit, a command or a sent message.
#[derive(JsonSchema)]
pub struct Action {
    kind: String,
    subject: Option<String>,
    directory: Option<String>,
    text: Option<String>,
    before: Option<String>,
    output: Option<String>,
    outcome: Option<String>,
    frame: Option<u64>,
    ocr: bool,
}

/// An entity that a memory names.
#[derive(JsonSchema)]
pub struct Link {
    id: String,
    name: Option<String>,
}

/// A frame that an answer cites.
#[derive(JsonSchema)]
pub struct Citation {
    frame: u64,
    time: Option<String>,
    app: Option<String>,
    title: Option<String>,
}

/// A named part of the history.
#[derive(JsonSchema)]
pub struct Context {
    id: String,
    kind: String,
    name: String,
    saved: bool,
    task: Option<String>,
    sessions: Vec<u64>,
    since: Option<String>,
    until: Option<String>,
    running: bool,
    start: Option<String>,
    end: Option<String>,
    secs: Option<f64>,
    frames: Option<u64>,
}

#[derive(JsonSchema)]
pub struct ContextDetails {
    #[serde(flatten)]
    context: Context,
    scope: Scope,
    screens: Option<Vec<String>>,
    /// The kind of context file that suits it best.
    preset: String,
}

/// The argument of `USE scope(...)`.
#[derive(JsonSchema)]
pub struct Scope {
    session: Option<Vec<u64>>,
    from: Option<String>,
    to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<String>>,
}

/// The graph, as an export in the `json` format holds it.
#[derive(JsonSchema)]
pub struct JsonExport {
    nodes: Vec<ExportedNode>,
    edges: Vec<ExportedEdge>,
}

#[derive(JsonSchema)]
struct ExportedNode {
    id: u64,
    labels: Vec<String>,
    properties: serde_json::Map<String, serde_json::Value>,
}

#[derive(JsonSchema)]
struct ExportedEdge {
    r#type: String,
    start: u64,
    end: u64,
    properties: serde_json::Map<String, serde_json::Value>,
}
