//! Registers the procedures with which a query searches by meaning. Without a usable model they
//! give no rows, so the rest of the query goes on with words alone.

use chronicle_capture::history::{average_vector, vector_model};
use chronicle_engine::Graph;
use chronicle_lang::arguments::{count, string};
use chronicle_lang::{Database, Result, Value};

use crate::app::extensions::{check, failure};
use crate::models::meaning::{Meaning, State};

pub fn register(db: &mut Database, meaning: Meaning) -> Result<()> {
    let model = meaning.clone();
    db.register_procedure(
        "meaning.embed(text :: STRING) :: (vector)",
        "The vector of a text from the model for search by meaning; no row without that model",
        move |context, arguments| {
            context.check()?;
            let Value::Str(_) = &arguments[0] else { return Ok(Vec::new()) };
            let vector = model.load().and_then(|encoder| encoder.embed(string(&arguments[0])));
            let row = |vector: Vec<f32>| vec![vector.into_iter().map(f64::from).collect()];
            Ok(vector.into_iter().map(row).collect())
        },
    )?;
    db.register_procedure(
        "history.average_vector() :: (vector, passages)",
        "The average of a sample of the passages' vectors, and the number of passages; no row unless \
         a vector from meaning.embed can search them",
        move |context, _| {
            context.check()?;
            // A scope is left out, so that closeness means the same in every part of the history.
            let graph: &dyn Graph = match context.subgraph() {
                Some(share) => share,
                None => context.snapshot(),
            };
            let Some(model) = vector_model(graph) else { return Ok(Vec::new()) };
            if meaning.chosen().is_none_or(|it| it.id != model) || meaning.state() != State::Ready {
                return Ok(Vec::new());
            }
            let average = average_vector(graph, &|| check(context)).map_err(failure)?;
            let passages = count(graph.node_count(graph.catalog().find("passage"))? as usize);
            Ok(Vec::from_iter(average.map(|vector| vec![vector.into_iter().collect(), passages])))
        },
    )
}
