//! Checks that the encoding of the version 1 rows never changes.

use std::fs::File;
use std::sync::Arc;

use chronicle_engine::Store;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{each, v1};
use crate::extract::Entity;
use crate::extract::aliases::Candidate;
use crate::extract::screens::Screens;
use crate::history::evidence::classifier::Boilerplate;
use crate::history::fold::log::Edit;
use crate::history::fold::patches;
use crate::history::fold::resolver::Entry;
use crate::history::fold::sessions;
use crate::history::fold::shard::ShardEntry;
use crate::history::schema::Meta;

/// Decodes a row and returns its fields by name. It also checks that the row encodes to the same
/// bytes again, and that converting it to its working type and back loses nothing.
fn read_as<R: Serialize + DeserializeOwned>(bytes: &[u8], there_and_back: fn(R) -> R) -> Value {
    let row: R = postcard::from_bytes(bytes).unwrap();
    assert_eq!(postcard::to_stdvec(&row).unwrap(), bytes);
    let fields = serde_json::to_value(&row).unwrap();
    let mut sorted = [fields.clone(), serde_json::to_value(there_and_back(row)).unwrap()];
    for counts in sorted.iter_mut().filter_map(|row| row.get_mut("counts")?.as_array_mut()) {
        counts.sort_by_key(Value::to_string);
    }
    assert_eq!(sorted[0], sorted[1]);
    fields
}

fn read(table: &str, bytes: &[u8]) -> Value {
    match table {
        "meta" => read_as::<v1::Meta>(bytes, |row| Meta::from(row).into()),
        "sessions" => read_as::<v1::Session>(bytes, |row| (&sessions::Row::from(row)).into()),
        "shards" => read_as::<v1::Shard>(bytes, |row| v1::Shard {
            entities: each(each::<_, Arc<Entity>>(row.entities).iter().map(Arc::as_ref)),
            sightings: each(each::<_, ShardEntry<u32>>(row.sightings)),
        }),
        "ids" => read_as::<v1::Entry>(bytes, |row| (&Entry::from(row)).into()),
        "families" => read_as::<Vec<v1::Candidate>>(bytes, |row| each(each::<_, Candidate>(row))),
        "edits" => read_as::<Vec<v1::Edit>>(bytes, |row| each(each::<_, Edit>(row))),
        "patches" => read_as::<v1::Accepted>(bytes, |row| patches::Row::from(row).into()),
        "runs" => read_as::<v1::Run>(bytes, |row| row),
        "chrome" => read_as::<v1::Boilerplate>(bytes, |row| Boilerplate::from(row).into()),
        "screens" => read_as::<Vec<v1::Known>>(bytes, |row| Screens::from(row).into()),
        other => panic!("no table {other}"),
    }
}

#[test]
fn every_row_that_the_release_wrote_is_read_and_written_alike() {
    let folder = tempfile::tempdir().unwrap();
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/format-1/backup.tar");
    tar::Archive::new(File::open(backup).unwrap()).unpack(&folder).unwrap();
    let store = Store::open(folder.path().join("store")).unwrap();
    for table in "meta sessions shards ids families edits patches runs chrome screens".split(' ') {
        let rows = store.snapshot().unwrap().side_prefix(table, &[]).unwrap();
        assert!(!rows.is_empty(), "{table}");
        rows.iter().for_each(|(_, bytes)| drop(read(table, bytes)));
    }
}

/// If two fields of the same type or two variants are swapped, every row still decodes but means
/// something else. To catch that, each line of `v1.txt` holds a row's bytes and its expected
/// fields, and no two of those fields have the same value.
#[test]
fn every_field_and_variant_keeps_its_place() {
    for line in include_str!("v1.txt").lines() {
        let [table, hex, fields] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
        assert_eq!(read(table, &bytes), serde_json::from_str::<Value>(fields).unwrap());
    }
}
