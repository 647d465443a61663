//! Tests what expires with age, and what is deleted to stay under the disk cap.

use serde_json::json;

use super::*;
use crate::agents::Server;
use crate::support::assert_has;

const WITH_IMAGES: &str = "MATCH (f:frame) RETURN count(f.image)";

/// Returns the disk space that the home folder uses, as `du` counts it.
fn disk_use(sandbox: &Sandbox) -> u64 {
    #[cfg(unix)]
    let size = |file: fs::Metadata| std::os::unix::fs::MetadataExt::blocks(&file) * 512;
    #[cfg(not(unix))]
    let size = |file: fs::Metadata| file.len();
    files(&sandbox.home()).iter().map(|file| size(file.metadata().unwrap())).sum()
}

fn import_one(sandbox: &Sandbox) {
    import(sandbox, line(Timestamp::now(), "Notes", "Today", "new"));
}

#[test]
fn screenshots_last_a_fortnight_and_text_until_a_setting_says_otherwise() {
    let sandbox = Sandbox::new();
    let shown = [(hours_ago(15 * 24), "ticket BILL-142 marmalade"), (hours_ago(13 * 24), "recent")];
    let pictures = record(&sandbox, None, &shown, 100);
    let present = || pictures.iter().map(|path| path.exists()).collect::<Vec<_>>();
    sandbox.ok(&["config", "screenshot_retention_days", "off"]);
    import_one(&sandbox);
    assert_eq!(present(), [true, true]);

    fs::remove_file(sandbox.home().join("settings.toml")).unwrap();
    import_one(&sandbox);
    assert_eq!(present(), [false, true]);
    assert_eq!((frames(&sandbox), count(&sandbox, WITH_IMAGES)), (4, 1));

    sandbox.ok(&["config", "text_retention_days", "14"]);
    import_one(&sandbox);
    assert_eq!(frames(&sandbox), 4);
    assert_eq!(sandbox.json(&["search", "marmalade", "--json"])["total"], 0);
    sandbox.ok(&["graph", "build", "--full"]);
    assert_eq!(sandbox.rows("MATCH (t:ticket) RETURN t.name, t.secs"), json!([["BILL-142", 5.0]]));
    sandbox.ok(&["context", "BILL-142"]);
}

#[test]
fn under_the_cap_the_oldest_screenshots_go_and_forgetting_frees_space() {
    const CAP: u64 = 10_000_000;
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "disk_cap_gb", "0.01"]);
    let mut pictures = Vec::new();
    // Record five times as much as the cap allows, over several days.
    for session in 0..10 {
        let times = (0..10).map(|n| hours_ago(100 - session * 10 - n));
        let shown: Vec<_> = times.map(|ts| (ts, "text")).collect();
        pictures.extend(record(&sandbox, Some("Work"), &shown, 500_000));
        import_one(&sandbox);
        assert!(disk_use(&sandbox) <= CAP, "{} bytes", disk_use(&sandbox));
    }
    let present: Vec<_> = pictures.iter().map(|path| path.exists()).collect();
    let left = present.iter().filter(|present| **present).count() as u64;
    assert!(present.is_sorted() && left >= 10, "{present:?}");
    assert_eq!((frames(&sandbox), count(&sandbox, WITH_IMAGES)), (110, left));

    let before = disk_use(&sandbox);
    sandbox.ok(&["forget", "--session", "10", "--yes"]);
    assert!(disk_use(&sandbox) <= before - 5_000_000);
}

