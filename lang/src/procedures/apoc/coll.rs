//! Defines the functions `apoc.coll.*`. Those that treat lists as sets keep the order in which
//! items first occur.

use std::cmp::Ordering;

use chronicle_grammar::ast::ComparisonOp;
use indexmap::IndexMap;

use super::{items, list_of, nested, plain_text};
use crate::budget::Meter;
use crate::functions::operators::compare;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{count, invalid, size, string};
use crate::{Result, Value};

/// The bytes of an entry in a [`Bag`].
const ENTRY_BYTES: usize = 48;

pub const FUNCTIONS: &[FunctionDefinition] = &[
    ("apoc.coll.toSet(list :: LIST) :: LIST", |meter, arguments| {
        list_of(meter, bag(meter, arguments)?.into_keys())
    }),
    ("apoc.coll.sum(list :: LIST<NUMBER>) :: FLOAT", |meter, arguments| {
        Ok(sum(meter, &arguments[0])?.map(|(sum, _)| sum).into())
    }),
    ("apoc.coll.avg(list :: LIST<NUMBER>) :: FLOAT", |meter, arguments| {
        Ok(sum(meter, &arguments[0])?.map(|(sum, count)| sum / count).into())
    }),
    ("apoc.coll.min(list :: LIST) :: ANY", |meter, arguments| {
        extreme(meter, &arguments[0], ComparisonOp::Less)
    }),
    ("apoc.coll.max(list :: LIST) :: ANY", |meter, arguments| {
        extreme(meter, &arguments[0], ComparisonOp::Greater)
    }),
    ("apoc.coll.subtract(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        let [first, second] = bags(meter, arguments)?;
        list_of(meter, first.into_keys().filter(|item| !second.contains_key(item)))
    }),
    ("apoc.coll.removeAll(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        let (all, unwanted) = (items(meter, &arguments[0])?, bag(meter, &arguments[1..])?);
        list_of(meter, all.iter().filter(|item| !unwanted.contains_key(item)))
    }),
    ("apoc.coll.zip(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        match (items(meter, &arguments[0])?, items(meter, &arguments[1])?) {
            _ if arguments[1].is_null() => Ok(Value::Null),
            (first, second) => zip(meter, if second.is_empty() { &[] } else { first }, second),
        }
    }),
    ("apoc.coll.pairs(list :: LIST) :: LIST", |meter, arguments| {
        match items(meter, &arguments[0])? {
            all @ [_, _, ..] => zip(meter, all, &all[1..]),
            _ => zip(meter, &[], &[]),
        }
    }),
    ("apoc.coll.pairsMin(list :: LIST) :: LIST", |meter, arguments| {
        lists(meter, items(meter, &arguments[0])?.windows(2))
    }),
];

pub const TAKING_NULL: &[FunctionDefinition] = &[
    ("apoc.coll.sort(list :: LIST) :: LIST", |meter, arguments| {
        sorted(meter, &arguments[0], Value::cmp)
    }),
    (
        "apoc.coll.sortMaps(list :: LIST<MAP>, key :: STRING NOT NULL) :: LIST",
        |meter, arguments| {
            let key = string(&arguments[1]);
            let (key, ascends) = key.strip_prefix('^').map_or((key, false), |key| (key, true));
            sorted(meter, &arguments[0], |a, b| {
                let [a, b] = [a, b].map(|map| map.as_map()?.get(key).filter(|it| !it.is_null()));
                if ascends { a.cmp(&b) } else { b.cmp(&a) }
            })
        },
    ),
    (
        "apoc.coll.flatten(list :: LIST, recursive :: BOOLEAN = false) :: LIST",
        |meter, arguments| {
            let levels = if arguments[1].as_bool() == Some(true) { usize::MAX } else { 1 };
            let mut flat = Vec::new();
            flatten(meter, items(meter, &arguments[0])?, levels, &mut flat).map(|()| flat.into())
        },
    ),
    ("apoc.coll.contains(list :: LIST, item :: ANY) :: BOOLEAN", |meter, arguments| {
        Ok(items(meter, &arguments[0])?.contains(&arguments[1]).into())
    }),
    ("apoc.coll.containsAll(list :: LIST, items :: LIST) :: BOOLEAN", |meter, arguments| {
        let [held, wanted] = bags(meter, arguments)?;
        let has_all = wanted.keys().all(|item| held.contains_key(item));
        Ok((has_all && !held.is_empty() && !arguments[1].is_null()).into())
    }),
    ("apoc.coll.indexOf(list :: LIST, item :: ANY) :: INTEGER", |meter, arguments| {
        let found = items(meter, &arguments[0])?.iter().position(|item| *item == arguments[1]);
        Ok(found.map_or(Value::Int(-1), count))
    }),
    ("apoc.coll.occurrences(list :: LIST, item :: ANY) :: INTEGER", |meter, arguments| {
        Ok(count(items(meter, &arguments[0])?.iter().filter(|it| **it == arguments[1]).count()))
    }),
    ("apoc.coll.union(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        of_both(arguments, || list_of(meter, bag(meter, arguments)?.into_keys()))
    }),
    ("apoc.coll.unionAll(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        let (first, second) = (items(meter, &arguments[0])?, items(meter, &arguments[1])?);
        of_both(arguments, || list_of(meter, first.iter().chain(second)))
    }),
    ("apoc.coll.intersection(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        let [first, second] = bags(meter, arguments)?;
        list_of(meter, first.into_keys().filter(|item| second.contains_key(item)))
    }),
    ("apoc.coll.disjunction(first :: LIST, second :: LIST) :: LIST", |meter, arguments| {
        let [first, second] = bags(meter, arguments)?;
        let all = first.keys().chain(second.keys()).copied();
        let in_one = all.filter(|item| first.contains_key(item) != second.contains_key(item));
        of_both(arguments, || list_of(meter, in_one))
    }),
    ("apoc.coll.duplicates(list :: LIST) :: LIST", |meter, arguments| {
        list_of(meter, bag(meter, arguments)?.into_iter().filter(|it| it.1 > 1).map(|it| it.0))
    }),
    ("apoc.coll.frequencies(list :: LIST) :: LIST<MAP>", |meter, arguments| {
        let entry = |(item, times): (&Value, usize)| {
            Ok(Value::map([("item", item.clone()), ("count", count(times))]))
        };
        nested(meter, meter.list(bag(meter, arguments)?.into_iter().map(entry))?)
    }),
    ("apoc.coll.frequenciesAsMap(list :: LIST) :: MAP", |meter, arguments| {
        let mut counts: IndexMap<String, usize> = IndexMap::new();
        for (item, times) in bag(meter, arguments)? {
            let key = plain_text(item)?;
            meter.charge(ENTRY_BYTES + key.len())?;
            *counts.entry(key).or_default() += times;
        }
        Ok(Value::map(counts.into_iter().map(|(key, times)| (key, count(times)))))
    }),
    ("apoc.coll.partition(list :: LIST, size :: INTEGER NOT NULL) :: LIST", |meter, arguments| {
        match size(&arguments[1]) {
            0 => Err(invalid("the size of a partition must be 1 or more")),
            size => lists(meter, items(meter, &arguments[0])?.chunks(size)),
        }
    }),
];

