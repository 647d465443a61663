//! Describes a statement that has ended, in the fields that drivers read.

use chronicle_grammar::ast::Mode;
use chronicle_lang::{Effect, Rows, Stats, Value, Warning};

use super::request::{Muted, category_name};

pub type Metadata = Vec<(&'static str, Value)>;

/// Returns the type, the counters, the notifications and the plan of the statement `text`.
pub fn of(result: &Rows, text: &str, muted: &Muted) -> Metadata {
    let kind = match result.effect {
        Effect::Reads => "r",
        Effect::Writes if result.columns.is_empty() => "w",
        Effect::Writes => "rw",
        Effect::Defines { .. } => "s",
    };
    let mut metadata = vec![("type", kind.into())];
    if result.stats != Stats::default() {
        metadata.push(("stats", counters(result.stats, result.effect)));
    }
    let wanted = result.warnings.iter().filter(|warning| !muted.hides(warning.category));
    let notifications: Vec<_> = wanted.map(|warning| notification(warning, text)).collect();
    if !notifications.is_empty() {
        metadata.push(("notifications", notifications.into()));
    }
    metadata.extend(result.plan.as_deref().map(|steps| plan(steps, &result.columns, text)));
    metadata
}

fn counters(mut stats: Stats, effect: Effect) -> Value {
    // Neo4j does not count the index that a constraint has.
    if effect == (Effect::Defines { is_constraint: true }) {
        stats.constraints_added += std::mem::take(&mut stats.indexes_added);
        stats.constraints_removed += std::mem::take(&mut stats.indexes_removed);
    }
    let counts = [
        ("nodes-created", stats.nodes_created),
        ("nodes-deleted", stats.nodes_deleted),
        ("relationships-created", stats.relationships_created),
        ("relationships-deleted", stats.relationships_deleted),
        ("properties-set", stats.properties_set),
        ("labels-added", stats.labels_added),
        ("labels-removed", stats.labels_removed),
        ("indexes-added", stats.indexes_added),
        ("indexes-removed", stats.indexes_removed),
        ("constraints-added", stats.constraints_added),
        ("constraints-removed", stats.constraints_removed),
    ];
    let mut counts: Metadata = (counts.into_iter().filter(|(_, count)| *count > 0))
        .map(|(name, count)| (name, Value::Int(count as i64)))
        .collect();
    let has_updates = !counts.is_empty() || stats.queries_stored + stats.queries_dropped > 0;
    counts.push(("contains-updates", has_updates.into()));
    Value::map(counts)
}

fn notification(warning: &Warning, text: &str) -> Value {
    let before = text.get(..warning.span.start).unwrap_or_default();
    let line = before.rsplit('\n').next().unwrap_or_default();
    let position = [
        ("offset", before.chars().count()),
        ("line", before.matches('\n').count() + 1),
        ("column", line.chars().count() + 1),
    ];
    Value::map([
        ("code", "Neo.ClientNotification.Statement.GenericWarning".into()),
        ("title", warning.message.as_str().into()),
        ("description", warning.to_string().into()),
        ("severity", "WARNING".into()),
        ("category", category_name(warning.category).into()),
        ("position", Value::map(position.map(|(name, count)| (name, Value::Int(count as i64))))),
    ])
}

/// The steps are given as text, in the field that Neo4j's own tools print.
fn plan(steps: &str, columns: &[String], text: &str) -> (&'static str, Value) {
    let is_profile = chronicle_grammar::parse(text).is_ok_and(|it| it.mode == Mode::Profile);
    let plan = Value::map([
        ("operatorType", "ProduceResults".into()),
        ("args", Value::map([("string-representation", steps.into())])),
        ("identifiers", columns.iter().map(String::as_str).collect()),
        ("children", Value::List([].into())),
    ]);
    (if is_profile { "profile" } else { "plan" }, plan)
}
