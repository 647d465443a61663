//! Tests finding workflows in noisy recordings. Each day outside sessions counts as one recording.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{frame, import};
use crate::agents::Server;
use crate::support::{Sandbox, assert_has};

const WORDS: [&str; 7] = ["garden", "travel", "music", "budget", "hiring", "lunch", "design"];

fn any_window(rng: &mut Rng) -> (&'static str, String) {
    let word = WORDS[rng.usize(..WORDS.len())];
    match rng.u8(..3) {
        0 => ("Slack", format!("{word} (Channel) - Northwind - Slack")),
        1 => ("Word", format!("{word}.docx")),
        _ => ("Firefox", format!("All about {word} @ https://{word}.example/")),
    }
}

/// Creates six days of 30 random windows each. On the `planted` days, the steps of a refund are
/// mixed in, with two detours.
fn six_days(planted: &[i64]) -> Sandbox {
    let (sandbox, mut rng, mut records) = (Sandbox::new(), Rng::with_seed(8), Vec::new());
    for day in 0..6 {
        let mut windows: Vec<_> = (0..30).map(|_| any_window(&mut rng)).collect();
        if planted.contains(&day) {
            let customer = ["acme", "globex", "initech"][day as usize / 2];
            let refund = [
                ("Firefox", format!("Refund request @ https://help.example/tickets/10{day}")),
                any_window(&mut rng),
                ("Firefox", format!("Account @ https://crm.example/accounts/{customer}")),
                ("Firefox", "New refund @ https://pay.example/refunds/new".into()),
                any_window(&mut rng),
                ("Excel", "Refund log.xlsx".into()),
                ("Outlook", format!("Re: order 77{day}")),
            ];
            let at = rng.usize(..windows.len());
            windows.splice(at..at, refund);
        }
        let morning: Timestamp = "2026-03-02T09:00:00Z".parse().unwrap();
        for (minute, (app, place)) in (0..).zip(windows) {
            let ts = morning + SignedDuration::from_mins(day * 24 * 60 + minute);
            records.push(frame(ts, 60, app, &place, &format!("Day {day}, minute {minute}")));
            if place.starts_with("New refund") {
                let ts = ts + SignedDuration::from_secs(30);
                records.push(json!({"type": "event", "ts": ts, "kind": "clipboard", "text": format!("RF-{day}")}));
            }
        }
    }
    import(&sandbox, &records);
    sandbox
}

#[test]
fn a_job_in_three_of_six_recordings_is_found_and_exported_until_it_is_forgotten() {
    let sandbox = six_days(&[0, 2, 4]);
    let found = sandbox.json(&["workflows", "--json"]);
    assert_eq!((&found["total"], &found["searched"]["recordings"]), (&json!(1), &json!(6)));
    let workflow = &found["rows"][0];
    let figures =
        ["count", "recordings", "secs", "total_secs"].map(|key| workflow[key].as_f64().unwrap());
    assert_eq!(figures, [3.0, 3.0, 420.0, 1260.0]);
    let steps: Vec<_> = workflow["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["title"], it["varies"]]))
        .collect();
    assert_eq!(
        json!(steps),
        json!([
            ["Refund request", true],
            ["Account", true],
            ["New refund", false],
            ["Refund log.xlsx", false],
            ["Re: order 774", true]
        ])
    );

    let id = workflow["id"].as_str().unwrap();
    let text = sandbox.ok(&["workflows", "show", id]);
    assert_has(
        &text,
        "2. In `Firefox`, open `Account` at `https://crm.example/accounts/initech`, for about 1m [frame ",
    );
    assert_has(&text, "earlier it was `https://crm.example/accounts/globex`");
    assert_has(&text, "- Copied: `RF-4`");
    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.get("/workflows").json(200), found);
    assert_eq!(server.get(&format!("/workflows/{id}")).json(200)["markdown"], text);

    sandbox.ok(&["forget", "--since", "2026-03-04", "--yes"]);
    server.get(&format!("/workflows/{id}")).json(404);
}

#[test]
fn random_recordings_have_none() {
    assert_has(&six_days(&[]).ok(&["workflows"]), "No steps repeat in 6 recordings");
}