/// The distinct items of a list, with how often each occurs.
pub type Bag<'v> = IndexMap<&'v Value, usize>;

/// Counts the items of some lists together.
pub fn bag<'v>(meter: &Meter, lists: &'v [Value]) -> Result<Bag<'v>> {
    let mut bag = Bag::new();
    for list in lists {
        for item in items(meter, list)? {
            let times = bag.entry(item).or_default();
            meter.charge(if *times == 0 { ENTRY_BYTES } else { 0 })?;
            *times += 1;
        }
    }
    Ok(bag)
}

fn bags<'v>(meter: &Meter, lists: &'v [Value]) -> Result<[Bag<'v>; 2]> {
    Ok([bag(meter, &lists[..1])?, bag(meter, &lists[1..])?])
}

/// Combines two lists, or returns one as it is if the other is null.
fn of_both(lists: &[Value], combine: impl FnOnce() -> Result<Value>) -> Result<Value> {
    match lists {
        [Value::Null, only] | [only, Value::Null] => Ok(only.clone()),
        _ => combine(),
    }
}

/// Returns the sum and the count of the numbers in a list, if it has any.
fn sum(meter: &Meter, list: &Value) -> Result<Option<(f64, f64)>> {
    let numbers = items(meter, list)?.iter().filter_map(Value::as_float);
    Ok(numbers.map(|number| (number, 1.0)).reduce(|a, b| (a.0 + b.0, a.1 + b.1)))
}

fn extreme(meter: &Meter, list: &Value, beats: ComparisonOp) -> Result<Value> {
    let best = items(meter, list)?.iter().reduce(|best, item| {
        if best.is_null() || compare(beats, item, best) == Some(true) { item } else { best }
    });
    Ok(best.cloned().into())
}

fn sorted(
    meter: &Meter,
    list: &Value,
    order: impl Fn(&Value, &Value) -> Ordering,
) -> Result<Value> {
    let mut all = meter.collect(items(meter, list)?.iter().cloned().map(Ok))?;
    all.sort_by(order);
    Ok(all.into())
}

fn flatten(meter: &Meter, list: &[Value], levels: usize, flat: &mut Vec<Value>) -> Result<()> {
    list.iter().try_for_each(|item| match item.as_list().filter(|_| levels > 0) {
        Some(inner) => meter.tick(1).and_then(|()| flatten(meter, inner, levels - 1, flat)),
        None => meter.charge(size_of::<Value>()).map(|()| flat.push(item.clone())),
    })
}

/// Pairs each of `first` with the item at its position in `second`, or with null.
fn zip(meter: &Meter, first: &[Value], second: &[Value]) -> Result<Value> {
    let second = second.iter().chain(std::iter::repeat(&Value::Null));
    lists(meter, first.iter().zip(second).map(|(a, b)| [a, b]))
}

fn lists<'v>(
    meter: &Meter,
    lists: impl Iterator<Item = impl IntoIterator<Item = &'v Value>>,
) -> Result<Value> {
    nested(meter, meter.collect(lists.map(|items| list_of(meter, items)))?.into())
}
