//! Tests how a model is listed, pulled, damaged and repaired.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use super::hub::{Hub, Reply};
use crate::agents::Server;
use crate::support::models::{self, ENGLISH, MULTILINGUAL};
use crate::support::{Running, Sandbox, assert_has, eventually, fails, succeeds};

const PULL: [&str; 3] = ["models", "pull", "meaning"];
const TOKENIZER_BYTES: u64 = 466_247;

/// Holds a home that has chosen the English model, and whose hub is a mock.
struct Fixture {
    sandbox: Sandbox,
    hub: Hub,
}

impl Fixture {
    fn new() -> Fixture {
        let (sandbox, hub) = (Sandbox::new(), Hub::start());
        sandbox.ok(&["config", "meaning_model", "english"]);
        sandbox.write("chronicle/.env", format!("HF_ENDPOINT={}/", hub.url));
        Fixture { sandbox, hub }
    }

    fn folder(&self) -> PathBuf {
        self.sandbox.home().join("models")
    }

    fn pull(&self) -> Command {
        self.sandbox.command(&PULL)
    }

    fn pull_from(&self, folder: &Path) -> Output {
        self.pull().arg("--from").arg(folder).output().unwrap()
    }

    fn model(&self) -> Value {
        self.sandbox.json(&["models", "--json"])["models"][0].take()
    }

    fn doctor(&self) -> Value {
        let report = self.sandbox.command(&["doctor", "--json"]).output().unwrap().stdout;
        let report: Value = serde_json::from_slice(&report).unwrap();
        let mut checks = report["checks"].as_array().unwrap().iter();
        checks.find(|check| check["name"] == "meaning").unwrap().clone()
    }
}

#[test]
fn a_missing_model_is_offered_and_never_fetched_unasked() {
    let fixture = Fixture::new();
    let Fixture { sandbox, hub } = &fixture;
    sandbox.ok(&["demo"]);
    assert_has(&sandbox.ok(&["context", "finish the Acme export"]), "Acme");
    let listing = sandbox.ok(&["models"]);
    for part in ["not installed", "91 MB from 127.0.0.1", "chronicle models pull meaning"] {
        assert_has(&listing, part);
        assert_has(fixture.doctor()["detail"].as_str().unwrap(), part);
    }
    assert_eq!(fixture.doctor()["status"], "ok");
    assert_has(&sandbox.fails(&["models", "pull", "speech"]), "there is no model `speech`");
    assert_has(&sandbox.fails(&["config", "meaning_model", "large"]), "multilingual");
    assert_has(&fails(fixture.pull().env("HF_ENDPOINT", "hub").output().unwrap()), "HF_ENDPOINT");
    sandbox.ok(&["config", "meaning_model", "off"]);
    assert_eq!(fixture.model()["state"], "off");
    assert_has(&sandbox.fails(&PULL), "`meaning_model` is off");
    assert!(hub.requests().is_empty() && !fixture.folder().exists());
}

#[test]
fn a_pull_survives_a_kill_a_redirect_and_a_cut_connection() {
    let fixture = Fixture::new();
    fixture.hub.script(&[Reply::Stall(1000), Reply::Redirect, Reply::Cut(500), Reply::Status(503)]);
    let killed = Running(fixture.pull().stderr(Stdio::null()).spawn().unwrap());
    let has_stalled = || fixture.model()["downloaded_bytes"] == TOKENIZER_BYTES + 1000;
    eventually("the download to stall", || has_stalled().then_some(()));
    assert_eq!(fixture.model()["pulling"], true);
    drop(killed);
    let model = fixture.model();
    assert_eq!((&model["state"], &model["pulling"]), (&json!("missing"), &json!(false)));
    fixture.hub.requests();

    let output = fixture.pull().env("HF_TOKEN", "hf_made_up").output().unwrap();
    let progress = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_has(&succeeds(output), "installed");
    assert!(progress.contains("91 MB of 91 MB") && progress.lines().count() < 10, "{progress}");
    let requests = fixture.hub.requests();
    assert_eq!(requests.len(), 4, "{requests:?}");
    for (request, start) in requests.iter().zip([1000, 1000, 1500, 1500]) {
        assert_has(request, &format!("range: bytes={start}-"));
        assert!(!request.contains("authorization"), "{request}");
    }
    // The hub's files are gone, which leaves the model and the lock.
    assert_eq!(fs::read_dir(fixture.folder()).unwrap().count(), 2);
    assert_eq!(fixture.sandbox.json(&[&PULL[..], &["--json"]].concat())["state"], "installed");
    assert!(fixture.hub.requests().is_empty());
}

#[test]
fn two_pulls_share_one_download_from_a_hub_that_cannot_resume() {
    let fixture = Fixture::new();
    fixture.hub.script(&[Reply::Cut(1000), Reply::IgnoreRange]);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_has(&fixture.sandbox.ok(&PULL), "installed"));
        }
    });
    assert_eq!(fixture.hub.requests().len(), 3);
}

