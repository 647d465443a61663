//! Runs the thread that follows the sampler. It turns pixels into text within a CPU budget, and
//! turns samples into writes.
//!
//! Samples wait here, in order and only in memory, until the budget allows OCR to run. Waiting
//! loses no text, and it saves work because one run of tesseract then serves several samples.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use chronicle_engine::locks::{self, Patience};
use jiff::Timestamp;

use super::timeline::{FrameContent, Sample, StoreChange, Timeline};
use super::write_queue::WriteQueue;
use crate::history::{History, Session};
use crate::home::Home;
use crate::record::{Record, TextSource};
use crate::sources::screen::Observation;
use crate::sources::screen::observer::{Content, Policy};
use crate::sources::screen::ocr::Reader;
use crate::{Error, Result};

/// The OCR budget grows by this much in each interval between samples, which is 6% of a core at
/// the default interval.
const OCR_SECS_PER_INTERVAL: f64 = 0.3;
const MAX_OCR_BUDGET_SECS: f64 = 2.0;
/// If either of these two limits is exceeded, OCR runs regardless of its budget.
const MAX_WAIT: Duration = Duration::from_secs(20);
const MAX_UNREAD_BYTES: usize = 1 << 20;
/// Limits how far sampling may run ahead while OCR is slow or another process holds the store. This
/// is room for the compressed pixels of about forty windows, or for thousands of samples that found
/// no change.
const MAX_QUEUED_BYTES: usize = 6 << 20;
const BEHIND: &str = "the recorder is waiting for OCR, or for another process that holds the store";

pub(super) enum Message {
    Sample(Sample<Option<Content>>, Arc<Policy>),
    /// Records an event in the given session.
    Event(Option<u64>, Record),
    /// Ends the session after all earlier messages have been written.
    Stop(Session, Timestamp),
    /// Says that a part of the history was erased, which may include the frame that is open.
    Erased,
}

impl Message {
    fn bytes(&self) -> usize {
        const OVERHEAD: usize = 1024;
        let Self::Sample(
            Sample { observation: Observation::Window { content: Some(content), .. }, .. },
            _,
        ) = self
        else {
            return OVERHEAD;
        };
        let pixels: usize =
            content.regions.iter().flatten().map(|region| region.packed.len()).sum();
        OVERHEAD
            + content.exposed.len()
            + pixels
            + content.screenshot.as_ref().map_or(0, |image| image.webp.len())
    }
}

/// The handle of the processing thread. Dropping it waits until every message has been written.
pub(super) struct Processor {
    thread: Option<(Sender<Message>, JoinHandle<()>)>,
    load: Arc<SharedState>,
}

/// The state that the thread shares with the sampler.
#[derive(Default)]
struct SharedState {
    queued_bytes: AtomicUsize,
    /// Why the write queue is full, if it is.
    overflow: Mutex<Option<String>>,
}

impl Processor {
    /// Starts the thread. `gap` is the cause of a gap that an earlier recorder left open.
    pub fn spawn(home: Home, history: History, gap: Option<String>) -> Result<Processor> {
        let (messages, inbox) = mpsc::channel::<Message>();
        let load = Arc::<SharedState>::default();
        let shared = Arc::clone(&load);
        let work = move || {
            let mut pipeline = Pipeline::new(WriteQueue::new(home, history), gap);
            loop {
                match inbox.recv_timeout(MAX_WAIT) {
                    Ok(message) => {
                        shared.queued_bytes.fetch_sub(message.bytes(), Ordering::Relaxed);
                        pipeline.take(message);
                    }
                    Err(RecvTimeoutError::Timeout) => pipeline.clear(),
                    Err(RecvTimeoutError::Disconnected) => break pipeline.clear(),
                }
                *shared.overflow.lock().unwrap_or_else(PoisonError::into_inner) =
                    pipeline.write_queue.overflow();
            }
        };
        // Giving up on a stopped writer would cost the screenshots, and the last frames at an exit.
        let work = move || locks::observe(|| Patience::Endless, work);
        let thread = std::thread::Builder::new().name("processor".into()).spawn(work);
        let thread = thread.map_err(|error| Error::Recording(error.to_string()))?;
        Ok(Processor { thread: Some((messages, thread)), load })
    }

