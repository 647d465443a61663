//! Defines the procedures that describe what a graph holds, in the shapes that Neo4j's tools read.
//!
//! `survey` reads the graph. `neo4j` and `meta` make the rows of `db.schema.*` and `apoc.meta.*`
//! from it, and `indexed` those of `apoc.schema.*`. They read only the graph that the query reads.
//!
//! May use: `arguments`, `scan`.

mod indexed;
mod meta;
mod neo4j;
mod survey;
pub(super) mod type_names;

use crate::Value;
use crate::host::ProcedureDefinition;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "db.schema.visualization() :: (nodes :: LIST<MAP>, relationships :: LIST<MAP>)",
        "The labels, and the relationship types that lead from each to each.",
        neo4j::visualization,
    ),
    (
        "db.schema.nodeTypeProperties() \
         :: (nodeType, nodeLabels, propertyName, propertyTypes, mandatory)",
        "The properties of the nodes with each set of labels.",
        neo4j::node_type_properties,
    ),
    (
        "db.schema.relTypeProperties() :: (relType, propertyName, propertyTypes, mandatory)",
        "The properties of the relationships of each type.",
        neo4j::rel_type_properties,
    ),
    (
        "apoc.meta.schema(config :: MAP = {}) :: (value :: MAP)",
        "A map that describes each label and relationship type. Options: sample, maxRels",
        meta::schema,
    ),
    (
        "apoc.meta.data(config :: MAP = {}) :: (label, property, count, unique, index, existence, \
         type, array, other, otherLabels, elementType)",
        "A row for each property and relationship type of each label. Options: sample, maxRels",
        meta::data,
    ),
    (
        "apoc.meta.graph(config :: MAP = {}) :: (nodes :: LIST<MAP>, relationships :: LIST<MAP>)",
        "The labels, and the types between them that a sample shows. Options: sample, maxRels",
        meta::graph,
    ),
    (
        "apoc.schema.nodes(config :: MAP = {}) :: (name, label, properties, status, type, failure, \
         populationProgress, size, valuesSelectivity, userDescription)",
        "The indexes and the constraints of nodes. Options: labels, excludeLabels",
        indexed::nodes,
    ),
    (
        "apoc.schema.properties.distinct(label :: STRING, key :: STRING) :: (value :: LIST)",
        "The different values that the nodes of a label have for a property.",
        indexed::distinct,
    ),
    (
        "apoc.meta.stats() :: (labelCount, relTypeCount, propertyKeyCount, nodeCount, relCount, \
         labels, relTypes, relTypesCount, stats)",
        "The numbers of nodes and relationships, by label and type.",
        meta::stats,
    ),
    (
        "dbms.components() :: (name :: STRING, versions :: LIST<STRING>, edition :: STRING)",
        "The release of Neo4j whose Cypher this database follows, and its own version.",
        |_, _| {
            // Clients choose their syntax by the version in the first row.
            let rows = [
                ("Neo4j Kernel", "5.26.0", "community"),
                ("Cypher", "5", ""),
                ("Chronicle", env!("CARGO_PKG_VERSION"), ""),
            ];
            let row = |(name, version, edition): (&str, &str, &str)| {
                vec![name.into(), Value::from_iter([version]), edition.into()]
            };
            Ok(rows.map(row).into())
        },
    ),
];
