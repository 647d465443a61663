//! Several processes capture, import, query, build, forget and search in one home folder, while
//! they are killed or their disk fails. Every acknowledged write must survive.
//!
//! `CHRONICLE_TEST_CRASHES` sets the number of failures (kills or disk faults), and
//! `CHRONICLE_TEST_SEED` sets the seed. The seed fixes each process's choices, but the system
//! decides how the processes interleave.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::disks::Faults;
use super::*;
use crate::recording::desktop::Desktop;
use crate::support::{CHRONICLE, Running};

/// After this many kills or disk faults, the test verifies everything and starts a new home folder,
/// which keeps it quick.
const FAILURES_A_ROUND: usize = 50;
/// A batch is large enough that the text indexes are updated every few imports.
const FRAMES_A_BATCH: u64 = 40;
const NOTES_A_RUN: usize = 5;
const HANG: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Capture,
    Import,
    Notes,
    Build,
    Forget,
    Search,
}

/// Says what is known about one imported file. All of its frames hold a word that identifies it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Batch {
    Present,
    Absent,
    /// An import or a forget was interrupted, so the batch must be either wholly present or wholly
    /// absent.
    Either,
}

#[derive(Default)]
struct Expected {
    batches: BTreeMap<String, Batch>,
    notes: BTreeSet<u64>,
    /// These are the ids of the captured frames that a reader has seen.
    captured: BTreeSet<u64>,
    failures: BTreeMap<Job, usize>,
}

impl Expected {
    /// Returns whether there have been enough failures, and an acknowledged write of each kind.
    fn is_complete(&self, failures: usize) -> bool {
        let has = |wanted| self.batches.values().any(|batch| *batch == wanted);
        self.failures.values().sum::<usize>() >= failures
            && has(Batch::Present)
            && has(Batch::Absent)
            && !(self.notes.is_empty() || self.captured.is_empty())
    }
}

struct Round<'d> {
    sandbox: &'d Sandbox,
    /// Each run copies the environment of this command, which is set up for the desktop.
    template: Command,
    /// If this is `None`, processes are killed rather than given disk faults.
    faults: Option<Faults>,
    expected: Mutex<Expected>,
    failed: AtomicBool,
}

/// Runs one job over and over, each time in a new process.
struct Worker<'r> {
    round: &'r Round<'r>,
    job: Job,
    random: Rng,
    /// A failure happens within this many milliseconds or calls. The value adapts, so that on any
    /// machine most runs have a failure, and it can come at any point of their work.
    reach: f64,
}

