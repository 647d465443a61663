//! Tests a full or failing disk, which is simulated by preloading `faults.c` into the test's own
//! child processes.

use std::process::Command;

use chronicle_capture::recorder;

use super::*;
use crate::recording::desktop::Desktop;
use crate::support::{CHRONICLE, Running, assert_has, eventually, fails};

/// Holds the compiled `faults.c`, which acts on one sandbox's home folder.
pub struct Faults {
    library: PathBuf,
    folder: PathBuf,
}

impl Faults {
    pub fn new(sandbox: &Sandbox) -> Faults {
        let source = sandbox.write("faults.c", include_str!("faults.c"));
        let library = source.with_extension("so");
        let mut compile = sandbox.program("cc");
        compile.args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source).arg("-ldl");
        succeeds(compile.output().unwrap());
        Faults { library, folder: sandbox.path().canonicalize().unwrap().join("chronicle/") }
    }

    pub fn preload<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("LD_PRELOAD", &self.library).env("FAULT_FOLDER", &self.folder)
    }
}

#[test]
fn a_full_disk_is_named_and_costs_nothing_that_was_committed() {
    let sandbox = Sandbox::new();
    import(&sandbox, line(hours_ago(2), "Code", "a.ts", "marmalade"));
    sandbox.write("more.jsonl", line(hours_ago(1), "Code", "b.ts", "toast"));
    let (faults, full) = (Faults::new(&sandbox), sandbox.write("full", ""));
    let run = |arguments: &[&str]| {
        faults.preload(&mut sandbox.command(arguments)).env("FAULT_FULL", &full).output().unwrap()
    };
    let writes: [&[&str]; 3] = [
        &["import", "more.jsonl"],
        &["query", "CREATE (:note)"],
        &["forget", "--app", "Code", "--yes"],
    ];
    for arguments in writes {
        assert_has(&fails(run(arguments)), "is full");
        assert_has(&succeeds(run(&["search", "marmalade"])), "a.ts");
    }
    fs::remove_file(&full).unwrap();
    succeeds(run(writes[0]));
    assert_eq!(frames(&sandbox), 2);
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}

#[test]
fn backup_check_and_pause_work_on_a_disk_that_is_full_or_read_only() {
    for fault in ["FAULT_FULL", "FAULT_READ_ONLY"] {
        let sandbox = Sandbox::new();
        record(&sandbox, None, &[(hours_ago(2), "marmalade")], 100);
        let faults = Faults::new(&sandbox);
        sandbox.write("1", "");
        let run = |arguments: &[&str]| {
            faults.preload(&mut sandbox.command(arguments)).env(fault, "1").output().unwrap()
        };
        fails(run(&["query", "CREATE (:note)"]));

        fs::create_dir(sandbox.path().join("other")).unwrap();
        assert_has(&succeeds(run(&["backup", "other/saved.tar"])), "1 frame and 1 screenshot");
        let saved = sandbox.path().join("other/saved.tar");
        assert_eq!(fs::read_dir(sandbox.path().join("other")).unwrap().count(), 1);
        let restored = Sandbox::new();
        restored.ok(&["restore", saved.to_str().unwrap()]);
        assert_eq!(restored.json(&["search", "marmalade", "--json"])["total"], 1);

        assert_has(&succeeds(run(&["check"])), "The store is sound");
        assert_has(&succeeds(run(&["search", "marmalade"])), "export.ts");

        let pause = || recorder::paused(&Home::at(sandbox.home()), Timestamp::now());
        succeeds(run(&["pause", "15m"]));
        assert!(pause().unwrap().until.unwrap() < hours_ago(-1), "{fault}");
        succeeds(run(&["resume"]));
        assert_eq!(pause(), None);
        succeeds(run(&["pause"]));
        assert_eq!(pause().unwrap().until, None);
        sandbox.ok(&["resume"]);
        assert_eq!(pause(), None);
    }
}