    /// Returns whether the queue is over its limit. Messages that are sent anyway are still
    /// written.
    pub fn is_behind(&self) -> bool {
        self.load.queued_bytes.load(Ordering::Relaxed) > MAX_QUEUED_BYTES
    }

    /// Returns the reason why no sample should be taken now, if there is one.
    pub fn obstacle(&self) -> Option<String> {
        let overflow = self.load.overflow.lock().unwrap_or_else(PoisonError::into_inner).clone();
        overflow.or_else(|| self.is_behind().then(|| BEHIND.into()))
    }

    pub fn send(&self, message: Message) {
        let Some((messages, _)) = &self.thread else { return };
        self.load.queued_bytes.fetch_add(message.bytes(), Ordering::Relaxed);
        // If the thread has died, the sampler must not continue as if it were recording.
        assert!(messages.send(message).is_ok(), "the recorder's writing thread has died");
    }
}

impl Drop for Processor {
    fn drop(&mut self) {
        if let Some((messages, thread)) = self.thread.take() {
            drop(messages);
            let _ = thread.join();
        }
    }
}

struct Pipeline {
    waiting: VecDeque<(Instant, Message)>,
    reader: Reader,
    ocr_secs: f64,
    /// When the last sample was taken, by the steady clock.
    last_sample: Duration,
    /// The last OCR failure. It is kept so that the same failure is logged only once.
    ocr_failure: Option<String>,
    policy: Arc<Policy>,
    /// The last content, which is reused for a sample that found no change.
    shown: FrameContent,
    timeline: Timeline,
    write_queue: WriteQueue,
}

impl Pipeline {
    fn new(write_queue: WriteQueue, gap: Option<String>) -> Pipeline {
        Pipeline {
            waiting: VecDeque::new(),
            reader: Reader::default(),
            ocr_secs: MAX_OCR_BUDGET_SECS,
            last_sample: Duration::ZERO,
            ocr_failure: None,
            policy: Arc::default(),
            shown: FrameContent::default(),
            timeline: Timeline::new(gap),
            write_queue,
        }
    }

    fn take(&mut self, mut message: Message) {
        let mut urgent = matches!(message, Message::Stop(..));
        if let Message::Sample(sample, policy) = &mut message {
            self.policy = policy.clone();
            let last = std::mem::replace(&mut self.last_sample, sample.at.steady);
            let intervals = sample.at.steady.saturating_sub(last).div_duration_f64(sample.interval);
            self.ocr_secs = (self.ocr_secs + intervals.min(1.0) * OCR_SECS_PER_INTERVAL)
                .min(MAX_OCR_BUDGET_SECS);
            // The start and the end of a gap do not wait for OCR, because the status reports them.
            urgent = self.timeline.is_in_gap();
            match &mut sample.observation {
                Observation::Window {
                    content: Some(Content { regions: Some(regions), .. }),
                    ..
                } => self.reader.queue(regions),
                Observation::Gap(_) => urgent = true,
                _ => {}
            }
        }
        self.waiting.push_back((Instant::now(), message));
        let overdue = self.waiting.front().is_some_and(|(since, _)| since.elapsed() >= MAX_WAIT);
        if urgent
            || overdue
            || self.ocr_secs > 0.0
            || !(1..MAX_UNREAD_BYTES).contains(&self.reader.unread_bytes())
        {
            self.clear();
        }
    }

    /// Runs OCR on all waiting samples and writes all waiting messages.
    fn clear(&mut self) {
        if self.reader.unread_bytes() > 0 {
            let started = Instant::now();
            let read = self.reader.read(&self.policy.settings);
            // The budget cannot go far below zero, so that a busy minute does not delay OCR for the
            // next hour.
            self.ocr_secs =
                (self.ocr_secs - started.elapsed().as_secs_f64()).max(-MAX_OCR_BUDGET_SECS);
            let failure = read.err().map(|failure| failure.to_string());
            if let Some(failure) = failure.as_ref().filter(|_| failure != self.ocr_failure) {
                tracing::warn!("a window's text was not read: {failure}");
            }
            self.ocr_failure = failure;
        }
        while let Some((_, message)) = self.waiting.pop_front() {
            match message {
                Message::Sample(sample, policy) => self.write(sample, &policy),
                Message::Event(session, event) => self
                    .write_queue
                    .add(StoreChange::Append(session, vec![event]), &self.policy.rules),
                Message::Stop(session, at) => self.write_queue.stop(session, at),
                Message::Erased => self.timeline.start_afresh(),
            }
        }
        self.write_queue.write(&self.policy.settings);
        self.reader.forget_old();
    }