impl Worker<'_> {
    /// Runs a command. Returns whether it succeeded, and what it printed either way.
    fn run(&mut self, arguments: &[&str], input: &str) -> (bool, String) {
        let Round { sandbox, template, faults, expected, .. } = self.round;
        let scratch = tempfile::tempdir_in(sandbox.path()).unwrap();
        let (log, errors) = (scratch.path().join("fault"), scratch.path().join("errors"));
        // Some runs get no failure, so that there is always acknowledged data that could be lost.
        let is_spared = self.random.u8(..4) == 0;
        let at = if is_spared { 1e12 } else { self.random.f64() * self.reach };
        let mut command = sandbox.command(arguments);
        command.envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if let Some(faults) = faults {
            let more = self.random.choice(["0", "0", "3", "1000000"]).unwrap();
            faults.preload(&mut command).env("FAULT_LOG", &log).env("FAULT_MORE", more);
            command.env("FAULT_AT", (at as u64 + 1).to_string());
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child =
            Running(command.stderr(fs::File::create(&errors).unwrap()).spawn().unwrap());
        // The process may have failed already, so a write error is ignored. Its input and output
        // both fit in a pipe's buffer.
        let _ = child.0.stdin.take().unwrap().write_all(input.as_bytes());
        let began = Instant::now();
        let status = loop {
            if let Some(status) = child.0.try_wait().unwrap() {
                break status;
            }
            assert!(began.elapsed() < HANG, "{arguments:?} hangs");
            if faults.is_none() && began.elapsed().as_secs_f64() * 1000.0 >= at {
                child.0.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(2));
        };
        let (mut output, errors) = (String::new(), fs::read_to_string(errors).unwrap());
        child.0.stdout.take().unwrap().read_to_string(&mut output).unwrap();

        let (killed, faulted) = (status.signal() == Some(9), log.exists());
        let excused = killed || (faulted && status.code() == Some(1));
        assert!(status.success() || excused, "{arguments:?}: {status}\n{errors}");
        assert!(!errors.contains("panicked"), "{arguments:?}: {errors}");
        if killed || faulted {
            self.reach *= 1.1;
            *expected.lock().unwrap().failures.entry(self.job).or_default() += 1;
        } else if !is_spared {
            self.reach *= 0.7;
        }
        (status.success(), output)
    }

    fn batch(&mut self, wanted: impl Fn(&str, Batch) -> bool) -> Option<String> {
        let expected = self.round.expected.lock().unwrap();
        let words = expected.batches.iter().filter(|(word, batch)| wanted(word, **batch));
        self.random.choice(words.map(|(word, _)| word.clone()).collect::<Vec<_>>())
    }

    fn step(&mut self) {
        let expected = &self.round.expected;
        match self.job {
            Job::Capture => drop(self.run(&["record", "2s", "--interval", "0.1"], "")),
            Job::Build => drop(self.run(&["graph", "build", "--full"], "")),
            Job::Import => {
                let word: String = (0..12).map(|_| self.random.lowercase()).collect();
                let start = hours_ago(self.random.i64(2..100));
                let frame = |n: u64| {
                    let ts = start + SignedDuration::from_secs(5 * n as i64);
                    line(
                        ts,
                        "Code",
                        &format!("{word}.ts"),
                        &format!("{word}\nticket BILL-{}", n % 3),
                    )
                };
                let lines: String = (0..FRAMES_A_BATCH).map(frame).collect();
                let done = self.run(&["import", "-"], &lines).0;
                let batch = if done { Batch::Present } else { Batch::Either };
                expected.lock().unwrap().batches.insert(word, batch);
            }
            Job::Notes => {
                let ids: Vec<u64> = (0..NOTES_A_RUN).map(|_| self.random.u32(..).into()).collect();
                let create =
                    |id| format!("{}\n", json!({"query": format!("CREATE (:note {{id: {id}}})")}));
                let output =
                    self.run(&["query", "--batch"], &ids.iter().map(create).collect::<String>()).1;
                let answers = output.split_inclusive('\n').zip(ids);
                let done = answers.filter(|(it, _)| it.ends_with('\n') && it.contains("\"rows\""));
                expected.lock().unwrap().notes.extend(done.map(|(_, id)| id));
            }
            Job::Forget => {
                // Some batches are never forgotten, so that there is always data that could be
                // lost.
                let Some(word) = self.batch(|word, batch| word < "n" && batch != Batch::Absent)
                else {
                    return;
                };
                let done = self.run(&["forget", "--matching", &word, "--yes"], "").0;
                let batch = if done { Batch::Absent } else { Batch::Either };
                expected.lock().unwrap().batches.insert(word, batch);
            }
            Job::Search => {
                let word = self.batch(|_, _| true).unwrap_or("none".into());
                let query = format!(
                    "RETURN {}, COLLECT {{ MATCH (f:frame) WHERE f.app <> 'Code' RETURN f.id }}",
                    found_and_stored(&word)
                );
                if let (true, output) =
                    self.run(&["query", "--format", "json", "--timeout", "0", &query], "")
                {
                    let row = serde_json::from_str::<serde_json::Value>(&output).unwrap()["rows"]
                        [0]
                    .take();
                    assert!(
                        row[0] == row[1] && (row[0] == 0 || row[0] == FRAMES_A_BATCH),
                        "{word}: {row}"
                    );
                    expected.lock().unwrap().captured.extend(numbers(&row[2]));
                }
            }
        }
    }
}

/// Stops the other workers if this one fails.
impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.round.failed.fetch_or(std::thread::panicking(), Ordering::Relaxed);
    }
}

/// Returns two Cypher columns that count the frames with a word, one using the index and one using
/// the store.
fn found_and_stored(word: &str) -> String {
    format!(
        "COUNT {{ CALL db.index.fulltext.queryNodes('evidence', '{word}', {{limit: 1000}}) YIELD node RETURN node }} AS found, \
         COUNT {{ MATCH (f:frame) WHERE f.title = '{word}.ts' }} AS stored"
    )
}

fn numbers(list: &serde_json::Value) -> BTreeSet<u64> {
    list.as_array().unwrap().iter().map(|number| number.as_u64().unwrap()).collect()
}

