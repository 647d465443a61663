//! Tests a full or failing disk, which is simulated by preloading `faults.c` into the test's own
//! child processes.

use std::process::Command;

use super::*;
use crate::recording::desktop::Desktop;
use crate::support::{CHRONICLE, assert_has, eventually, fails};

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
    let writes: [&[&str]; 4] = [
        &["import", "more.jsonl"],
        &["query", "CREATE (:note)"],
        &["forget", "--app", "Code", "--yes"],
        &["backup", "saved.tar"],
    ];
    for arguments in writes {
        assert_has(&fails(run(arguments)), "is full");
        assert_has(&succeeds(run(&["search", "marmalade"])), "a.ts");
    }
    assert!(!sandbox.path().join("saved.tar").exists());
    fs::remove_file(&full).unwrap();
    succeeds(run(writes[0]));
    assert_eq!(frames(&sandbox), 2);
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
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
