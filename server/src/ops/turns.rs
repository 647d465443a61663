//! Lets only a few calls run at once.
//!
//! Most calls keep a core busy, so more of them than cores finish no sooner. They would only take more
//! memory, and starve the recorder or a `forget`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A call that takes longer than this goes on without its turn, so that it holds up no quick one.
const LONGEST_TURN: Duration = Duration::from_secs(1);

pub(super) struct Turns(Arc<Semaphore>);

/// The right of one call to run. Clones refer to the same turn, which ends with the last of them.
#[derive(Clone, Default)]
pub(super) struct Turn(Arc<Mutex<Option<OwnedSemaphorePermit>>>);

impl Turns {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self(Arc::new(Semaphore::new(cores.clamp(2, 4))))
    }

    pub async fn wait(&self) -> Turn {
        Turn(Arc::new(Mutex::new(self.0.clone().acquire_owned().await.ok())))
    }
}

impl Turn {
    pub fn end(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Awaits the call whose turn this is, and ends the turn if that takes too long.
    pub async fn during<T>(self, call: impl Future<Output = T>) -> T {
        /// The turn also ends if the caller leaves, because the call may take a while to stop.
        struct EndOnDrop(Turn);
        impl Drop for EndOnDrop {
            fn drop(&mut self) {
                self.0.end();
            }
        }
        let (turn, mut call) = (EndOnDrop(self), std::pin::pin!(call));
        let in_time = tokio::time::timeout(LONGEST_TURN, &mut call).await;
        drop(turn);
        match in_time {
            Ok(result) => result,
            Err(_) => call.await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_call_waits_for_a_turn_but_not_for_the_end_of_a_slow_call() {
        let turns = Turns(Arc::new(Semaphore::new(1)));
        let first = turns.wait().await;
        let held_by_its_thread = first.clone();
        assert!(tokio::time::timeout(Duration::from_millis(20), turns.wait()).await.is_err());
        tokio::select! {
            () = first.during(std::future::pending()) => unreachable!(),
            second = turns.wait() => second.end(),
        }
        drop(held_by_its_thread);
        assert_eq!(turns.0.available_permits(), 1);
    }
}
