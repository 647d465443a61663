//! Tests the stored queries behind the week's review and the timeline.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{frame, import};
use crate::support::Sandbox;

/// Each window is an app, a title, a text and the project that its time belongs to.
const WINDOWS: [(&str, &str, &str, Option<&str>); 5] = [
    ("Code", "fire.c — kiln", "int peak;", Some("kiln")),
    ("Code", "kiln.py — pottery", "import glaze", Some("pottery")),
    ("iTerm2", "sam@box: ~/src/kiln", "sam@box:~/src/kiln$", Some("kiln")),
    ("Slack", "Ana Silva (DM)", "Ana Silva 09:00\nProject Kiln and Project Pottery are late", None),
    ("Word", "Office move", "Notes on the office move", None),
];

#[test]
fn projects_and_tasks_count_each_second_of_a_range_once_even_after_expiry() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(7));
    let start: Timestamp = "2025-03-03T20:00:00Z".parse().unwrap();
    let at = |secs: i64| start + SignedDuration::from_secs(secs);
    let (mut records, mut shown, mut end) = (Vec::new(), Vec::new(), 0);
    for _ in 0..60 {
        let (app, title, text, project) = random.choice(WINDOWS).unwrap();
        let (from, secs) = (end + random.choice([0, 0, 0, 20, 900]).unwrap(), random.u32(1..900));
        end = from + i64::from(secs);
        records.push(frame(at(from), secs, app, title, text));
        shown.push((from, end, project));
    }
    import(&sandbox, &records);
    let ranges = (0..6).map(|_| random.i64(-100..end)).collect::<Vec<_>>();
    let check = || {
        for (from, to) in ranges.iter().map(|from| (*from, from + 9_000)) {
            let spent = |wanted: Option<&str>| -> f64 {
                let own = shown.iter().filter(|(.., project)| *project == wanted);
                own.map(|(opens, closes, _)| (to.min(*closes) - from.max(*opens)).max(0) as f64)
                    .sum()
            };
            let [kiln, pottery, rest] = [Some("kiln"), Some("pottery"), None].map(spent);
            let range = format!("'{}', '{}'", at(from), at(to));
            let found = sandbox.rows(&format!(
                "WITH COLLECT {{ CALL tasks_between({range}) YIELD secs RETURN secs }} AS tasks \
                 RETURN [wanted IN ['kiln', 'pottery', ''] | head(COLLECT {{ \
                   CALL time_by_project({range}) YIELD name, secs \
                   WITH * WHERE coalesce(name, '') = wanted RETURN toFloat(sum(secs)) \
                 }})], reduce(all = 0.0, secs IN tasks | all + secs)"
            ));
            assert_eq!(found, json!([[[kiln, pottery, rest], kiln + pottery + rest]]), "{range}");
        }
    };
    check();

    sandbox.ok(&["config", "text_retention_days", "1"]);
    import(&sandbox, &[frame(Timestamp::now(), 1, "Word", "Today", "")]);
    assert_eq!(sandbox.rows("MATCH (f:frame) RETURN count(f)"), json!([[1]]));
    check();
}

#[test]
fn a_sent_promise_is_a_follow_up_but_a_todo_in_code_that_was_only_read_is_not() {
    let sandbox = Sandbox::new();
    let at = |minute: u32| format!("2025-03-03T09:{minute:02}:00Z");
    let code = |last: &str| {
        format!("int peak;\nint ramp;\n// TODO: guard the thermocouple\n{last}\nint hold;")
    };
    let chat = "Ana Silva 09:00\nThe glazes arrived this morning";
    import(
        &sandbox,
        &[
            frame(at(0), 60, "Code", "vendor.c — kiln", "// TODO: rewrite this parser\nint parse;"),
            frame(at(1), 60, "Code", "fire.c — kiln", &code("int limit = 900;")),
            frame(at(2), 60, "Code", "fire.c — kiln", &code("int limit = 1200;")),
            frame(at(3), 60, "Slack", "Ana Silva (DM)", chat),
            frame(
                at(4),
                60,
                "Slack",
                "Ana Silva (DM)",
                &format!("{chat}\nYou 09:04\nI will fire them on Friday"),
            ),
        ],
    );
    let query = "CALL open_follow_ups('2025-03-03', '2025-03-04') YIELD text, by RETURN text, by";
    let expected =
        json!([["I will fire them on Friday", "You"], ["// TODO: guard the thermocouple", null]]);
    assert_eq!(sandbox.rows(query), expected);
}
