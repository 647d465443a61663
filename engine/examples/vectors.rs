//! Fills a vector index with vectors that were computed elsewhere, and times searches of it.
//! `bench/vectors/README.md` explains the commands.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter, ErrorKind, Read, Write, stdout};
use std::time::Instant;

use chronicle_engine::vector::{VectorOptions, VectorQuery};
use chronicle_engine::{Entity, Graph, Store, Value};
use serde_json::json;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: vectors STORE (invent COUNT | define DIMENSIONS MODEL | waiting \
    | fill VECTORS.npy BATCH | query QUERIES.npy K [ONE_IN] | erase COUNT)";
const INDEX: &str = "history_meaning";

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (folder, command) = arguments.split_first().ok_or(USAGE)?;
    let store = &Store::open(folder)?;
    match *command {
        ["invent", count] => invent(store, count.parse()?),
        ["define", dimensions, model] => define(store, dimensions.parse()?, model),
        ["waiting"] => waiting(store),
        ["fill", file, batch] => fill(store, Rows::open(file)?, batch.parse()?),
        ["query", file, limit] => query(store, Rows::open(file)?, limit.parse()?, 1),
        ["query", file, limit, one_in] => {
            query(store, Rows::open(file)?, limit.parse()?, one_in.parse()?)
        }
        ["erase", count] => erase(store, count.parse()?),
        _ => Err(USAGE.into()),
    }
}

/// The rows of a `.npy` file that holds a matrix of 32-bit floats.
struct Rows {
    file: BufReader<File>,
    row: Vec<u8>,
}

impl Rows {
    fn open(path: &str) -> Result<Self> {
        let (mut file, mut start) = (BufReader::new(File::open(path)?), [0; 10]);
        file.read_exact(&mut start)?;
        let mut header = vec![0; u16::from_le_bytes([start[8], start[9]]).into()];
        file.read_exact(&mut header)?;
        let header = String::from_utf8_lossy(&header);
        let shape = header.strip_prefix("{'descr': '<f4', 'fortran_order': False, 'shape': (");
        let width = shape.and_then(|shape| shape.split([',', ')']).nth(1)?.trim().parse().ok());
        let width: usize = width.ok_or("the file must hold a matrix of float32, by rows")?;
        Ok(Self { file, row: vec![0; width * 4] })
    }

    fn next(&mut self) -> Result<Option<Vec<f32>>> {
        match self.file.read_exact(&mut self.row) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
            other => other?,
        }
        Ok(Some(self.row.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()))
    }
}

fn invent(store: &Store, count: u64) -> Result {
    store.write(|tx| {
        let passage = tx.name("passage");
        (0..count).try_for_each(|_| Ok(tx.create_node(&[passage], &[]).map(drop)?))
    })
}

fn define(store: &Store, dimensions: usize, model: &str) -> Result {
    let (dimensions, model) = (Some(dimensions), Some(model.into()));
    store.write(|tx| {
        let [passage, speaker, text] = ["passage", "speaker", "text"].map(|name| tx.name(name));
        let options = VectorOptions { dimensions, model, ..VectorOptions::default() };
        Ok(tx.create_vector_index(INDEX, passage, &[speaker, text], options)?)
    })
}

fn waiting(store: &Store) -> Result {
    let mut out = BufWriter::new(stdout().lock());
    for waiting in store.waiting_for_vectors(INDEX, usize::MAX)? {
        let values: Vec<_> = waiting.values.iter().map(Value::as_str).collect();
        writeln!(out, "{}", json!({"node": waiting.node.0, "values": values}))?;
    }
    Ok(out.flush()?)
}

fn fill(store: &Store, mut rows: Rows, batch_size: usize) -> Result {
    let began = Instant::now();
    loop {
        let (asked, mut batch) = (Instant::now(), Vec::new());
        let waiting = store.waiting_for_vectors(INDEX, batch_size)?;
        let last_wait = asked.elapsed();
        for waiting in waiting {
            batch.extend(rows.next()?.map(|vector| (waiting, vector)));
        }
        if store.add_vectors(INDEX, &batch)? == 0 {
            let counts = store.vector_counts(INDEX)?;
            let report = json!({
                "seconds": began.elapsed().as_secs_f64(),
                "last_waiting_ms": last_wait.as_secs_f64() * 1e3,
                "with_vector": counts.with_vector,
                "total": counts.total,
            });
            return Ok(writeln!(stdout(), "{report}")?);
        }
    }
}

fn query(store: &Store, mut rows: Rows, limit: usize, one_in: u64) -> Result {
    let id = |of| match of {
        Entity::Node(node) => node.0,
        Entity::Edge(edge) => edge.id,
    };
    let keep = |of| Ok(id(of).is_multiple_of(one_in));
    while let Some(vector) = rows.next()? {
        let vector: Vec<f64> = vector.into_iter().map(f64::from).collect();
        let (began, query) = (Instant::now(), VectorQuery::new(&vector, limit));
        let found = store.snapshot()?.nearest(INDEX, &VectorQuery { keep: &keep, ..query })?;
        let ms = began.elapsed().as_secs_f64() * 1e3;
        let nodes: Vec<u64> = found.iter().map(|it| id(it.of)).collect();
        writeln!(stdout(), "{}", json!({"ms": ms, "nodes": nodes}))?;
    }
    Ok(())
}

/// Erases passages from the middle of a store that `invent` made.
fn erase(store: &Store, count: u64) -> Result {
    let (began, first) = (Instant::now(), store.snapshot()?.node_count(None)? / 2);
    let mut nodes = (first..first + count).map(chronicle_engine::NodeId);
    store.erase(|tx| nodes.try_for_each(|node| tx.delete_node(node).map(drop)))?;
    Ok(writeln!(stdout(), "{}", json!({"seconds": began.elapsed().as_secs_f64()}))?)
}