#[test]
fn with_no_screenshot_left_the_oldest_text_goes_and_the_graph_stays() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let start = hours_ago(24);
    let frame = |n: i64| {
        let mut word = || (0..60).map(|_| random.lowercase()).collect::<String>();
        let text = (0..80).map(|_| word()).collect::<Vec<_>>().join(" ");
        line(start + SignedDuration::from_secs(5 * n), "Notes", "Notes", &text)
    };
    import(&sandbox, (0..400).map(frame).collect::<String>());
    // The store is compacted first, so that compaction alone cannot bring it under the cap.
    sandbox.ok(&["forget", "--app", "none", "--yes"]);
    let cap = disk_use(&sandbox) * 9 / 10;
    sandbox.ok(&["config", "disk_cap_gb", &(cap as f64 / 1e9).to_string()]);
    assert_has(&sandbox.ok(&["retention"]), "the text of an estimated");
    import_one(&sandbox);
    assert!(disk_use(&sandbox) <= cap, "{} of {cap}", disk_use(&sandbox));
    let left = frames(&sandbox);
    assert!((100..400).contains(&left), "{left}");
    assert_eq!(count(&sandbox, "MATCH (f:frame) RETURN min(f.id)"), 402 - left);
    assert_eq!(count(&sandbox, "MATCH (a:app) RETURN sum(a.count)"), 401);
}

#[test]
fn a_preview_counts_what_the_limits_then_delete() {
    let sandbox = Sandbox::new();
    let shown = [10, 8, 6, 4, 2].map(|days| (hours_ago(days * 24), "text"));
    let pictures = record(&sandbox, None, &shown, 2_000_000);
    let left = || pictures.iter().filter(|path| path.exists()).count();
    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.get("/retention").json(200)["empty"], true);
    server.get("/retention?disk_cap_gb=-1").json(400);
    let by_age = server.get("/retention?screenshot_retention_days=9&text_retention_days=7");
    let by_age = by_age.json(200);
    assert_eq!((&by_age["screenshots"], &by_age["frames"]), (&json!(1), &json!(2)));
    let by_size =
        sandbox.json(&["retention", "--disk-cap-gb", "0.01", "--json"])["screenshots"].take();
    assert_eq!((left(), frames(&sandbox)), (5, 5));

    let saved = sandbox.command(&["config", "text_retention_days", "7"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&saved.stderr), "delete the text of 2 frames");
    assert_eq!(succeeds(saved), "7\n");
    sandbox.ok(&["config", "disk_cap_gb", "0.01"]);
    import_one(&sandbox);
    assert_eq!((json!(5 - left()), frames(&sandbox)), (by_size, 4));
    assert!(left() < 5);
}

#[test]
fn expired_days_keep_their_totals() {
    let sandbox = Sandbox::new();
    let shown = [(100, "Code"), (99, "Slack"), (60, "Code"), (40, "Code"), (2, "Code")];
    import(&sandbox, shown.map(|(hours, app)| line(hours_ago(hours), app, "a", "text")).concat());
    let [a, b, c] = [120, 72, 24].map(hours_ago);
    let periods = format!("[{{from: '{a}', to: '{b}'}}, {{from: '{b}', to: '{c}'}}]");
    let by_app = format!(
        "CALL time_by_app({periods}) YIELD start, app, secs, expired_secs \
         RETURN app, secs, expired_secs ORDER BY start, app"
    );
    let (a, b) = (a.to_string(), b.to_string());
    let others = || {
        let activity = format!("CALL activity_summary({{from: '{a}', to: '{b}'}})");
        [activity, format!("CALL tasks_between('{a}', '{b}')")].map(|query| sandbox.rows(&query))
    };
    let before = others();
    assert_eq!(before[0][0][1], 10.0);
    let whole = json!([["Code", 5.0, 0.0], ["Slack", 5.0, 0.0], ["Code", 10.0, 0.0]]);
    assert_eq!(sandbox.rows(&by_app), whole);

    sandbox.ok(&["config", "text_retention_days", "2"]);
    import_one(&sandbox);
    let expired = json!([["Code", 5.0, 5.0], ["Slack", 5.0, 5.0], ["Code", 10.0, 5.0]]);
    assert_eq!((sandbox.rows(&by_app), others()), (expired, before));
    let pack =
        sandbox.ok(&["context", &format!("what did I do on {}", hours_ago(99).strftime("%F"))]);
    assert_has(&pack, "No text is kept from then.");
}