#[test]
fn recording_resumes_when_there_is_room_and_keeps_to_the_limits() {
    let desktop = Desktop::start();
    let (sandbox, full) = (&desktop.sandbox, desktop.sandbox.path().join("full"));
    let expired = record(sandbox, None, &[(hours_ago(15 * 24), "old")], 100).remove(0);
    sandbox.ok(&["config", "ocr", "off"]);
    desktop.terminal("before", &[], "one");
    let mut command = desktop.command(CHRONICLE, &["record", "--interval", "0.2"]);
    let _recorder =
        desktop.spawn(Faults::new(sandbox).preload(&mut command).env("FAULT_FULL", &full));
    desktop.frame("f.title = 'before'");
    assert!(!expired.exists());

    fs::write(&full, "").unwrap();
    desktop.terminal("during", &[], "two");
    eventually("the message", || desktop.log().contains("is full").then_some(()));
    desktop.frame("f.title = 'before'");

    fs::remove_file(&full).unwrap();
    desktop.frame("f.title = 'during'");
    desktop.terminal("after", &[], "three");
    desktop.frame("f.title = 'after'");
    assert_eq!(desktop.log().matches("is full").count(), 1, "{}", desktop.log());
    assert_has(&sandbox.fails(&["restore", "faults.c", "--force"]), "being recorded");
    sandbox.ok(&["backup", "saved.tar"]);
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}

#[test]
fn the_copy_that_a_backup_keeps_on_another_disk_is_encrypted_if_the_home_is() {
    let sandbox = Sandbox::new();
    import(&sandbox, line(hours_ago(2), "Code", "marmalade.ts", "text"));
    let (faults, other) = (Faults::new(&sandbox), sandbox.path().join("other"));
    fs::create_dir(&other).unwrap();
    let backup = |name: &str| {
        let mut command = sandbox.command(&["backup", name]);
        faults.preload(&mut command).env("FAULT_READ_ONLY", "1");
        command
    };
    // The backup reads the settings after it has copied the store, and waits there on this FIFO.
    let settings = sandbox.home().join("settings.toml");
    let copy_of_a_killed_backup = || {
        succeeds(sandbox.program("mkfifo").arg(&settings).output().unwrap());
        let running = Running(backup("other/killed.tar").spawn().unwrap());
        let writer = fs::File::options().write(true).open(&settings).unwrap();
        drop((running, writer));
        fs::remove_file(&settings).unwrap();
        let copies = files(&other).into_iter().filter(|file| file.ends_with("graph.redb"));
        let [copy] = copies.collect::<Vec<_>>().try_into().unwrap();
        String::from_utf8_lossy(&fs::read(copy).unwrap()).contains("marmalade")
    };
    assert!(copy_of_a_killed_backup());
    crate::encryption::encrypt(&sandbox);
    assert!(!copy_of_a_killed_backup());
    succeeds(backup("other/saved.tar").output().unwrap());
    assert_eq!(files(&other), [other.join("saved.tar")]);
    sandbox.ok(&["restore", "other/saved.tar", "--force"]);
    assert_eq!(frames(&sandbox), 1);
}

#[test]
fn the_recorder_outwaits_a_stopped_writer_and_loses_nothing() {
    use crate::agents::limits::{endless_writer, signal};
    let desktop = Desktop::start();
    let sandbox = &desktop.sandbox;
    // Without OCR, a screenshot is kept only if masking is off too.
    sandbox.write("chronicle/settings.toml", "ocr = false\nredaction = false\n");
    desktop.terminal("before", &[], "one");
    let _recorder =
        desktop.spawn(&mut desktop.command(CHRONICLE, &["record", "--interval", "0.2"]));
    desktop.frame("f.title = 'before'");
    let writer = endless_writer(sandbox);
    signal(sandbox, "STOP", &writer);
    desktop.terminal("during", &[], "two");
    assert_has(&sandbox.fails(&["query", "CREATE (:note)"]), "seems to be stopped");
    assert_has(&desktop.log(), &format!("Waiting for process {}", writer.0.id()));
    drop(writer);
    desktop.frame("f.title = 'during' AND f.image IS NOT NULL");
    assert!(!desktop.log().contains("cannot write"), "{}", desktop.log());
}
