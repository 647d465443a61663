//! Defines the functions `apoc.map.*`.

use std::sync::Arc;

use super::coll::{Bag, bag};
use super::{items, list_of, nested, plain_text};
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{Fields, invalid, list, string};
use crate::{Map, Result, Value};

/// The bytes of an entry in a map, without those of its key's text.
const ENTRY_BYTES: usize = 64;

type Entry = (Arc<str>, Value);

pub const FUNCTIONS: &[FunctionDefinition] = &[
    ("apoc.map.mergeList(maps :: LIST<MAP>) :: MAP", |meter, arguments| {
        map_of(meter, items(meter, &arguments[0])?.iter().flat_map(entries).map(Ok))
    }),
    ("apoc.map.fromValues(values :: LIST) :: MAP", |meter, arguments| {
        let pairs = items(meter, &arguments[0])?.chunks(2);
        map_of(meter, pairs.map(|pair| entry(&pair[0], pair.get(1))))
    }),
    ("apoc.map.groupBy(maps :: LIST<MAP>, key :: STRING NOT NULL) :: MAP", |meter, arguments| {
        let keyed = items(meter, &arguments[0])?.iter().filter_map(|map| {
            let key = map.as_map()?.get(string(&arguments[1])).filter(|key| !key.is_null())?;
            Some(entry(key, Some(map)))
        });
        map_of(meter, keyed)
    }),
    (
        "apoc.map.removeKey(map :: MAP, key :: STRING, config :: MAP = {}) :: MAP",
        |meter, arguments| remove(meter, arguments, &Bag::from([(&arguments[1], 1)])),
    ),
    (
        "apoc.map.removeKeys(map :: MAP, keys :: LIST<STRING>, config :: MAP = {}) :: MAP",
        |meter, arguments| remove(meter, arguments, &bag(meter, &arguments[1..2])?),
    ),
    (
        "apoc.map.clean(map :: MAP, keys :: LIST<STRING>, values :: LIST) :: MAP",
        |meter, arguments| {
            let (keys, values) = (bag(meter, &arguments[1..2])?, bag(meter, &arguments[2..])?);
            let has = |bag: &Bag, value: Value| bag.contains_key(&value);
            meter.touch(&arguments[..1])?;
            let kept = entries(&arguments[0]).filter(|(key, value)| {
                let has_text = plain_text(value).is_ok_and(|text| has(&values, text.into()));
                let is_unwanted = value.is_null() || has_text || has(&values, value.clone());
                !is_unwanted && !has(&keys, key.clone().into())
            });
            map_of(meter, kept.map(Ok))
        },
    ),
    (
        "apoc.map.get(map :: MAP, key :: STRING NOT NULL, otherwise :: ANY = null, \
         fail :: BOOLEAN = true) :: ANY",
        |_, arguments| get(&arguments[0], &arguments[1], &arguments[2], &arguments[3]),
    ),
    (
        "apoc.map.submap(map :: MAP, keys :: LIST<STRING NOT NULL>, defaults :: LIST = [], \
         fail :: BOOLEAN = true) :: MAP",
        |meter, arguments| {
            let defaults = list(&arguments[2]).iter().chain(std::iter::repeat(&Value::Null));
            let found = items(meter, &arguments[1])?.iter().zip(defaults).map(|(key, default)| {
                entry(key, Some(&get(&arguments[0], key, default, &arguments[3])?))
            });
            if arguments[1].is_null() { Ok(Value::Null) } else { map_of(meter, found) }
        },
    ),
    (
        "apoc.map.values(map :: MAP, keys :: LIST<STRING> = [], addNulls :: BOOLEAN = false) :: LIST",
        |meter, arguments| {
            let missing = (arguments[2].as_bool() == Some(true)).then_some(&Value::Null);
            let find = |key: &Value| arguments[0].as_map()?.get(key.as_str()?);
            let keys = items(meter, &arguments[1])?.iter();
            nested(meter, list_of(meter, keys.filter_map(|key| find(key).or(missing)))?)
        },
    ),
];

