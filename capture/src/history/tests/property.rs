//! Checks that the live graph equals a full build after any mix of adding, merging, undoing and
//! deleting.

use fastrand::Rng;

use super::*;
use crate::history::{Error, edits};

/// The windows are few and similar, so that automatic merges and confirmations happen often and are
/// often reversed.
const WINDOWS: [(&str, &str); 10] = [
    ("Code", "export.ts — billing"),
    ("Code", "export.ts — web"),
    ("Excel", "Q3 Budget.xlsx - Excel"),
    ("Slack", "Slack"),
    ("Slack", "Maya Chen (DM) - Slack"),
    ("zoom.us", "Zoom Meeting"),
    ("Safari", "Acme export @ https://github.com/acme/billing/pull/7"),
    ("Safari", "Acme exports @ https://github.com/acme/web/pull/7"),
    ("Safari", "[BILL-1] Tax rounding - Jira @ https://acme.atlassian.net/browse/BILL-1"),
    ("Safari", "tax - Google Search @ https://www.google.com/search?q=tax"),
];
const LINES: [&str; 12] = [
    "see export.ts and rows.ts",
    "PR 7 is up",
    "maybe #7",
    "BILL-2 too",
    "Maya 10:01",
    "Maya Chen said so",
    "Maya Lindt commented",
    "in Budget.xlsx",
    "the ACME EXPORT of amount_usd",
    "about tax rounding",
    "Customer: Acme",
    "nothing much",
];

/// Returns a few seeds by default. Set `CHRONICLE_TEST_SEEDS=1000` for a long run.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("CHRONICLE_TEST_SEEDS").map_or(4, |seeds| seeds.parse().unwrap())
}

fn text(random: &mut Rng) -> String {
    (0..random.usize(..5)).map(|_| random.choice(LINES).unwrap()).collect::<Vec<_>>().join("\n")
}

pub fn records(random: &mut Rng) -> Vec<Record> {
    let mut now = random.i64(..).rem_euclid(3 * 3600);
    let record = |_| {
        let duration = random.choice([0, 5, 60, 200, 400]).unwrap();
        let (start, (app, window)) = (now, random.choice(WINDOWS).unwrap());
        now += duration + random.choice([0, 0, 0, 900]).unwrap();
        match random.u8(..8) {
            0 => copy(start, &text(random)),
            1 => speech(
                start,
                random.choice(["Maya", "Maya Chen", ""]).unwrap(),
                random.choice(["Sync", "Retro", ""]).unwrap(),
                &text(random),
            ),
            _ => frame(start, duration, app, window, &format!("Akten\nFristen\n{}", text(random))),
        }
    };
    (0..8).map(record).collect()
}

/// Performs one random operation and returns a description of it.
pub fn step(history: &History, random: &mut Rng, sessions: &mut Vec<u64>) -> Result<String, Error> {
    let nodes = scoped(history, &Scope::default(), |key| key == "aliases");
    let nodes: Vec<_> = nodes
        .iter()
        .filter(|line| line.contains(':') && !line.contains("->") && !line.starts_with("session"))
        .collect();
    let mut id =
        || random.choice(&nodes).and_then(|line| line.split(' ').next()).unwrap_or("topic:none");
    let (a, b) = (id(), id());
    let done = match random.u8(..14) {
        0..=2 => format!("{:?}", history.append(&redacted(&records(random)), None)?),
        3 | 4 => {
            sessions.push(session(history, &records(random)));
            "session".into()
        }
        5 => format!("lengthen {}", history.lengthen(random.u64(1..20), random.f64() * 900.0)?),
        6 | 7 => history.merge(a, b)?.to_string(),
        8 => history.rename(a, &masked(&format!("name {}", random.u8(..))))?.to_string(),
        9 => {
            let edit = random.choice(edits(&history.store().snapshot()?)?);
            format!("undo {}", history.undo(&edit.map_or(0, |edit| edit.id).to_string())?)
        }
        10 => {
            let aliases: Vec<_> = nodes
                .iter()
                .filter_map(|line| line.split_once("aliases="))
                .flat_map(|(_, ids)| ids.split(','))
                .collect();
            format!("undo {}", history.undo(random.choice(aliases).unwrap_or(""))?)
        }
        11 if !sessions.is_empty() => format!(
            "{:?}",
            history.forget_session(sessions.swap_remove(random.usize(..sessions.len())))?
        ),
        12 if !sessions.is_empty() => {
            format!("stop {}", history.stop_session(sessions[0], at(4 * 3600))?)
        }
        12 => format!(
            "{:?}",
            history.set_half_life_hours(random.choice([None, Some(1.0), Some(72.0)]).unwrap())?
        ),
        _ => {
            format!("memory {}", history.remember(&masked(&text(random)), at(random.i64(0..9000)))?)
        }
    };
    Ok(done)
}

#[test]
fn the_live_graph_equals_a_full_build() {
    for seed in seeds() {
        let (history, mut random) = (History::in_memory().unwrap(), Rng::with_seed(seed));
        let (mut sessions, mut story) = (Vec::new(), format!("seed {seed}"));
        for _ in 0..24 {
            match step(&history, &mut random, &mut sessions) {
                Ok(done) => story += &format!("\n{done}"),
                Err(Error::NoEntity(_) | Error::NoEdit(_) | Error::Refused(_)) => continue,
                Err(error) => panic!("{story}\n{error}"),
            }
            assert_is_the_fold(&history, &story);
        }
    }
}

/// After `forget`, the graph is the same as if the session had never been recorded.
#[test]
fn forgetting_a_session_restores_the_graph() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        // The history starts with enough frames to learn the boilerplate, so that the session
        // changes no older frame.
        let history = history(&(0..8).flat_map(|_| records(&mut random)).collect::<Vec<_>>());
        let before = everything(&history);
        let id = session(&history, &[records(&mut random), records(&mut random)].concat());
        assert_ne!(everything(&history), before);
        history.forget_session(id).unwrap();
        assert_same(&everything(&history), &before, &format!("seed {seed}"));
    }
}

#[test]
fn the_order_of_arrival_changes_no_sum() {
    let totals = |history: &History| {
        let lines = scoped(history, &Scope::default(), |key| {
            ["secs", "count", "first", "last", "heat", "aliases"].contains(&key)
        });
        // Evidence, screens and documents are numbered in order of arrival, and task nodes depend
        // on screens, so all of these are left out.
        lines
            .into_iter()
            .filter(|line| {
                !["#", "screen:", "document:", "task:"].iter().any(|part| line.contains(part))
            })
            .collect()
    };
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let mut all: Vec<_> = (0..3).flat_map(|_| records(&mut random)).collect();
        all.sort_by_key(Record::ts);
        all.dedup_by_key(|record| record.ts());
        for record in &mut all {
            if let Record::Frame(frame) = record {
                frame.text = frame.text.replace('\n', "; ");
            }
        }
        let (at_once, piecemeal) = (history(&all), history(&[]));
        random.shuffle(&mut all);
        all.chunks(3).for_each(|records| _ = piecemeal.append(&redacted(records), None).unwrap());
        assert_same(&totals(&piecemeal), &totals(&at_once), &format!("seed {seed}"));
    }
}
