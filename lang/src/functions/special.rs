//! Names and describes the functions that need more than their arguments: the aggregates, which
//! take many rows, and the functions that read the graph. The executor computes them.

use super::name_in;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AggregateFunction {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    Collect,
    Stdev,
    StdevP,
    PercentileCont,
    PercentileDisc,
}

/// The functions that read the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GraphFunction {
    Labels,
    Type,
    Keys,
    Properties,
    /// The binder makes this a subscript.
    Property,
}

/// Each row gives a function, its signature and its description.
const AGGREGATES: &[(AggregateFunction, &str, &str)] = &[
    (AggregateFunction::Avg, "avg(value)", "The mean of numbers or durations."),
    (AggregateFunction::Collect, "collect(value)", "A list of the values that are not null."),
    (
        AggregateFunction::Count,
        "count(value)",
        "How many values are not null; count(*) counts rows.",
    ),
    (AggregateFunction::Max, "max(value)", "The greatest value."),
    (AggregateFunction::Min, "min(value)", "The least value."),
    (
        AggregateFunction::PercentileCont,
        "percentileCont(number, share)",
        "A percentile, interpolated.",
    ),
    (
        AggregateFunction::PercentileDisc,
        "percentileDisc(number, share)",
        "A percentile that is one of the values.",
    ),
    (AggregateFunction::Stdev, "stDev(number)", "The standard deviation of a sample."),
    (AggregateFunction::StdevP, "stDevP(number)", "The standard deviation of a whole population."),
    (AggregateFunction::Sum, "sum(value)", "The sum of numbers or durations."),
];

const GRAPH_FUNCTIONS: &[(GraphFunction, &str, &str)] = &[
    (GraphFunction::Keys, "keys(map | node | relationship)", "The property keys."),
    (GraphFunction::Labels, "labels(node)", "The labels."),
    (
        GraphFunction::Properties,
        "properties(map | node | relationship)",
        "The properties, as a map.",
    ),
    (
        GraphFunction::Properties,
        "apoc.any.properties(map | node | relationship)",
        "The same as properties().",
    ),
    (
        GraphFunction::Property,
        "apoc.any.property(map | node | relationship, key)",
        "The property with this key.",
    ),
    (GraphFunction::Type, "type(relationship)", "The type."),
];

fn look_up<T: Copy>(table: &[(T, &str, &str)], name: &str) -> Option<T> {
    table
        .iter()
        .find(|(_, signature, _)| name_in(signature).eq_ignore_ascii_case(name))
        .map(|row| row.0)
}

/// Returns the name, signature and description of each function that needs the graph or many rows.
pub(crate) fn special_functions() -> impl Iterator<Item = [&'static str; 3]> {
    let texts = AGGREGATES
        .iter()
        .map(|row| (row.1, row.2))
        .chain(GRAPH_FUNCTIONS.iter().map(|row| (row.1, row.2)));
    let exists =
        ("exists(pattern | property)", "Whether a pattern has a match, or a property a value.");
    texts
        .chain([exists])
        .map(|(signature, description)| [name_in(signature), signature, description])
}

impl AggregateFunction {
    pub fn named(name: &str) -> Option<Self> {
        look_up(AGGREGATES, name)
    }
}

impl GraphFunction {
    pub fn named(name: &str) -> Option<Self> {
        look_up(GRAPH_FUNCTIONS, name)
    }
}
