//! Creates constraints.

use chronicle_engine::{
    Catalog, Constraint, Graph, IndexKind, PropertyType, Requirement, Scalar, WriteTx,
};
use chronicle_grammar::ast::Type;

use super::indexes::Wanted;
use crate::Result;

/// Creates a constraint. One without a `requirement` asks only for uniqueness. Returns false if the
/// constraint already exists.
pub(super) fn create(
    tx: &mut WriteTx,
    wanted: &Wanted,
    requirement: Option<Requirement>,
) -> Result<bool> {
    let (catalog, on_edges) = (tx.catalog(), wanted.definition.on_relationships);
    let rival = rival(catalog, wanted, requirement.as_ref());
    if let Some((name, _)) = rival.filter(|(_, other)| *other != requirement.as_ref()) {
        let message = format!("this conflicts with the constraint `{name}`");
        return Err(wanted.refused(message).with_hint("drop that one first"));
    }
    let prefix = match requirement {
        None => "unique",
        Some(Requirement::Key) => "key",
        Some(Requirement::Exists) => "exists",
        Some(Requirement::Type(_)) => "type",
    };
    let Some(name) = wanted.free_name(catalog, "constraint", prefix, rival.map(|it| it.0))? else {
        return Ok(false);
    };
    match requirement {
        None => wanted.create_index(tx, &name, IndexKind::Unique)?,
        Some(requirement) => {
            let (label, keys) = (wanted.labels[0], wanted.keys.clone());
            tx.create_constraint(Constraint { name, on_edges, label, keys, requirement })?;
        }
    }
    Ok(true)
}

/// Finds the constraint that already settles the same question about the same properties, and
/// returns its name and its requirement. Uniqueness and a key are one question.
fn rival<'c>(
    catalog: &'c Catalog,
    wanted: &Wanted,
    requirement: Option<&Requirement>,
) -> Option<(&'c str, Option<&'c Requirement>)> {
    let Some(requirement) = requirement.filter(|it| **it != Requirement::Key) else {
        let index = catalog.indexes().iter().find(|it| wanted.is_like(it, IndexKind::Unique))?;
        return Some((&index.name, catalog.constraint(&index.name).map(|it| &it.requirement)));
    };
    let found = catalog.constraints().iter().find(|other| {
        (other.on_edges, other.label) == (wanted.definition.on_relationships, wanted.labels[0])
            && other.keys == wanted.keys
            && std::mem::discriminant(&other.requirement) == std::mem::discriminant(requirement)
    })?;
    Some((&found.name, Some(&found.requirement)))
}

/// Reads the type of `IS :: TYPE`.
pub(super) fn required_types(wanted: &Wanted) -> Result<Requirement> {
    let (written, mut types) =
        (wanted.definition.property_type.as_ref().unwrap_or(&Type::Any), Vec::new());
    if add_types(written, &mut types).is_none() {
        let message = format!("a constraint cannot require the type {written}");
        return Err(wanted.refused(message).with_hint(
            "use types such as STRING, POINT and LIST<INTEGER NOT NULL>, with `|` between them",
        ));
    }
    types.sort_unstable();
    types.dedup();
    Ok(Requirement::Type(types))
}

fn add_types(written: &Type, into: &mut Vec<PropertyType>) -> Option<()> {
    match written {
        Type::Union(options) => return options.iter().try_for_each(|it| add_types(it, into)),
        // A stored list never holds null, so `NOT NULL` makes no difference to its items.
        Type::List(item) => into.push(PropertyType::ListOf(match &**item {
            Type::NotNull(item) => scalar(item)?,
            item => scalar(item)?,
        })),
        other => into.push(PropertyType::One(scalar(other)?)),
    }
    Some(())
}

fn scalar(written: &Type) -> Option<Scalar> {
    Some(match written {
        Type::Boolean => Scalar::Boolean,
        Type::String => Scalar::String,
        Type::Integer => Scalar::Integer,
        Type::Float => Scalar::Float,
        Type::Date => Scalar::Date,
        Type::LocalTime => Scalar::LocalTime,
        Type::Time => Scalar::Time,
        Type::LocalDateTime => Scalar::LocalDateTime,
        Type::DateTime => Scalar::DateTime,
        Type::Duration => Scalar::Duration,
        Type::Point => Scalar::Point,
        _ => return None,
    })
}
