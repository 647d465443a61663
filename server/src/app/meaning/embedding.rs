//! Embeds one batch of passages.

use std::sync::Mutex;
use std::sync::PoisonError;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use chronicle_capture::history::{History, VECTOR_INDEX};
use chronicle_engine::Value;
use chronicle_engine::vector::Waiting;
use cpu_time::ThreadTime;
use thread_priority::ThreadPriority;

use crate::models::meaning::{Encoder, Meaning, State};

#[derive(Default)]
pub struct Batch {
    pub passages: usize,
    /// This is the CPU time of the threads that ran the model.
    pub model_time: Duration,
}

/// Embeds up to `limit` of the newest passages that have no vector. It loads the model only if
/// there are any.
///
/// No transaction is open while the model runs. The index refuses the vector of a passage that was
/// changed or forgotten meanwhile. Only the model's threads have a low priority, because a starved
/// thread that held a lock of the store would hold up the recorder and `forget`.
pub fn embed_newest(
    history: &History,
    meaning: &Meaning,
    limit: usize,
    threads: usize,
) -> Result<Batch> {
    let entry = match meaning.state() {
        State::Ready => meaning.chosen().ok_or(State::Off)?,
        other => return Err(other.into()),
    };
    history.use_vector_model(entry.id, entry.dimensions)?;
    let waiting = history.store().waiting_for_vectors(VECTOR_INDEX, limit)?;
    let mut batch = Batch { passages: waiting.len(), ..Batch::default() };
    if waiting.is_empty() {
        return Ok(batch);
    }
    let encoder = meaning.load()?;
    // The setting may have changed, here or for another process that has replaced the index.
    let is_current = encoder.entry().id == entry.id
        && chronicle_capture::history::vector_model(&history.store().snapshot()?) == Some(entry.id);
    anyhow::ensure!(is_current, "the model was changed while passages were being indexed");

    let (queue, mut embedded) = (Mutex::new(waiting.into_iter()), Vec::new());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, || work(&encoder, &next));
        for worker in (0..threads).map(spawn).collect::<Result<Vec<_>, _>>()? {
            let (vectors, time) =
                worker.join().map_err(|_| anyhow!("a bug in Chronicle stopped the model"))??;
            embedded.extend(vectors);
            batch.model_time += time;
        }
        anyhow::Ok(())
    })?;
    history.store().add_vectors(VECTOR_INDEX, &embedded)?;
    Ok(batch)
}

type Embedded = Vec<(Waiting, Vec<f32>)>;

fn work(encoder: &Encoder, next: &dyn Fn() -> Option<Waiting>) -> Result<(Embedded, Duration)> {
    // If the system refuses, the work is done at the usual priority.
    let _ = ThreadPriority::Min.set_for_current();
    let (start, mut embedded) = (ThreadTime::try_now()?, Vec::new());
    while let Some(passage) = next() {
        // This is "speaker: text", as a pack quotes it.
        let parts: Vec<_> = passage.values.iter().filter_map(Value::as_str).collect();
        let vector = encoder.embed(&parts.join(": "))?;
        embedded.push((passage, vector));
    }
    Ok((embedded, start.try_elapsed()?))
}
