//! Reads the options with which a search of an index leaves nodes out.

use chronicle_engine::NodeId;

use super::metered::normalize;
use crate::host::Context;
use crate::procedures::arguments::{Fields, invalid, list, string};
use crate::{Result, Value};

/// A property must be at least `from`, and less than `to`. Null sets no bound.
pub struct Between<'v> {
    pub key: &'v str,
    pub from: &'v Value,
    pub to: &'v Value,
}

pub fn between<'v>(context: &Context, options: Fields<'v>) -> Result<Vec<Between<'v>>> {
    let mut between = Vec::new();
    for (key, bounds) in options.entries("between")? {
        context.meter.charge(size_of::<Between>())?;
        match list(bounds) {
            [Value::Null, Value::Null] => {}
            [from, to] => between.push(Between { key, from, to }),
            _ => {
                return Err(invalid(format!(
                    "`between.{key}` must be [from, to]; either may be null"
                )));
            }
        }
    }
    Ok(between)
}

/// Returns a test of whether a node satisfies the options `label`, `equals`, `contains` and
/// `between`.
pub fn filter<'a>(
    context: &'a Context,
    options: Fields<'a>,
) -> Result<impl Fn(NodeId) -> Result<bool> + 'a> {
    let (graph, meter) = (&**context, context.meter);
    let label = options.string("label")?.map(|label| graph.catalog().find(label));
    let equals = options.entries("equals")?;
    let contains = options.entries("contains")?.into_iter();
    let contains = meter.collect(contains.map(|(key, part)| {
        meter.charge(string(part).len())?;
        Ok((key, normalize(string(part), meter)?))
    }))?;
    let between = between(context, options)?;
    Ok(move |node: NodeId| {
        meter.tick(equals.len() + contains.len() + between.len())?;
        let get = |key| graph.get(node.into(), key);
        let mut kept = match label {
            Some(label) => label.map_or(Ok(false), |label| graph.has_label(node, label))?,
            None => true,
        };
        for (key, wanted) in &equals {
            kept = kept && get(key)? == **wanted;
        }
        for (key, part) in &contains {
            kept = kept
                && match get(key)?.as_str() {
                    Some(text) => normalize(text, meter)?.contains(part),
                    None => false,
                };
        }
        for Between { key, from, to } in &between {
            // Null sorts after every other value. A null `to` therefore sets no upper bound, and a
            // missing property is always out of range.
            let value = get(key)?;
            kept = kept && (from.is_null() || value >= **from) && value < **to;
        }
        Ok(kept)
    })
}
