//! Tests key files, passphrases and the recovery key.

use super::*;

const PASSPHRASE: (&str, &str) = ("CHRONICLE_PASSPHRASE", "caf\u{e9} on the corner");

/// Asserts that no command works with these variables, and that none changes a file.
#[track_caller]
pub fn assert_locked(sandbox: &Sandbox, variables: &[(&str, &str)], why: &str) {
    sandbox.write("more.jsonl", line(hours_ago(1), "Code", "b.ts", "toast"));
    let before = snapshot(&sandbox.home());
    for command in [
        "status",
        "context anything",
        "import more.jsonl",
        "forget --app Code --yes",
        "check",
        "backup locked.tar",
        "serve --port 0",
        "encryption off",
        "encryption on --key-file new.txt",
        "encryption recovery-key",
    ] {
        let error = fails(run(sandbox, variables, &command.split(' ').collect::<Vec<_>>()));
        assert_has(&error, why);
    }
    assert!(before == snapshot(&sandbox.home()));
    assert_eq!(state(sandbox), "on");
}

#[test]
fn a_missing_or_wrong_key_file_changes_nothing_and_the_recovery_key_replaces_it() {
    let (sandbox, _) = well_used();
    let (recovery_key, expected) = (encrypt(&sandbox), contents(&sandbox, &[]));
    assert_eq!(sandbox.ok(&["encryption", "recovery-key"]).trim(), recovery_key);
    fs::rename(sandbox.path().join("key.txt"), sandbox.path().join("moved.txt")).unwrap();
    assert_locked(&sandbox, &[], "key.txt cannot be read");
    assert_has(&sandbox.ok(&["encryption", "status"]), "key.txt cannot be read");
    assert_eq!(contents(&sandbox, &[("CHRONICLE_KEY_FILE", "moved.txt")]), expected);

    let other = "ab".repeat(32);
    sandbox.write("key.txt", &other);
    assert_locked(&sandbox, &[("CHRONICLE_RECOVERY_KEY", &other)], "holds another key");
    let given = [("CHRONICLE_RECOVERY_KEY", &*recovery_key.to_uppercase())];
    let save = |file| run(&sandbox, &given, &["encryption", "on", "--key-file", file]);
    assert_has(&fails(save("key.txt")), "holds another key");
    assert_has(&fails(save("chronicle/new/key.txt")), "inside the folder");
    succeeds(save("new.txt"));
    sandbox.write("new.txt", format!("\u{feff}{recovery_key}\r\n\r\n"));
    assert_eq!(contents(&sandbox, &[]), expected);
}

#[test]
fn a_key_file_may_be_the_users_own_but_must_hold_a_key() {
    let sandbox = Sandbox::new();
    sandbox.write("key.txt", "my notes");
    let refused = sandbox.fails(&["encryption", "on", "--key-file", "key.txt"]);
    assert_has(&refused, "64 hexadecimal digits");
    assert_eq!(state(&sandbox), "off");
    sandbox.write("key.txt", "0123abcd".repeat(8));
    assert_eq!(encrypt(&sandbox), ["0123abcd"; 8].join("-"));
}

#[test]
fn a_passphrase_opens_the_home_and_can_be_changed() {
    let (sandbox, _) = well_used();
    let (expected, on) = (contents(&sandbox, &[]), ["encryption", "on", "--passphrase"]);
    assert_has(&sandbox.fails(&on), "CHRONICLE_PASSPHRASE");
    assert_has(&fails(run(&sandbox, &[(PASSPHRASE.0, "short")], &on)), "at least 8");
    assert_eq!(state(&sandbox), "off");

    let printed = succeeds(run(&sandbox, &[PASSPHRASE], &on));
    assert_hidden(&sandbox.home());
    assert_eq!(contents(&sandbox, &[(PASSPHRASE.0, "cafe\u{301} on the corner")]), expected);
    assert_has(&sandbox.fails(&["status"]), "set CHRONICLE_PASSPHRASE");
    let new = (PASSPHRASE.0, "another one entirely");
    assert_locked(&sandbox, &[new], "passphrase in CHRONICLE_PASSPHRASE is wrong");

    let recovery_key = printed.lines().find_map(|line| line.strip_prefix("Recovery key: "));
    succeeds(run(&sandbox, &[new, ("CHRONICLE_RECOVERY_KEY", recovery_key.unwrap())], &on));
    assert_eq!(contents(&sandbox, &[new]), expected);
    fails(run(&sandbox, &[PASSPHRASE], &["status"]));
}

#[cfg(unix)]
#[test]
fn the_terminal_asks_for_the_passphrase_and_the_repl_keeps_its_lines_encrypted() {
    use crate::repl::Terminal;

    let sandbox = Sandbox::new();
    succeeds(run(&sandbox, &[PASSPHRASE], &["encryption", "on"]));
    let unlocked = || {
        let terminal = Terminal::start(&sandbox, &[]);
        terminal.asks_in_secret("Passphrase:");
        assert!(!terminal.enter(PASSPHRASE.1, "Type :help").contains("corner"));
        terminal
    };
    let terminal = unlocked();
    terminal.enter(&format!("RETURN '{CANARY}' AS word;"), "1 row");
    terminal.quit();
    assert!(sandbox.home().join("repl-history").exists());
    assert_hidden(&sandbox.home());
    let terminal = unlocked();
    terminal.press("Up");
    terminal.shows(CANARY);
}
