//! Provides the frames of some ordinary work: scrolling through a manual, fixing a build, and
//! chatting.

use chronicle_capture::history::{History, NewSession};
use chronicle_capture::home::Home;
use chronicle_capture::privacy::Rules;
use chronicle_capture::record::{Frame, Record};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Sandbox, succeeds};

/// Each frame lasts this long.
const FRAME_SECS: i64 = 20;

/// This many lines of the manual are in view at once.
pub const MANUAL_ROWS: usize = 12;

pub fn frame(app: &str, window: &str, text: &str) -> Frame {
    let (app, window, text) = (app.into(), window.into(), text.into());
    Frame { app, window, text, duration: FRAME_SECS as f64, ..Frame::default() }
}

/// Returns a line of the manual, with random words that no other line has.
pub fn manual_line(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut word = || (0..7).map(|_| random.lowercase()).collect::<String>();
    format!("Step {number} is to {} the {} with a {} until {}.", word(), word(), word(), word())
}

/// Returns a frame that shows the manual from line `top`.
pub fn manual(top: usize) -> Frame {
    let lines: Vec<_> = (top..top + MANUAL_ROWS).map(manual_line).collect();
    frame("Preview", "Kiln manual.pdf", &lines.join("\n"))
}

pub fn terminal(text: &str) -> Frame {
    frame("Xfce4 Terminal", "root@shed: ~/src/kiln", &text.replace("# ", "root@shed:~/src/kiln# "))
}

fn editor(condition: &str) -> Frame {
    let source = format!(
        "int fire(struct kiln *kiln, int cone) {{\n    int peak = peak_for_cone(cone);\n    {condition}\n        \
         goto fail;\n    return ramp_to(kiln, peak);\nfail:\n    return report_error(kiln);\n}}"
    );
    frame("Code", "fire.c — kiln — Visual Studio Code", &source)
}

pub const COMPILER: &str = "fire.c:3:16: error: 'limit' undeclared (first use in this function)";
pub const BROKEN: &str = "if (peak > limit)";
pub const MENDED: &str = "if (peak > kiln->limit)";
pub const REJECTED: &str = "! [rejected] main -> main (fetch first)";
pub const SENT: &str = "The build is mended, but my push bounced";

/// Returns frames in which a build fails, a line is changed, the build passes, a push fails, and a
/// command is half typed.
pub fn fix() -> Vec<Frame> {
    let failed =
        format!("# make\n{COMPILER}\n    4 |         goto fail;\nmake: *** [fire.o] Error 1\n");
    let passed = format!("{failed}# make\ncc -o kiln fire.o main.o\n");
    let pushed = format!("{passed}# git push\n {REJECTED}\nerror: failed to push some refs\n");
    vec![
        editor(BROKEN),
        terminal(&format!("{failed}# ")),
        editor(BROKEN),
        editor(MENDED),
        terminal(&format!("{passed}# ")),
        terminal(&format!("{pushed}# ")),
        terminal(&format!("{pushed}# git reba")),
    ]
}

/// Returns frames in which a chat shows two messages and the user sends a third.
pub fn chat() -> Vec<Frame> {
    let before = "Ana Silva 09:01\nIs the glaze firing still on for tonight?\n\
        Tom Berg 09:02\nOnly if the controller builds again";
    let shown = [before.to_owned(), format!("{before}\nYou 09:05\n{SENT}")];
    shown.iter().map(|text| frame("Slack", "studio (Channel) - Pottery - Slack", text)).collect()
}

/// Returns three views of the manual, then the fix and the chat. That makes 12 frames, or four
/// minutes.
pub fn morning() -> Vec<Frame> {
    [vec![manual(0), manual(8), manual(16)], fix(), chat()].concat()
}

/// Sets the frames' times so that they follow one another from `start`.
pub fn from(start: Timestamp, frames: Vec<Frame>) -> Vec<Frame> {
    let at = |(frame, n)| Frame { ts: start + SignedDuration::from_secs(n * FRAME_SECS), ..frame };
    frames.into_iter().zip(0..).map(at).collect()
}

pub fn nine_o_clock() -> Timestamp {
    "2026-03-02T09:00:00Z".parse().unwrap()
}

#[track_caller]
pub fn import(sandbox: &Sandbox, frames: &[Frame]) {
    let line = |Frame { ts, duration, app, window, text, .. }: &Frame| {
        let frame = json!({"type": "frame", "ts": ts, "duration": duration, "app": app, "window": window, "text": text});
        format!("{frame}\n")
    };
    succeeds(sandbox.pipe(&["import", "-"], frames.iter().map(line).collect::<String>()));
}

/// Creates a history of these frames, starting at nine o'clock.
#[track_caller]
pub fn imported(frames: Vec<Frame>) -> Sandbox {
    let sandbox = Sandbox::new();
    import(&sandbox, &from(nine_o_clock(), frames));
    sandbox
}

/// Stores the frames as a session, one at a time as the recorder does.
pub fn record(sandbox: &Sandbox, frames: &[Frame]) {
    let (history, rules) = (History::open(&Home::at(sandbox.home())).unwrap(), Rules::default());
    let new = NewSession { start: frames[0].ts, ..NewSession::default() };
    let session = history.start_session(new).unwrap().id;
    for frame in frames {
        let record = rules.redact(Record::Frame(frame.clone())).unwrap();
        history.append(&[record], Some(session)).unwrap();
    }
    let end = frames[frames.len() - 1].ts + SignedDuration::from_secs(FRAME_SECS);
    history.stop_session(session, end).unwrap();
}

/// Returns all documents with their passages and actions. Frames are identified by their times, so
/// that two histories that number them differently can be compared.
#[track_caller]
pub fn documents(sandbox: &Sandbox) -> Vec<Value> {
    let query = "MATCH (d:document) WHERE EXISTS { (d)-[:shown_in]->() }
        WITH d ORDER BY d.first, d.name
        UNWIND [[d.name, d.app, d.kind, d.first, d.last, d.secs, d.count]] + COLLECT {
          MATCH (d)-[:has_passage]->(p) OPTIONAL MATCH (f:frame {id: p.frame})
          RETURN [p.text, p.speaker, p.first, p.last, p.secs, p.count, p.replaced, p.pinned, f.ts]
          ORDER BY p.position, p.first, p.text
        } + COLLECT {
          MATCH (a)-[:done_in]->(d) OPTIONAL MATCH (f:frame {id: a.frame})
          RETURN [a.kind, a.ts, a.text, a.before, a.output, a.outcome, f.ts] ORDER BY a.ts
        } AS row
        RETURN row";
    let reply = sandbox.json(&["query", "--format", "json", "--timeout", "0", query]);
    reply["rows"].as_array().unwrap().clone()
}

/// Asserts that two results of [`documents`] are the same, and shows the first difference if not.
#[track_caller]
pub fn assert_same(found: &[Value], expected: &[Value], story: &str) {
    found.iter().zip(expected).for_each(|(found, expected)| assert_eq!(found, expected, "{story}"));
    assert_eq!(found.len(), expected.len(), "{story}");
    assert!(!found.is_empty(), "{story}");
}