fn verify(sandbox: &Sandbox, expected: &Expected, with_faults: bool) {
    // Search is tested before `check`, which would repair the index.
    for (word, batch) in &expected.batches {
        let row = sandbox.rows(&format!("RETURN {}", found_and_stored(word)))[0].take();
        let (whole, none) = (row == json!([FRAMES_A_BATCH, FRAMES_A_BATCH]), row == json!([0, 0]));
        let holds = (whole && *batch != Batch::Absent) || (none && *batch != Batch::Present);
        assert!(holds, "{word} should be {batch:?}, but is {row}");
        if *batch == Batch::Absent {
            assert_eq!(traces(sandbox, word), [""; 0], "{word}");
        }
    }
    for (label, known) in [("note", &expected.notes), ("frame", &expected.captured)] {
        let stored =
            numbers(&sandbox.rows(&format!("MATCH (n:{label}) RETURN collect(n.id)"))[0][0]);
        assert_eq!(known - &stored, BTreeSet::new(), "lost: {label}");
    }
    let checked = sandbox.json(&["check", "--json"]);
    assert_eq!(checked["repaired"], 0);
    // A commit may report an error and still take effect. The recorder has then already deleted the
    // frame's screenshot.
    assert!(with_faults || checked["missing_screenshots"] == 0, "{checked}");
}

fn run_with_failures(with_faults: bool, is_encrypted: bool) {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (mut left, seed) = (number("CHRONICLE_TEST_CRASHES", 30), number("CHRONICLE_TEST_SEED", 1));
    let (desktop, mut random) = (Desktop::start(), Rng::with_seed(seed as u64));
    // A title that keeps changing turns every sample into a new frame.
    let ticking = "while :; do printf '\\033]2;tick %s\\007' $((n += 1)); sleep 0.1; done";
    desktop.launch(&mut desktop.command("xterm", &["-T", "tick", "-e", "sh", "-c", ticking]));
    desktop.focus("tick");
    let jobs = [
        Job::Capture,
        Job::Import,
        Job::Import,
        Job::Notes,
        Job::Build,
        Job::Forget,
        Job::Forget,
        Job::Search,
    ];
    let mut reaches = jobs.map(|_| if with_faults { 300.0 } else { 3000.0 });
    while left > 0 {
        let sandbox = &desktop.sandbox;
        let _ = fs::remove_dir_all(sandbox.home());
        sandbox.write("chronicle/settings.toml", "ocr = false\nredaction = false\n");
        if is_encrypted {
            crate::encryption::encrypt(sandbox);
        }
        let template = desktop.command(CHRONICLE, &[""; 0]);
        let faults = with_faults.then(|| Faults::new(sandbox));
        let round =
            Round { sandbox, template, faults, expected: Mutex::default(), failed: false.into() };
        let wanted = left.min(FAILURES_A_ROUND);
        let began = Instant::now();
        std::thread::scope(|scope| {
            for (job, reach) in jobs.into_iter().zip(&mut reaches) {
                let mut worker =
                    Worker { round: &round, job, random: random.fork(), reach: *reach };
                let round = &round;
                scope.spawn(move || {
                    while !round.expected.lock().unwrap().is_complete(wanted)
                        && !round.failed.load(Ordering::Relaxed)
                    {
                        assert!(began.elapsed() < 3 * HANG, "some kind of write never succeeds");
                        worker.step();
                        // Without this pause, the quick jobs would get all the failures.
                        let rest = if job == Job::Search { 3000 } else { 400 };
                        std::thread::sleep(Duration::from_millis(worker.random.u64(..rest)));
                    }
                    *reach = worker.reach;
                });
            }
        });
        let expected = round.expected.into_inner().unwrap();
        left = left.saturating_sub(expected.failures.values().sum());
        verify(sandbox, &expected, with_faults);
        let count = |wanted| expected.batches.values().filter(|batch| **batch == wanted).count();
        println!(
            "{:?}; verified {} imports, {} forgets, {} notes and {} captured frames",
            expected.failures,
            count(Batch::Present),
            count(Batch::Absent),
            expected.notes.len(),
            expected.captured.len()
        );
    }
}

#[test]
fn killed_processes_lose_nothing_that_was_acknowledged() {
    run_with_failures(false, false);
}

#[test]
fn a_failing_disk_loses_nothing_that_was_acknowledged() {
    run_with_failures(true, false);
}

#[test]
fn killed_processes_lose_nothing_from_an_encrypted_home() {
    run_with_failures(false, true);
}

#[test]
fn a_failing_disk_loses_nothing_from_an_encrypted_home() {
    run_with_failures(true, true);
}
