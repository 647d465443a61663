//! Tests what expires with age, and what is deleted to stay under the disk cap.

use serde_json::json;

use super::*;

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
    import_one(&sandbox);
    assert!(disk_use(&sandbox) <= cap, "{} of {cap}", disk_use(&sandbox));
    let left = frames(&sandbox);
    assert!((100..400).contains(&left), "{left}");
    assert_eq!(count(&sandbox, "MATCH (f:frame) RETURN min(f.id)"), 402 - left);
    assert_eq!(count(&sandbox, "MATCH (a:app) RETURN sum(a.count)"), 401);
}
