//! Reads the `OPTIONS` of `CREATE VECTOR INDEX`.

use chronicle_engine::vector::{MAX_DIMENSIONS, Similarity, VectorOptions};

use super::arguments::Fields;
use crate::{Result, Value};

/// The last three tune the index that Neo4j builds, and mean nothing to this one.
const SETTINGS: [&str; 5] = [
    "vector.dimensions",
    "vector.similarity_function",
    "vector.hnsw.m",
    "vector.hnsw.ef_construction",
    "vector.quantization.enabled",
];

pub(crate) fn read(options: &Value, on_edges: bool) -> Result<VectorOptions> {
    let as_map = |value| Value::as_map(value).map(|_| value);
    let all = Value::map([("OPTIONS", options.clone())]);
    let options = Fields(&all).get("OPTIONS", "a map", as_map)?.unwrap_or(&Value::Null);
    let options = Fields::only(options, &["indexConfig", "indexProvider"])?;
    let settings = options.get("indexConfig", "a map", as_map)?.unwrap_or(&Value::Null);
    let settings = Fields::only(settings, &SETTINGS)?;
    let in_range = format!("an integer from 1 to {MAX_DIMENSIONS}");
    let dimensions = settings.get(SETTINGS[0], &in_range, |value| {
        usize::try_from(value.as_int()?).ok().filter(|it| (1..=MAX_DIMENSIONS).contains(it))
    })?;
    let similarity = settings.get(SETTINGS[1], "'cosine' or 'euclidean'", |value| match &*value
        .as_str()?
        .to_lowercase()
    {
        "cosine" => Some(Similarity::Cosine),
        "euclidean" => Some(Similarity::Euclidean),
        _ => None,
    })?;
    Ok(VectorOptions {
        dimensions,
        similarity: similarity.unwrap_or_default(),
        on_edges,
        model: None,
    })
}