pub const TAKING_NULL: &[FunctionDefinition] = &[
    ("apoc.map.merge(first :: MAP, second :: MAP) :: MAP", |meter, arguments| {
        map_of(meter, arguments.iter().flat_map(entries).map(Ok))
    }),
    ("apoc.map.setKey(map :: MAP, key :: STRING, value :: ANY) :: MAP", |meter, arguments| {
        let new = entry(&arguments[1], Some(&arguments[2]));
        map_of(meter, entries(&arguments[0]).map(Ok).chain([new]))
    }),
    ("apoc.map.fromPairs(pairs :: LIST<LIST>) :: MAP", |meter, arguments| {
        let pairs = items(meter, &arguments[0])?.iter().map(list);
        map_of(meter, pairs.filter_map(|pair| Some(entry(pair.first()?, pair.get(1)))))
    }),
    ("apoc.map.fromLists(keys :: LIST<STRING>, values :: LIST) :: MAP", |meter, arguments| {
        let (keys, values) = (items(meter, &arguments[0])?, items(meter, &arguments[1])?);
        if keys.len() != values.len() {
            return Err(invalid(format!(
                "there are {} keys but {} values",
                keys.len(),
                values.len()
            )));
        }
        map_of(meter, keys.iter().zip(values).map(|(key, value)| entry(key, Some(value))))
    }),
];

fn entries(map: &Value) -> impl Iterator<Item = Entry> {
    map.as_map().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone()))
}

fn entry(key: &Value, value: Option<&Value>) -> Result<Entry> {
    let key = match key {
        Value::Null => return Err(invalid("the key of a map cannot be null")),
        Value::Str(text) => text.clone(),
        other => plain_text(other)?.into(),
    };
    Ok((key, value.cloned().into()))
}

fn collect(meter: &Meter, entries: impl Iterator<Item = Result<Entry>>) -> Result<Map> {
    let charged = |entry: Result<Entry>| {
        let entry = entry?;
        meter.scan(entry.0.len())?;
        meter.charge(ENTRY_BYTES).map(|()| entry)
    };
    entries.map(charged).collect()
}

/// Builds a map. Of two entries with one key, the later one stays.
fn map_of(meter: &Meter, entries: impl Iterator<Item = Result<Entry>>) -> Result<Value> {
    nested(meter, collect(meter, entries)?.into())
}

fn get(map: &Value, key: &Value, default: &Value, fail: &Value) -> Result<Value> {
    match map.as_map().and_then(|map| map.get(string(key))) {
        None if default.is_null() && fail.as_bool() == Some(true) => {
            let key: String = string(key).chars().take(60).collect();
            Err(invalid(format!("the map has no key `{key}`"))
                .with_hint("give a default, or false as the last argument"))
        }
        found => Ok(found.unwrap_or(default).clone()),
    }
}

fn remove(meter: &Meter, arguments: &[Value], keys: &Bag) -> Result<Value> {
    let is_recursive = Fields::only(&arguments[2], &["recursive"])?.flag("recursive")?;
    without(meter, &arguments[0], keys, is_recursive)
}

/// Removes keys from a map. If that is recursive, a map inside that is left empty goes too.
fn without(meter: &Meter, value: &Value, keys: &Bag, is_recursive: bool) -> Result<Value> {
    let inner = |value: Value| match is_recursive {
        true => without(meter, &value, keys, true)
            .map(|it| it.as_map().is_none_or(|map| !map.is_empty()).then_some(it)),
        false => Ok(Some(value)),
    };
    match value {
        Value::Map(_) => {
            let kept = entries(value).filter(|it| !keys.contains_key(&Value::from(it.0.clone())));
            let kept = kept.filter_map(|(key, value)| {
                Some(inner(value).transpose()?.map(|value| (key, value)))
            });
            Ok(collect(meter, kept)?.into())
        }
        Value::List(items) => Ok(meter
            .collect(items.iter().cloned().map(inner).filter_map(Result::transpose))?
            .into()),
        other => Ok(other.clone()),
    }
}
