//! Parses type names and their synonyms.

use super::cursor::Node;
use crate::ast::Type;
use crate::error::{Result, SyntaxError, quote};
use crate::rules::Rule;

/// A type such as `LIST<LIST<...>>` may be nested at most this deep.
const MAX_DEPTH: usize = 16;

pub(super) fn union(node: &Node) -> Result<Type> {
    union_at(node, 0)
}

fn union_at(node: &Node, depth: usize) -> Result<Type> {
    if depth > MAX_DEPTH {
        return Err(too_deep(node));
    }
    let mut options =
        node.all(Rule::type_part).map(|node| part(&node, depth)).collect::<Result<Vec<_>>>()?;
    Ok(if options.len() == 1 { options.remove(0) } else { Type::Union(options) })
}

fn too_deep(node: &Node) -> SyntaxError {
    SyntaxError::limit(node.span(), format!("a type is nested more than {MAX_DEPTH} deep"))
}

fn part(node: &Node, depth: usize) -> Result<Type> {
    let name = node.get(Rule::type_name)?;
    let word: String = name.text().trim_end_matches('?').split_whitespace().collect();
    if depth + node.all(Rule::list_suffix).count() > MAX_DEPTH {
        return Err(too_deep(node));
    }
    let inner = node.find(Rule::type_union).map(|inner| union_at(&inner, depth + 1)).transpose()?;
    let found = match (word.to_ascii_uppercase().as_str(), inner) {
        ("LIST" | "ARRAY", inner) => Type::List(inner.unwrap_or(Type::Any).into()),
        ("ANY" | "ANYVALUE", inner) => inner.unwrap_or(Type::Any),
        (_, Some(_)) => return Err(node.error("only LIST and ANY take a type in angle brackets")),
        (word, None) => simple(word).ok_or_else(|| {
            name.error(format!("unknown type {}", quote(name.text()))).hint(
                "use BOOLEAN, INTEGER, FLOAT, STRING, DATE, [LOCAL] TIME, [LOCAL] DATETIME, DURATION, \
                 POINT, NODE, RELATIONSHIP, PATH, MAP, LIST<...> or ANY",
            )
        })?,
    };
    let narrowed = |found: Type, node: &Node| match node.has(Rule::not_null) {
        true => Type::NotNull(found.into()),
        false => found,
    };
    let list_of = |item: Type, suffix: Node| narrowed(Type::List(item.into()), &suffix);
    Ok(node.all(Rule::list_suffix).fold(narrowed(found, node), list_of))
}

/// Returns the union of the types that a property can hold.
fn property_value() -> Type {
    use Type::{
        Boolean, Date, DateTime, Duration, Float, Integer, LocalDateTime, LocalTime, Point, String,
        Time,
    };
    let plain = vec![
        Boolean,
        String,
        Integer,
        Float,
        Date,
        LocalTime,
        Time,
        LocalDateTime,
        DateTime,
        Duration,
        Point,
    ];
    let list = Type::List(Type::NotNull(Type::Union(plain.clone()).into()).into());
    Type::Union([plain, vec![list]].concat())
}

fn simple(word: &str) -> Option<Type> {
    Some(match word {
        "NOTHING" => Type::Nothing,
        "NULL" => Type::Null,
        "BOOLEAN" | "BOOL" => Type::Boolean,
        "INTEGER" | "INT" | "SIGNEDINTEGER" => Type::Integer,
        "FLOAT" => Type::Float,
        "NUMBER" => Type::Union(vec![Type::Integer, Type::Float]),
        "STRING" | "VARCHAR" => Type::String,
        "DATE" => Type::Date,
        "LOCALTIME" | "TIMEWITHOUTTIMEZONE" => Type::LocalTime,
        "TIME" | "ZONEDTIME" | "TIMEWITHTIMEZONE" => Type::Time,
        "LOCALDATETIME" | "TIMESTAMPWITHOUTTIMEZONE" => Type::LocalDateTime,
        "DATETIME" | "ZONEDDATETIME" | "TIMESTAMPWITHTIMEZONE" => Type::DateTime,
        "DURATION" => Type::Duration,
        "POINT" => Type::Point,
        "NODE" | "VERTEX" | "ANYNODE" | "ANYVERTEX" => Type::Node,
        "RELATIONSHIP" | "EDGE" | "ANYRELATIONSHIP" | "ANYEDGE" => Type::Relationship,
        "PATH" => Type::Path,
        "MAP" | "ANYMAP" => Type::Map,
        "PROPERTYVALUE" | "ANYPROPERTYVALUE" => property_value(),
        _ => return None,
    })
}
