//! Finds entities by id, and finds pairs of entities with similar names.

use std::collections::BTreeSet;

use chronicle_engine::{Graph, NodeId, Snapshot};
use rustc_hash::FxHashMap;

use crate::extract::text::{normalize, slug};
use crate::extract::{Entity, Label, aliases};
use crate::history::fold::aggregate::Id;
use crate::history::fold::resolver::Resolver;
use crate::history::fold::{sessions, shard};
use crate::history::schema::Names;
use crate::history::{Error, Result};

/// Each name is compared with this many of the names that follow it in sorted order.
const NEIGHBOURS: usize = 8;

/// A longer name is not compared, because a comparison takes the product of the two lengths.
const MAX_COMPARED_BYTES: usize = 256;

/// Converts an id that a user typed, such as `ticket:BILL-142` or `person:Maya Chen`, to its stored
/// form.
pub fn normalize_id(id: &str) -> Id {
    let id = id.trim();
    match Label::of(id) {
        Some((Label::File, name)) => format!("file:{}", normalize(name).replace(' ', "+")).into(),
        Some((Label::Ticket | Label::Pr, key)) => {
            normalize(&id.replacen(key, key.trim_start_matches(['#', '!']), 1)).into()
        }
        Some((
            label @ (Label::Person
            | Label::Topic
            | Label::Customer
            | Label::Project
            | Label::App
            | Label::Search),
            name,
        )) => format!("{}:{}", label.as_str(), slug(name)).into(),
        Some((Label::Symbol, _)) => normalize(id).into(),
        _ => id.into(),
    }
}

/// Returns the name under which a full id was last extracted, whatever edits have since renamed,
/// merged or dropped it. It reads one shard.
pub fn extracted_name(graph: &Snapshot, id: &str) -> Result<Option<String>> {
    let (id, mut name) = (Id::from(id), None);
    let Some(key) = Resolver::load(graph)?.entry(graph, &id)?.shards().last() else {
        return Ok(None);
    };
    let is_it = |entity: &Entity| entity.id == id;
    for entry in shard::load_where(graph, key, is_it)? {
        entry.map(|entity| is_it(entity).then(|| name = Some(entity.name.to_string())));
    }
    Ok(name)
}

/// Returns the number in an id such as `session:3`.
pub fn session_number(id: &str) -> Option<u64> {
    id.trim().strip_prefix("session:")?.parse().ok()
}

/// Returns the full id and the node of each entity that `id` may refer to.
fn candidates(graph: &Snapshot, id: &str) -> Result<BTreeSet<(Id, NodeId)>> {
    let (mut resolver, id) = (Resolver::load(graph)?, normalize_id(id));
    let mut ids = resolver.relatives(graph, &id)?;
    ids.retain(|other| *other == id || aliases::short_id(other).as_deref() == Some(&id));
    let mut found = BTreeSet::new();
    for other in ids {
        let Some(target) = resolver.resolve(graph, &other)? else { continue };
        found.extend(resolver.entry(graph, &target)?.node.map(|node| (target, NodeId(node))));
        if other == id && !found.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// Returns the nodes that `id` may refer to. It may be a full id, the id of an entity that was
/// merged into another, or a short id such as `pr:882`. More than one result means that the id is
/// ambiguous.
pub fn find(graph: &Snapshot, id: &str) -> Result<Vec<NodeId>> {
    if let Some(number) = session_number(id) {
        return match sessions::node(graph, number) {
            Err(Error::NoSession(_)) => Ok(Vec::new()),
            node => Ok(vec![node?]),
        };
    }
    Ok(candidates(graph, id)?.into_iter().map(|(_, node)| node).collect())
}

/// Returns the full id of the entity that `id` refers to. It fails unless there is exactly one.
pub fn only_entity(graph: &Snapshot, id: &str) -> Result<Id> {
    let mut found: Vec<Id> = candidates(graph, id)?.into_iter().map(|(id, _)| id).collect();
    match found.len() {
        0 => Err(Error::NoEntity(id.to_owned())),
        1 => Ok(found.remove(0)),
        _ => Err(Error::Ambiguous {
            id: id.to_owned(),
            candidates: found.iter().map(ToString::to_string).collect(),
        }),
    }
}

/// Returns candidates for merging: the pairs of entities whose names have a similarity of at least
/// `threshold`, on a scale from 0 to 1. The most similar pair comes first. Names that differ in a
/// number never count as similar. `check` is called often, and an error from it ends the work.
pub fn similar(
    graph: &dyn Graph,
    threshold: f64,
    check: &dyn Fn() -> Result<()>,
) -> Result<Vec<(NodeId, NodeId, f64)>> {
    let names = Names::of(graph)?;
    let mut pairs = FxHashMap::default();
    for label in
        [Label::App, Label::Topic, Label::File, Label::Person, Label::Project, Label::Customer]
    {
        let (mut nodes, mut named) = (Vec::new(), Vec::new());
        graph.scan(Some(names.labels[label as usize]), NodeId(0), usize::MAX, &mut nodes)?;
        for node in nodes {
            check()?;
            let (name, project) =
                (graph.property(node.into(), names.name)?, graph.get(node.into(), "project")?);
            let name = name.as_str().filter(|name| name.len() <= MAX_COMPARED_BYTES);
            named.extend(name.map(|name| (normalize(name), node, project)));
        }
        // The names are sorted twice, the second time with their characters reversed. Similar names
        // are then neighbours in one of the orders, whether they differ near the start or near the
        // end.
        for _ in 0..2 {
            named.sort();
            for (at, (name, node, project)) in named.iter().enumerate() {
                check()?;
                for (other_name, other, other_project) in named[at + 1..].iter().take(NEIGHBOURS) {
                    let apart =
                        !project.is_null() && !other_project.is_null() && project != other_project;
                    let same_numbers =
                        name.matches(char::is_numeric).eq(other_name.matches(char::is_numeric));
                    let likeness = strsim::normalized_damerau_levenshtein(name, other_name);
                    if !apart && same_numbers && likeness >= threshold {
                        pairs.insert((*node.max(other), *node.min(other)), likeness);
                    }
                }
            }
            named.iter_mut().for_each(|(name, ..)| *name = name.chars().rev().collect());
        }
    }
    let mut pairs: Vec<_> =
        pairs.into_iter().map(|((newer, older), likeness)| (newer, older, likeness)).collect();
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2).then((a.0, a.1).cmp(&(b.0, b.1))));
    Ok(pairs)
}
