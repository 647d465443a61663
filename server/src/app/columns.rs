//! Describes the rows that stored queries return to callers, for the OpenAPI document.
//!
//! A row is passed on as the query returned it, so these structs are never constructed. The
//! end-to-end tests check real replies against them. Times are local and in RFC 3339 format, and
//! `secs` is the time spent.

#![expect(dead_code, reason = "these structs only describe rows")]

use schemars::JsonSchema;

/// A session is one recording, from its start to its stop.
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

/// A task node is a stretch of time that was spent on one subject.
#[derive(JsonSchema)]
pub struct TaskNode {
    id: String,
    start: String,
    end: String,
    secs: f64,
    kind: Option<String>,
    topic: Option<String>,
    subject: Option<String>,
    frames: Option<Vec<u64>>,
    /// The part of `secs` that is estimated from a browser's or a shell's history, if any is.
    estimated_secs: Option<f64>,
}

/// Says when the history begins and ends, and whether capture is in a gap.
#[derive(JsonSchema)]
pub struct HistorySpan {
    first_frame: Option<String>,
    last_frame: Option<String>,
    gap_since: Option<String>,
    gap_cause: Option<String>,
}

/// A hit is a frame, event, utterance or memory that a search found.
#[derive(JsonSchema)]
pub struct SearchHit {
    r#type: String,
    id: u64,
    time: String,
    app: Option<String>,
    title: Option<String>,
    url: Option<String>,
    speaker: Option<String>,
    snippet: Option<String>,
    /// Counts the near-identical hits that this one represents, including itself.
    copies: u64,
    /// Lists the search words that this hit does not contain.
    missing: Option<Vec<String>>,
    /// This is true if the hit was found by its meaning.
    by_meaning: bool,
}

/// Describes an entity that was found by its name.
#[derive(JsonSchema)]
pub struct FoundEntity {
    id: String,
    label: String,
    name: Option<String>,
    secs: Option<f64>,
    last_seen: Option<String>,
    frames: Option<Vec<u64>>,
    /// The name that matched, if the entity has since been renamed or merged.
    former_name: Option<String>,
}

#[derive(JsonSchema)]
pub struct EntityDetails {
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
    /// The other names that it has had, before renames and merges.
    former_names: Vec<String>,
    /// The part of `secs` that is estimated from a browser's or a shell's history, if any is.
    estimated_secs: Option<f64>,
}

/// A neighbour is the entity at the other end of an edge.
#[derive(JsonSchema)]
pub struct Neighbour {
    relation: String,
    /// This is either `out` or `in`.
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

/// Describes a task node for which a model has written what the user was doing.
#[derive(JsonSchema)]
pub struct DescribedTask {
    id: String,
    activity: String,
    start: String,
    end: String,
    secs: f64,
    frames: Option<Vec<u64>>,
}

/// Describes a relation that a model or the user has asserted.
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

/// Gives the time spent on one thing. The `id` is null for a kind of work.
#[derive(JsonSchema)]
pub struct TimeSpent {
    id: Option<String>,
    name: Option<String>,
    secs: Option<f64>,
}

/// Counts how often the user switched from one app to another.
#[derive(JsonSchema)]
pub struct AppTransition {
    from: String,
    to: String,
    switches: u64,
}

/// Describes a graph edit, an automatic merge or a candidate for merging.
#[derive(JsonSchema)]
pub struct MergeEntry {
    status: String,
    change: String,
    similarity: Option<f64>,
    /// Pass this value to `POST /graph/undo` to undo the change.
    undo: Option<String>,
}

#[derive(JsonSchema)]
pub struct FrameDetails {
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
    /// This is true if `secs` is an estimate, because the frame is from a browser's or a shell's history.
    estimated: bool,
}

/// Describes an event or an utterance.
#[derive(JsonSchema)]
pub struct EventOrSpeech {
    time: String,
    kind: String,
    /// Names the speaker or the app.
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

/// Lists the largest uses of time in one group, such as apps or sites.
#[derive(JsonSchema)]
pub struct TimeGroup {
    group: String,
    /// Gives the total time, but only for groups whose entries do not overlap.
    secs: Option<f64>,
    top: Vec<TimeSpent>,
    left_out: u64,
    /// Gives the part of the apps' total that is estimated from a browser's or a shell's history.
    estimated_secs: Option<f64>,
}

/// A step is an unbroken stay in one window or page.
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

/// An action is an edit, a command or a sent message.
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

/// Identifies an entity that a memory mentions.
#[derive(JsonSchema)]
pub struct MemoryLink {
    id: String,
    name: Option<String>,
}

/// Describes a frame that an answer cites.
#[derive(JsonSchema)]
pub struct Citation {
    frame: u64,
    time: Option<String>,
    app: Option<String>,
    title: Option<String>,
}

/// Describes an utterance that an answer cites.
#[derive(JsonSchema)]
pub struct CitedUtterance {
    utterance: u64,
    time: Option<String>,
    speaker: Option<String>,
    meeting: Option<String>,
}

/// A context is a named part of the history.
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
    /// Names the kind of context file that best suits this context.
    preset: String,
}

/// Pass this object to `USE scope(...)` to query only the context.
#[derive(JsonSchema)]
pub struct Scope {
    session: Option<Vec<u64>>,
    from: Option<String>,
    to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<String>>,
}

/// Holds the graph as it is exported in the `json` format.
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
