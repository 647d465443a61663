//! Creates and drops indexes. It also has what indexes and constraints share: their names.

use chronicle_engine::{Catalog, Graph, Index, IndexKind, StandIn, Value, WriteTx};
use chronicle_grammar::ast::{self, IndexDefinition, Name};

use super::{Evaluate, refused};
use crate::procedures::vector_options;
use crate::{Error, ErrorKind, Reason, Result};

/// Reads the name of an index or a constraint from a parameter.
pub(super) fn name_in(tx: &WriteTx, parameter: &ast::Expr, evaluate: Evaluate) -> Result<Name> {
    match evaluate(tx, parameter)?.as_str().filter(|text| !text.is_empty()) {
        Some(text) => Ok(Name { text: text.into(), span: parameter.span }),
        None => Err(Error::new(
            ErrorKind::TypeError,
            "the name of an index must be a string that is not empty",
        )
        .at(parameter.span)),
    }
}

fn is_taken(catalog: &Catalog, name: &str) -> bool {
    catalog.index(name).is_some() || catalog.constraint(name).is_some()
}

/// An index or a constraint that a statement asks for.
pub(super) struct Wanted<'d> {
    pub definition: &'d IndexDefinition,
    pub given_name: Option<Name>,
    pub labels: Vec<chronicle_engine::Name>,
    pub keys: Vec<chronicle_engine::Name>,
}

impl<'d> Wanted<'d> {
    pub fn new(
        tx: &mut WriteTx,
        definition: &'d IndexDefinition,
        evaluate: Evaluate,
    ) -> Result<Self> {
        let given_name = match &definition.name_parameter {
            Some(parameter) => Some(name_in(tx, parameter, evaluate)?),
            None => definition.name.clone(),
        };
        let [labels, keys] = [&definition.labels, &definition.properties]
            .map(|names| names.iter().map(|name| tx.name(&name.text)).collect());
        Ok(Self { definition, given_name, labels, keys })
    }

    /// Whether an index is of this kind, and covers the same properties of the same things.
    pub fn is_like(&self, index: &Index, kind: IndexKind) -> bool {
        (index.kind, &index.labels, &index.keys) == (kind, &self.labels, &self.keys)
            && index.is_on_edges() == self.definition.on_relationships
    }

    /// Makes an error that points at the name, or else at the label.
    pub fn refused(&self, message: String) -> Error {
        refused(self.given_name.as_ref().unwrap_or(&self.definition.labels[0]), message)
    }

    /// Returns the name to create this under, or `None` if `IF NOT EXISTS` applies. `twin` names
    /// whatever already does the same.
    pub fn free_name(
        &self,
        catalog: &Catalog,
        noun: &str,
        prefix: &str,
        twin: Option<&str>,
    ) -> Result<Option<String>> {
        let given = self.given_name.as_ref().map(|name| &*name.text);
        let (reason, message) = match (twin, given.filter(|name| is_taken(catalog, name))) {
            (Some(twin), _) => {
                (Reason::Duplicate, format!("this {noun} already exists, as `{twin}`"))
            }
            (None, Some(name)) => {
                (Reason::NameTaken, format!("an index or a constraint is already named `{name}`"))
            }
            (None, None) if given.is_some() => return Ok(given.map(Into::into)),
            (None, None) => {
                let parts = self.definition.labels.iter().chain(&self.definition.properties);
                let mut name = parts.fold(prefix.to_owned(), |name, it| name + "_" + &it.text);
                while is_taken(catalog, &name) {
                    name.push('_');
                }
                return Ok(Some(name));
            }
        };
        if self.definition.if_not_exists {
            Ok(None)
        } else {
            Err(self.refused(message).because(reason).with_hint("add IF NOT EXISTS"))
        }
    }

    /// Creates an index that has no options.
    pub fn create_index(&self, tx: &mut WriteTx, name: &str, kind: IndexKind) -> Result<()> {
        if self.definition.on_relationships {
            return Ok(tx.create_edge_index(name, kind, &self.labels, &self.keys)?);
        }
        Ok(tx.create_index(name, kind, &self.labels, &self.keys)?)
    }
}

/// Returns false if the index already exists.
pub(super) fn create(
    tx: &mut WriteTx,
    wanted: &Wanted,
    (kind, prefix): (IndexKind, &str),
    evaluate: Evaluate,
) -> Result<bool> {
    let on_edges = wanted.definition.on_relationships;
    let vector = match &wanted.definition.options {
        _ if kind != IndexKind::Vector => None,
        Some(options) => {
            let read = vector_options::read(&evaluate(tx, options)?, on_edges);
            Some(read.map_err(|error| error.at(options.span))?)
        }
        None => Some(vector_options::read(&Value::Null, on_edges)?),
    };
    // Queries refer to a full-text index by name, so an identical one under a new name is allowed.
    let may_repeat = kind == IndexKind::FullText;
    let stand_in = match wanted.definition.kind {
        ast::IndexKind::Text => Some(StandIn::Text),
        ast::IndexKind::Point => Some(StandIn::Point),
        _ => None,
    };
    let is_twin = |index: &&Index| {
        wanted.is_like(index, kind)
            && index.stand_in() == stand_in
            && (!may_repeat
                || wanted.given_name.as_ref().is_none_or(|name| name.text == index.name))
    };
    let twin = tx.catalog().indexes().iter().find(is_twin).map(|index| &*index.name);
    let Some(name) = wanted.free_name(tx.catalog(), "index", prefix, twin)? else {
        return Ok(false);
    };
    match vector {
        Some(options) => tx.create_vector_index(&name, wanted.labels[0], &wanted.keys, options)?,
        None => wanted.create_index(tx, &name, kind)?,
    }
    if let Some(stand_in) = stand_in {
        tx.mark_stand_in(&name, stand_in);
    }
    Ok(true)
}

/// Drops an index, or else a constraint. Returns false if `if_exists` applies.
pub(super) fn drop(
    tx: &mut WriteTx,
    name: &Name,
    is_constraint: bool,
    if_exists: bool,
) -> Result<bool> {
    let [what, other] =
        if is_constraint { ["constraint", "INDEX"] } else { ["index", "CONSTRAINT"] };
    let catalog = tx.catalog();
    if !is_taken(catalog, &name.text) {
        let indexes = catalog.indexes().iter().map(|index| &*index.name);
        let names = indexes.chain(catalog.constraints().iter().map(|it| &*it.name));
        let error = refused(name, format!("there is no {what} named `{}`", name.text))
            .because(if is_constraint { Reason::NoSuchConstraint } else { Reason::NoSuchIndex });
        return if if_exists { Ok(false) } else { Err(error.suggesting(&name.text, names)) };
    }
    if catalog.index(&name.text).is_none_or(|index| index.kind.is_unique()) != is_constraint {
        return Err(refused(name, format!("`{}` is no {what}", name.text))
            .with_hint(format!("use DROP {other}")));
    }
    if is_constraint { tx.drop_constraint(&name.text) } else { tx.drop_index(&name.text) }?;
    Ok(true)
}
