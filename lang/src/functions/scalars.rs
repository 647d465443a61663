//! Defines the functions that take any value, and those that read the immutable parts of nodes,
//! relationships and paths.

use super::comparison::equals;
use super::registry::{Definition, define};
use super::{count, types};
use crate::{Edge, Value};

pub(super) const ALL: &[Definition] = &[
    define("coalesce(values :: ANY) :: ANY", "The first argument that is not null.", |args, _| {
        Ok(args.iter().find(|value| !value.is_null()).cloned().into())
    })
    .unchecked()
    .variadic(),
    define(
        "nullIf(value :: ANY, other :: ANY) :: ANY",
        "The value, or null if it equals the other.",
        |args, _| Ok((equals(&args[0], &args[1]) != Some(true)).then(|| args[0].clone()).into()),
    )
    .unchecked(),
    define("valueType(value :: ANY) :: STRING", "The narrowest type of a value.", |args, _| {
        Ok(types::narrowest(&[&args[0]], 0).into())
    })
    .unchecked(),
    define("randomUUID() :: STRING", "A random version 4 UUID; not for secrets.", |_, _| {
        Ok(uuid().into())
    })
    .volatile(),
    define("apoc.create.uuid() :: STRING", "The same as randomUUID().", |_, _| Ok(uuid().into()))
        .volatile(),
    define(
        "id(entity :: NODE | RELATIONSHIP) :: INTEGER",
        "The store's number for a node or relationship.",
        |args, _| Ok(identity(&args[0]).map(|(_, id)| id as i64).into()),
    ),
    define(
        "elementId(entity :: NODE | RELATIONSHIP) :: STRING",
        "A text that no other node or relationship in the store has.",
        |args, _| Ok(identity(&args[0]).map(|(kind, id)| format!("{kind}:{id}")).into()),
    ),
    define(
        "startNode(relationship :: RELATIONSHIP) :: NODE",
        "The node that a relationship leaves.",
        |args, _| Ok(edge(&args[0]).map(|edge| edge.from).into()),
    ),
    define(
        "endNode(relationship :: RELATIONSHIP) :: NODE",
        "The node that a relationship points to.",
        |args, _| Ok(edge(&args[0]).map(|edge| edge.to).into()),
    ),
    define("nodes(path :: PATH) :: LIST<NODE>", "The nodes of a path.", |args, _| {
        Ok(args.path(0).map(|path| Value::from_iter(path.nodes())).into())
    }),
    define(
        "relationships(path :: PATH) :: LIST<RELATIONSHIP>",
        "The relationships of a path.",
        |args, _| Ok(args.path(0).map(|path| Value::from_iter(path.edges.iter().copied())).into()),
    ),
    define(
        "length(path :: PATH) :: INTEGER",
        "The number of relationships in a path.",
        |args, _| Ok(args.path(0).map(|path| count(path.edges.len())).into()),
    ),
];

fn edge(value: &Value) -> Option<&Edge> {
    if let Value::Edge(edge) = value { Some(edge) } else { None }
}

fn identity(value: &Value) -> Option<(char, u64)> {
    value.as_node().map(|node| ('n', node.0)).or(edge(value).map(|edge| ('r', edge.id)))
}

/// Returns the node that would have this as its `id` or its `elementId`.
pub(crate) fn node_with_id(id: &Value) -> Option<chronicle_engine::NodeId> {
    let number = match id.as_str() {
        Some(text) => {
            let digits = text.strip_prefix("n:")?;
            digits.parse().ok().filter(|number: &u64| number.to_string() == digits)?
        }
        None => id.as_float().filter(|id| *id >= 0.0 && id.fract() == 0.0)? as u64,
    };
    Some(chronicle_engine::NodeId(number))
}

fn uuid() -> String {
    // `fastrand` has only 64 bits of state, so the random keys of the standard hasher add entropy
    // from the system.
    use std::hash::{BuildHasher, RandomState};
    let half = || u128::from(RandomState::new().hash_one(fastrand::u64(..)));
    let bits = (half() << 64 | half()) & !(0xF << 76 | 0b11 << 62) | 4 << 76 | 0b10 << 62;
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