    fn write(&mut self, sample: Sample<Option<Content>>, policy: &Policy) {
        let Sample { at, interval, session, observation } = sample;
        let mut observation = observation.map(|content| self.show(content, at.wall, policy));
        if let Some(why) = self.write_queue.overflow().filter(|_| observation != Observation::Off) {
            observation = Observation::Gap(why);
        }
        for change in self.timeline.advance(Sample { at, interval, session, observation }) {
            self.write_queue.add(change, &policy.rules);
        }
    }

    /// Turns a sample's content into text. The screenshot is kept only if its secrets could be
    /// blacked out.
    fn show(&mut self, content: Option<Content>, at: Timestamp, policy: &Policy) -> FrameContent {
        let Some(Content { exposed, regions, mut screenshot }) = content else {
            return self.shown.clone();
        };
        let source = if exposed.is_empty() { TextSource::None } else { TextSource::Accessibility };
        self.shown = FrameContent { text: exposed, source, screenshot: None };
        match regions.map(|regions| self.reader.recognition(&regions, &policy.rules)) {
            None => {}
            Some(None) => screenshot = screenshot.filter(|_| !policy.rules.masks()),
            Some(Some(recognition)) => {
                if policy.rules.masks() {
                    screenshot = screenshot
                        .and_then(|screenshot| screenshot.without(&recognition.unsafe_parts));
                }
                if !recognition.text.is_empty() {
                    self.shown = FrameContent {
                        text: merge(&self.shown.text, &recognition.text),
                        source: TextSource::Ocr,
                        screenshot: None,
                    };
                }
            }
        }
        FrameContent {
            screenshot: screenshot
                .and_then(|screenshot| self.write_queue.keep(screenshot.webp, at)),
            ..self.shown.clone()
        }
    }
}

/// Returns the text that OCR read, preceded by the exposed lines that OCR missed or misread.
fn merge(exposed: &str, read: &str) -> String {
    exposed
        .lines()
        .filter(|line| !read.contains(line.trim()))
        .chain([read])
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recorder::timeline::ClockReading;
    use crate::sources::screen::picture::{Picture, Screenshot};

    #[test]
    fn a_store_that_is_held_fills_the_queue_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let history = History::open(&home).unwrap();
        let processor =
            Processor::spawn(home.clone(), History::open(&home).unwrap(), None).unwrap();
        let mut shot =
            Screenshot::new(&Picture { width: 1, height: 1, bytes: vec![0; 3] }).unwrap();
        shot.webp.resize(MAX_QUEUED_BYTES / 4, 0);
        let send = |at: u64| {
            let (exposed, screenshot) = (format!("screen {at}"), Some(shot.clone()));
            let content = Some(Content { exposed, regions: None, screenshot });
            let observation =
                Observation::Window { app: "Editor".into(), title: "a".into(), url: None, content };
            let wall = Timestamp::now() + Duration::from_secs(at);
            let at = ClockReading { wall, steady: Duration::from_secs(at) };
            let sample =
                Sample { at, interval: Duration::from_secs(1), session: None, observation };
            processor.send(Message::Sample(sample, Arc::default()));
        };
        assert_eq!(processor.obstacle(), None);
        let held = history.store().write(|_| {
            (0..6).for_each(send);
            Ok::<_, chronicle_engine::Error>(processor.obstacle())
        });
        assert_eq!(held.unwrap().as_deref(), Some(BEHIND));
        drop(processor);
        assert_eq!(home.media().list().unwrap().len(), 6);
    }
}
