//! Lists the indexes and the constraints, in Neo4j's terms.

use chronicle_engine::vector::Similarity;
use chronicle_engine::{Catalog, Index, IndexKind, Name, Requirement, Value};

use super::sorted;
use crate::Result;
use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{count, invalid, string};

/// What an index or a constraint covers.
#[derive(Clone, Copy)]
struct Subject<'c> {
    catalog: &'c Catalog,
    name: &'c str,
    on_edges: bool,
    labels: &'c [Name],
    keys: &'c [Name],
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl<'c> Subject<'c> {
    fn of(catalog: &'c Catalog, index: &'c Index) -> Self {
        let Index { name, labels, keys, .. } = index;
        Self { catalog, name, on_edges: index.is_on_edges(), labels, keys }
    }

    fn entity_type(self) -> &'static str {
        if self.on_edges { "RELATIONSHIP" } else { "NODE" }
    }

    /// Returns the entity type, the labels and the keys.
    fn columns(self) -> [Value; 3] {
        let texts = |names: &[Name]| names.iter().map(|name| self.catalog.text(*name)).collect();
        [self.entity_type().into(), texts(self.labels), texts(self.keys)]
    }

    /// Returns the part of a `CREATE` that has the name and the pattern, and the list of properties.
    fn cypher(self) -> (String, String) {
        let join = |names: &[Name], before: &str, between: &str| {
            let each = names.iter().map(|it| before.to_owned() + &quoted(&self.catalog.text(*it)));
            each.collect::<Vec<_>>().join(between)
        };
        let (name, labels) = (quoted(self.name), join(self.labels, "", "|"));
        if self.on_edges {
            (format!("{name} FOR ()-[r:{labels}]-()"), join(self.keys, "r.", ", "))
        } else {
            (format!("{name} FOR (n:{labels})"), join(self.keys, "n.", ", "))
        }
    }

    /// Returns the statement that creates a constraint. One without a requirement is uniqueness.
    fn create_constraint(self, requirement: Option<&Requirement>) -> String {
        let (head, properties) = self.cypher();
        let predicate = match requirement {
            None => "UNIQUE".into(),
            Some(Requirement::Exists) => "NOT NULL".into(),
            Some(Requirement::Key) => format!("{} KEY", self.entity_type()),
            Some(typed @ Requirement::Type(_)) => {
                format!(":: {}", typed.type_text().unwrap_or_default())
            }
        };
        format!("CREATE CONSTRAINT {head} REQUIRE ({properties}) IS {predicate}")
    }
}

/// Returns the settings of a vector index under the names that Neo4j gives them.
fn settings(index: &Index) -> impl Iterator<Item = (&'static str, Value)> {
    let settings = index.vector().into_iter().flat_map(|options| {
        let similarity = match options.similarity {
            Similarity::Cosine => "COSINE",
            Similarity::Euclidean => "EUCLIDEAN",
        };
        [
            ("vector.dimensions", options.dimensions.map(count).into()),
            ("vector.similarity_function", similarity.into()),
            ("vector.model", options.model.as_deref().into()),
        ]
    });
    settings.filter(|(_, value): &(&str, Value)| !value.is_null())
}

/// Returns the statement that creates an index, or `None` if only a host can create it.
fn create_index(catalog: &Catalog, index: &Index) -> Option<String> {
    let subject = Subject::of(catalog, index);
    let (head, properties) = subject.cypher();
    if index.kind.is_unique() {
        let requirement = catalog.constraint(&index.name).map(|it| &it.requirement);
        return Some(subject.create_constraint(requirement));
    } else if index.kind == IndexKind::FullText {
        return Some(format!("CREATE FULLTEXT INDEX {head} ON EACH [{properties}]"));
    }
    let statement = format!("CREATE {} INDEX {head} ON ({properties})", index.type_name());
    let Some(vector) = index.vector() else { return Some(statement) };
    let settings = settings(index).map(|(key, value)| match value.as_int() {
        Some(number) => format!("`{key}`: {number}"),
        None => format!("`{key}`: '{}'", string(&value)),
    });
    let settings = settings.collect::<Vec<_>>().join(", ");
    vector.model.is_none().then(|| format!("{statement} OPTIONS {{indexConfig: {{{settings}}}}}"))
}

pub(super) fn indexes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let catalog = context.catalog();
    let is_wanted = |index: &&Index| arguments[0].as_str().is_none_or(|it| it == index.type_name());
    let rows = catalog.indexes().iter().filter(is_wanted).map(|index| {
        let head = [&*index.name, "ONLINE", index.type_name()].map(Value::from);
        let tail = [
            index.kind.is_unique().then_some(&*index.name).into(),
            Value::map([("indexConfig", Value::map(settings(index)))]),
            100.0.into(),
            create_index(catalog, index).into(),
            format!("{}-1.0", index.type_name().to_lowercase()).into(),
            "".into(),
            Value::Null,
            Value::Null,
        ];
        [&head[..], &Subject::of(catalog, index).columns(), &tail].concat()
    });
    sorted(context, rows)
}

pub(super) fn constraints(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let catalog = context.catalog();
    let only_unique = (catalog.indexes().iter())
        .filter(|index| index.kind.is_unique() && catalog.constraint(&index.name).is_none())
        .map(|index| (Subject::of(catalog, index), None));
    let others = catalog.constraints().iter().map(|it| {
        let (name, labels) = (&it.name, std::slice::from_ref(&it.label));
        let subject = Subject { catalog, name, on_edges: it.on_edges, labels, keys: &it.keys };
        (subject, Some(&it.requirement))
    });
    let rows = only_unique.chain(others).map(|(subject, requirement)| {
        let entity = subject.entity_type();
        let kind = match requirement {
            None if subject.on_edges => "RELATIONSHIP_UNIQUENESS".into(),
            None => "UNIQUENESS".into(),
            Some(Requirement::Key) => format!("{entity}_KEY"),
            Some(Requirement::Exists) => format!("{entity}_PROPERTY_EXISTENCE"),
            Some(Requirement::Type(_)) => format!("{entity}_PROPERTY_TYPE"),
        };
        let tail = [
            catalog.index(subject.name).map(|index| &*index.name).into(),
            requirement.and_then(Requirement::type_text).into(),
            subject.create_constraint(requirement).into(),
        ];
        [&[subject.name.into(), kind.into()][..], &subject.columns(), &tail].concat()
    });
    sorted(context, rows)
}

pub(super) fn await_index(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (name, catalog) = (string(&arguments[0]), context.catalog());
    if catalog.index(name).is_some() {
        return Ok(Vec::new());
    }
    Err(invalid(format!("there is no index named `{name}`"))
        .suggesting(name, catalog.indexes().iter().map(|index| &*index.name)))
}
