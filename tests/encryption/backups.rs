//! Tests backups of encrypted homes, and restoring into them.

use super::*;

fn backed_up(sandbox: &Sandbox) -> String {
    sandbox.ok(&["backup", "saved.tar"]);
    sandbox.path().join("saved.tar").to_str().unwrap().into()
}

#[test]
fn a_backup_is_encrypted_whole_and_the_recovery_key_opens_it_anywhere() {
    let (sandbox, _) = well_used();
    let (recovery_key, expected) = (encrypt(&sandbox), contents(&sandbox, &[]));
    let backup = backed_up(&sandbox);
    assert_hidden(backup.as_ref());
    let bytes = fs::read(&backup).unwrap();
    assert!(memchr::memmem::find(&bytes, b"screenshots").is_none());
    fs::remove_file(sandbox.path().join("key.txt")).unwrap();

    let (other, given) = (Sandbox::new(), ("CHRONICLE_RECOVERY_KEY", &*recovery_key));
    assert_has(&other.fails(&["restore", &backup]), "CHRONICLE_RECOVERY_KEY");
    for at in [bytes.len() / 2, bytes.len() - 2000] {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &bytes[..at]] {
            other.write("damaged.tar", damaged);
            assert_has(&fails(run(&other, &[given], &["restore", "damaged.tar"])), "damaged");
        }
    }
    assert!(snapshot(&other.home()).is_empty());

    let variables = [given, ("CHRONICLE_KEY_FILE", "own.txt")];
    assert_has(&succeeds(run(&other, &variables, &["restore", &backup])), "Encryption: on");
    assert_hidden(&other.home());
    assert_eq!(contents(&other, &[]), expected);
}

#[test]
fn restoring_never_leaves_less_encrypted() {
    let (sandbox, _) = well_used();
    let (expected, plain) = (contents(&sandbox, &[]), sandbox.path().join("plain.tar"));
    fs::rename(backed_up(&sandbox), &plain).unwrap();
    encrypt(&sandbox);
    let encrypted = backed_up(&sandbox);
    for (backup, has_own_key) in
        [(plain.to_str().unwrap(), true), (&encrypted, true), (&encrypted, false)]
    {
        let (other, _) = well_used();
        let own_key = has_own_key.then(|| encrypt(&other));
        other.ok(&["restore", backup, "--force"]);
        assert_hidden(&other.home());
        assert_eq!(contents(&other, &[]), expected);
        assert!(own_key.is_none_or(|key| other.ok(&["encryption", "recovery-key"]).trim() == key));
    }
}

#[test]
fn a_damaged_encrypted_store_is_replaced_by_a_backup() {
    let (sandbox, _) = well_used();
    encrypt(&sandbox);
    let (expected, backup) = (contents(&sandbox, &[]), backed_up(&sandbox));
    let path = sandbox.home().join("store/graph.redb");
    // These are in redb's header, in the magic number and in the salt.
    for at in [100, 513, 530] {
        let mut bytes = fs::read(&path).unwrap();
        bytes[at] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert_has(&sandbox.fails(&["check"]), "damaged");
        sandbox.ok(&["restore", &backup, "--force"]);
        assert_eq!(contents(&sandbox, &[]), expected);
    }
}