#[test]
fn a_failed_download_installs_nothing_and_names_the_cause() {
    let fixture = Fixture::new();
    for (replies, cause, kept) in [
        (&[Reply::Status(404)][..], "404", 0),
        (&[Reply::WrongBytes], "discarded, because its checksum is wrong", 0),
        (&[Reply::Page], "6 bytes instead of", 0),
        (&[Reply::Cut(9), Reply::Status(416)], "could not resume", 0),
        (&[Reply::Cut(9), Reply::Cut(0), Reply::Cut(0), Reply::Cut(0), Reply::Cut(0)], "resume", 9),
    ] {
        fixture.hub.script(replies);
        assert_has(&fixture.sandbox.fails(&PULL), cause);
        let model = fixture.model();
        assert_eq!(model["state"], "missing");
        assert_eq!(model["downloaded_bytes"], TOKENIZER_BYTES + kept, "{cause}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_installs_nothing() {
    let fixture = Fixture::new();
    let partial = fixture.folder().join(format!("{}.partial", ENGLISH.id));
    fs::create_dir_all(&partial).unwrap();
    std::os::unix::fs::symlink("/dev/full", partial.join("prepared")).unwrap();
    assert_has(&fails(fixture.pull_from(&ENGLISH.hub_files())), "No space left");
    assert_eq!(fixture.model()["state"], "missing");
    succeeds(fixture.pull_from(models::installed()));
}

#[test]
fn a_folder_is_taken_only_if_its_checksums_are_right() {
    let fixture = Fixture::new();
    let other = fixture.sandbox.path().join("other");
    assert_has(&fails(fixture.pull_from(&other)), "cannot read");
    fs::create_dir(&other).unwrap();
    assert_has(&fails(fixture.pull_from(&other)), "holds neither");
    assert_has(&fails(fixture.pull_from(&MULTILINGUAL.hub_files())), "wrong checksum");
    fs::copy(ENGLISH.file_in(models::installed()), ENGLISH.file_in(&other)).unwrap();
    overwrite(&ENGLISH.file_in(&other), SeekFrom::End(-100));
    assert_has(&fails(fixture.pull_from(&other)), "wrong checksum");
    assert_eq!(fixture.model()["state"], "missing");

    succeeds(fixture.pull_from(&ENGLISH.hub_files()));
    assert_eq!(
        fixture.model()["bytes"],
        ENGLISH.file_in(&fixture.folder()).metadata().unwrap().len()
    );
    fixture.sandbox.ok(&["config", "meaning_model", "multilingual"]);
    assert_has(&succeeds(fixture.pull_from(models::installed())), "unused");
    assert_eq!(fixture.model()["id"], MULTILINGUAL.id);
    assert!(fixture.hub.requests().is_empty());
}

fn overwrite(path: &Path, position: SeekFrom) {
    let mut file = File::options().write(true).open(path).unwrap();
    file.seek(position).unwrap();
    file.write_all(b"damage").unwrap();
}

#[test]
fn any_damage_is_reported_and_a_pull_repairs_it() {
    let fixture = Fixture::new();
    let path = ENGLISH.file_in(&fixture.folder());
    let cut = |length| File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
    let harms: [&dyn Fn(); 5] = [
        &|| cut(0),
        &|| cut(1 << 20),
        &|| overwrite(&path, SeekFrom::Start(30)),
        &|| overwrite(&path, SeekFrom::Start(1 << 20)),
        &|| overwrite(&path, SeekFrom::End(-100)),
    ];
    succeeds(fixture.pull_from(models::installed()));
    for harm in harms {
        harm();
        assert_eq!(fixture.model()["state"], "damaged");
        assert_has(&succeeds(fixture.pull_from(models::installed())), "installed");
    }
    cut(7);
    assert_eq!(fixture.doctor()["status"], "warning");
    assert_has(fixture.doctor()["detail"].as_str().unwrap(), "cut short");
    fixture.sandbox.ok(&["demo"]);
    assert_has(&fixture.sandbox.ok(&["context", "finish the Acme export"]), "Acme");
}

#[test]
fn a_pull_writes_nothing_to_a_named_folder_that_has_the_model() {
    let fixture = Fixture::new();
    let shared = fixture.sandbox.path().join("shared");
    fs::create_dir(&shared).unwrap();
    fs::copy(ENGLISH.file_in(models::installed()), ENGLISH.file_in(&shared)).unwrap();
    let output = fixture.pull().env("CHRONICLE_MODELS", "~/shared").output().unwrap();
    assert_has(&succeeds(output), "installed");
    assert_eq!(fs::read_dir(shared).unwrap().count(), 1);
    assert!(fixture.hub.requests().is_empty() && !fixture.folder().exists());
}

#[test]
fn a_server_pulls_in_the_background_and_follows_the_folder() {
    let fixture = Fixture::new();
    let server = Server::start(&fixture.sandbox, &[]);
    let model = || server.get("/models").json(200)["models"][0].take();
    let pull = || {
        server.post("/models/meaning/pull", json!({})).json(200);
        eventually("the pull to end", || Some(model()).filter(|it| it["pulling"] == false))
    };
    server.post("/models/speech/pull", json!({})).json(404);
    assert_eq!(model()["state"], "missing");
    assert!(fixture.hub.requests().is_empty());
    fixture.hub.script(&[Reply::Status(404)]);
    assert_has(pull()["pull_error"].as_str().unwrap(), "404");
    assert_eq!(pull()["state"], "installed");

    overwrite(&ENGLISH.file_in(&fixture.folder()), SeekFrom::End(-100));
    assert_eq!(model()["state"], "damaged");
    succeeds(fixture.pull_from(models::installed()));
    assert_eq!(model()["state"], "installed");
}
