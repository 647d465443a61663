//! Defines the index of the passages' vectors. The server runs the model and supplies them.

use chronicle_engine::vector::VectorOptions;
use chronicle_engine::{Graph, NodeId};

use super::schema::Names;
use super::schema::indexes::VECTOR_INDEX;
use super::{Error, History, Result};

/// The average is taken over about this many vectors.
const SAMPLE: usize = 128;
/// The search for them ends after this many tries, which it takes only if few passages have one.
const MAX_PROBES: usize = 2048;

/// Returns the model whose vectors the history has.
pub fn vector_model(graph: &dyn Graph) -> Option<&str> {
    graph.catalog().index(VECTOR_INDEX)?.vector()?.model.as_deref()
}

impl History {
    /// Creates the index for the vectors of a model, unless it exists. Those of any other model
    /// are deleted.
    #[doc(hidden)]
    pub fn use_vector_model(&self, model: &str, dimensions: usize) -> Result<()> {
        if vector_model(&self.store.snapshot()?) == Some(model) {
            return Ok(());
        }
        self.transact(|tx| {
            match vector_model(&**tx) {
                Some(current) if current == model => return Ok(()),
                Some(_) => tx.drop_index(VECTOR_INDEX)?,
                None if tx.catalog().index(VECTOR_INDEX).is_some() => {
                    return Err(Error::Refused(format!(
                        "search by meaning needs the name `{VECTOR_INDEX}`, which one of your \
                         indexes has; create that index under another name, and drop this one"
                    )));
                }
                None => {}
            }
            let names = Names::of(&**tx)?;
            let (model, dimensions) = (Some(model.into()), Some(dimensions));
            let options = VectorOptions { model, dimensions, ..VectorOptions::default() };
            let keys = [names.speaker, names.text];
            Ok(tx.create_vector_index(VECTOR_INDEX, names.passage, &keys, options)?)
        })
    }
}

/// Estimates the average of the vectors of a graph's passages, or returns `None` if it finds none.
///
/// The sample comes from halving the range of ids again and again. That spreads it over the
/// history, and changes it little as the history grows.
pub fn average_vector(
    graph: &dyn Graph,
    check: &dyn Fn() -> Result<()>,
) -> Result<Option<Vec<f64>>> {
    let passage = graph.catalog().find("passage");
    let (mut sample, mut probes) = (Vec::<Vec<f64>>::new(), 0);
    // Vectors are made newest first, so the ids below a passage that has none are tried last.
    let (mut ranges, mut unpromising) = (vec![(0, u64::MAX)], Vec::new());
    while passage.is_some() && !ranges.is_empty() && sample.len() < SAMPLE && probes < MAX_PROBES {
        check()?;
        let (mut nodes, mut below) = (Vec::new(), Vec::new());
        for (start, end) in std::mem::take(&mut ranges) {
            let (middle, mut next) = (u64::midpoint(start, end), Vec::new());
            graph.scan(passage, NodeId(middle), 1, &mut next)?;
            probes += 1;
            if let Some(node) = next.pop().filter(|node| node.0 < end) {
                nodes.push(node);
                below.push((start, middle));
                ranges.push((node.0 + 1, end));
            } else {
                ranges.push((start, middle));
            }
        }
        if !nodes.is_empty() {
            for (vector, range) in graph.vectors(VECTOR_INDEX, &nodes)?.into_iter().zip(below) {
                if vector.is_some() { &mut ranges } else { &mut unpromising }.push(range);
                sample.extend(vector);
            }
        }
        if ranges.iter().all(|(start, end)| start == end) {
            ranges = std::mem::take(&mut unpromising);
        }
        ranges.retain(|(start, end)| start < end);
    }
    let mean =
        |axis| sample.iter().map(|it: &Vec<f64>| it[axis]).sum::<f64>() / sample.len() as f64;
    Ok(sample.first().map(|first| (0..first.len()).map(mean).collect()))
}
