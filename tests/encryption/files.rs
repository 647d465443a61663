//! Tests what an encrypted home keeps on disk, and what happens when that is changed.

use super::*;

#[test]
fn no_file_shows_the_history_and_turning_it_off_gives_everything_back() {
    let (sandbox, _) = well_used();
    let (home, plain) = (sandbox.home(), contents(&sandbox, &[]));
    for place in ["store/graph.redb", "store/text", "screenshots", "outputs", "contexts.json"] {
        assert!(!legible(&home.join(place)).is_empty(), "{place} had nothing to hide");
    }
    assert_has(&sandbox.ok(&["status"]), "Encryption: off; `chronicle encryption on`");
    let doctor = sandbox.command(&["doctor"]).output().unwrap().stdout;
    assert_has(&String::from_utf8_lossy(&doctor), "`chronicle encryption on`");
    let output = files(&home.join("outputs")).remove(0);
    let others = [output, home.join("repl-history")].map(|path| (fs::read(&path).unwrap(), path));

    encrypt(&sandbox);
    assert_hidden(&home);
    assert_eq!(contents(&sandbox, &[]), plain);
    assert_eq!(sandbox.json(&["status", "--json"])["encryption"]["on"], true);
    assert_has(&sandbox.ok(&["pipes", "show", "first"]), CANARY);
    for (bytes, path) in &others {
        assert_eq!(sandbox.ok(&["encryption", "read", path.to_str().unwrap()]).as_bytes(), bytes);
    }
    assert_has(&sandbox.fails(&["encryption", "read", "key.txt"]), "not a file of");

    add_text(&sandbox, "second");
    sandbox.ok(&["check"]);
    assert_hidden(&home);
    let encrypted = contents(&sandbox, &[]);
    sandbox.ok(&["encryption", "off"]);
    fs::remove_file(sandbox.path().join("key.txt")).unwrap();
    assert_eq!((state(&sandbox), contents(&sandbox, &[])), (json!("off"), encrypted));
    assert!(others.iter().all(|(bytes, path)| fs::read(path).unwrap() == *bytes));
    assert!(snapshot(&home).values().all(|bytes| !bytes.starts_with(b"\x89CHR")));
}

#[test]
fn forget_reaches_encrypted_files() {
    let (sandbox, _) = well_used();
    encrypt(&sandbox);
    assert!(crate::maintenance::traces(&sandbox, CANARY).len() > 5);
    sandbox.ok(&["forget", "--matching", CANARY, "--yes"]);
    assert_eq!(crate::maintenance::traces(&sandbox, CANARY), [""; 0]);
}

#[test]
fn a_file_that_was_altered_swapped_or_forged_is_refused() {
    let (sandbox, shots) = well_used();
    let (home, plain) = (sandbox.home(), snapshot(&sandbox.home()));
    let recovery_key = encrypt(&sandbox);
    let (whole, expected) = (snapshot(&home), contents(&sandbox, &[]));
    let refused = |path: &Path, bytes: &[u8], arguments: &[&str], why: &str| {
        fs::write(path, bytes).unwrap();
        assert_has(&sandbox.fails(arguments), why);
        fs::write(path, &whole[path]).unwrap();
    };
    let (shot, contexts) = (&shots[0], &home.join("contexts.json"));
    let read = ["encryption", "read", shot.to_str().unwrap()];
    let mut flipped = whole[shot].clone();
    flipped[5000] ^= 1;
    for bytes in [&flipped[..], &whole[shot][..4152], &whole[&shots[1]], &plain[shot], &[]] {
        refused(shot, bytes, &read, "damaged");
    }
    fs::write(shot, &flipped).unwrap();
    assert_eq!(sandbox.json(&["backup", "saved.tar", "--json"])["screenshots"], 1);
    fs::write(shot, &whole[shot]).unwrap();
    refused(contexts, &plain[contexts], &["contexts"], "damaged");
    let store = &home.join("store/graph.redb");
    refused(store, &plain[store], &["status"], "damaged");

    let file = &home.join("encryption.json");
    let forged = String::from_utf8_lossy(&whole[file]).replace("\"on\"", "\"decrypting\"");
    for bytes in [forged.as_bytes(), b"{"] {
        refused(file, bytes, &["search", CANARY], "encryption.json is damaged or was altered");
    }
    fs::remove_file(file).unwrap();
    for command in ["status", "encryption status", "encryption off", "encryption on --key-file a"] {
        let error = sandbox.fails(&command.split(' ').collect::<Vec<_>>());
        assert_has(&error, "encryption.json is missing");
    }
    let given = [("CHRONICLE_RECOVERY_KEY", &*recovery_key)];
    succeeds(run(&sandbox, &given, &["encryption", "on", "--key-file", "key.txt"]));
    assert_eq!((state(&sandbox), contents(&sandbox, &[])), (json!("on"), expected));
}

#[test]
fn a_pipe_writes_plain_text_only_outside_the_home() {
    let (sandbox, _) = well_used();
    encrypt(&sandbox);
    let output = sandbox.path().join("notes/out.md");
    let (query, path) = ("MATCH (f:frame) RETURN f.text LIMIT 1", output.to_str().unwrap());
    sandbox.ok(&[
        "pipes",
        "add",
        "out",
        "--schedule",
        "0 0 1 1 *",
        "--query",
        query,
        "--output",
        path,
    ]);
    sandbox.ok(&["pipes", "run", "out"]);
    assert_has(&fs::read_to_string(output).unwrap(), CANARY);
    assert_hidden(&Home::at(sandbox.home()).path(HomeFile::PipeOutputs));
}
