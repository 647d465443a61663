//! Tests converting a home beside other processes, and when the conversion is interrupted.
//!
//! `CHRONICLE_TEST_CRASHES` sets the number of interruptions.

use super::*;
use crate::agents::Server;

#[test]
fn a_running_server_follows_the_home_into_encryption_and_out() {
    let (sandbox, _) = well_used();
    let server = Server::start(&sandbox, &[]);
    let work = |name: &str| {
        let frame: Value = serde_json::from_str(&line(hours_ago(0), "Code", name, CANARY)).unwrap();
        server.post("/add", json!([frame])).json(200);
        server.post("/contexts", json!({"name": name, "task": CANARY})).json(200);
        assert_has(&server.get(&format!("/search?query={name}")).text, CANARY);
    };
    work("before");
    encrypt(&sandbox);
    work("encrypted");
    assert_hidden(&sandbox.home());
    sandbox.ok(&["encryption", "off"]);
    work("afterwards");
    assert_has(&fs::read_to_string(sandbox.home().join("contexts.json")).unwrap(), "encrypted");
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}

#[cfg(unix)]
#[test]
fn a_server_without_the_key_neither_waits_for_it_nor_writes_plain_text() {
    let (sandbox, _) = well_used();
    let server = Server::start(&sandbox, &[]);
    let refused = |why| {
        let saved = server.post("/contexts", json!({"name": "new", "task": CANARY}));
        assert_has(&saved.text, why);
        assert_hidden(&sandbox.home());
    };
    let on = run(&sandbox, &[("CHRONICLE_PASSPHRASE", "long enough")], &["encryption", "on"]);
    assert_has(&String::from_utf8_lossy(&on.stderr), "start it again with the passphrase");
    succeeds(on);
    refused("passphrase is needed");
    fs::remove_file(sandbox.home().join("encryption.json")).unwrap();
    fs::remove_file(sandbox.home().join("contexts.json")).unwrap();
    refused("encryption.json is missing");
}

#[cfg(unix)]
#[test]
fn a_conversion_that_could_not_finish_does_not_start() {
    let ((sandbox, shots), on) = (well_used(), ["encryption", "on", "--key-file", "key.txt"]);
    let link = shots[0].with_file_name("link.webp");
    std::os::unix::fs::symlink(&shots[0], &link).unwrap();
    assert_has(&sandbox.fails(&on), "is a link");
    fs::remove_file(link).unwrap();

    let path = sandbox.home().join("store/graph.redb");
    let mut bytes = fs::read(&path).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&bytes, b"first.ts").collect();
    places.into_iter().for_each(|at| bytes[at] ^= 1);
    fs::write(path, bytes).unwrap();
    assert_has(&sandbox.fails(&on), "damaged");
    assert_eq!(state(&sandbox), "off");
}

/// Each conversion is killed, or has its disk fail, at a random system call. It may then be turned
/// round before it has finished.
#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_conversion_leaves_the_home_whole() {
    let ((sandbox, _), mut random) = (well_used(), fastrand::Rng::with_seed(1));
    let (expected, faults) =
        (contents(&sandbox, &[]), crate::maintenance::disks::Faults::new(&sandbox));
    let mut left = std::env::var("CHRONICLE_TEST_CRASHES").map_or(24, |it| it.parse().unwrap());
    let (mut reach, mut seen) = (400.0, std::collections::BTreeSet::new());
    let on = ["encryption", "on", "--key-file", "key.txt"];
    while left > 0 {
        let before = state(&sandbox);
        let turn_on = before == "off" || (before != "on" && random.bool());
        let mut command = sandbox.command(if turn_on { &on } else { &["encryption", "off"] });
        faults
            .preload(&mut command)
            .env("FAULT_AT", ((random.f64() * reach) as u64 + 1).to_string());
        let way = if random.bool() { ("FAULT_KILL", "1") } else { ("FAULT_MORE", "1000000") };
        let output = command.env(way.0, way.1).output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"));
        if output.status.success() {
            reach *= 0.8;
        } else {
            (reach, left) = (reach * 1.15, left - 1);
        }
        let after = state(&sandbox);
        if after == "on" {
            assert_hidden(&sandbox.home());
        }
        if after == "on" || after == "off" {
            assert!(!files(&sandbox.home().join("screenshots")).iter().any(|it| is_temp_file(it)));
        }
        seen.insert(after.to_string());
        assert_eq!(contents(&sandbox, &[]), expected);
    }
    assert!(seen.len() >= 3, "{seen:?}");
    sandbox.ok(&on);
    assert_hidden(&sandbox.home());
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}
