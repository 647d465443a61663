//! Tests the keychain with a real gnome-keyring, on a private bus.

use std::io::Write;
use std::process::Stdio;

use super::keys::assert_locked;
use super::*;
use crate::agents::Server;
use crate::support::{Running, eventually};

/// This bus starts no service by itself, so nothing can open a dialog.
const BUS: &str = r#"<busconfig><type>session</type><listen>ADDRESS</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"#;

/// Stands for one machine's login session, with a keyring of its own.
struct Login {
    _keyring: Option<Running>,
    _bus: Running,
    address: String,
    folder: Sandbox,
}

impl Login {
    fn without_keyring() -> Self {
        let folder = Sandbox::new();
        let socket = folder.path().join("bus");
        let address = format!("unix:path={}", socket.display());
        folder.write("bus.conf", BUS.replace("ADDRESS", &address));
        let bus = folder
            .program("dbus-daemon")
            .arg("--config-file=bus.conf")
            .stderr(Stdio::null())
            .spawn();
        let bus = Running(bus.expect("`./dev test` installs dbus"));
        eventually("the bus", || socket.exists().then_some(()));
        Self { _keyring: None, _bus: bus, address, folder }
    }

    fn new() -> Self {
        let mut login = Self::without_keyring();
        let mut command = login.folder.program("gnome-keyring-daemon");
        command.args(["--foreground", "--unlock", "--components=secrets"]).envs(login.variables());
        command.env("XDG_RUNTIME_DIR", login.folder.path());
        let keyring =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut keyring = Running(keyring.expect("`./dev test` installs gnome-keyring"));
        keyring.0.stdin.take().unwrap().write_all(b"test").unwrap();
        login._keyring = Some(keyring);
        eventually("the keyring", || {
            login.call("ReadAlias", "string:default").contains("login").then_some(())
        });
        login
    }

    fn variables(&self) -> [(&str, &str); 1] {
        [("DBUS_SESSION_BUS_ADDRESS", &self.address)]
    }

    fn call(&self, method: &str, argument: &str) -> String {
        let mut command = self.folder.program("dbus-send");
        command.args([
            "--print-reply",
            "--dest=org.freedesktop.secrets",
            "/org/freedesktop/secrets",
        ]);
        command.args([&format!("org.freedesktop.Secret.Service.{method}"), argument]);
        String::from_utf8_lossy(&command.envs(self.variables()).output().unwrap().stdout).into()
    }

    fn holds_a_key(&self) -> bool {
        self.call("SearchItems", "dict:string:string:service,chronicle").contains("/login/")
    }
}

#[test]
fn the_key_is_in_the_keychain_and_the_recovery_key_takes_it_to_another_machine() {
    let ((sandbox, _), here, there) = (well_used(), Login::new(), Login::new());
    let expected = contents(&sandbox, &[]);
    let printed = succeeds(run(&sandbox, &here.variables(), &["encryption", "on"]));
    assert_has(&printed, "in the system's keychain");
    assert_hidden(&sandbox.home());
    assert_eq!(contents(&sandbox, &here.variables()), expected);
    let key = printed.lines().find_map(|line| line.strip_prefix("Recovery key: ")).unwrap();
    let digits = &key.as_bytes()[..8];
    assert!(snapshot(sandbox.path()).values().all(|it| memchr::memmem::find(it, digits).is_none()));

    assert_locked(&sandbox, &there.variables(), "its key is not in the keychain");
    let given = [there.variables()[0], ("CHRONICLE_RECOVERY_KEY", key)];
    succeeds(run(&sandbox, &given, &["encryption", "on"]));
    assert_eq!(contents(&sandbox, &there.variables()), expected);

    here.call("Lock", "array:objpath:/org/freedesktop/secrets/collection/login");
    assert_has(
        &fails(run(&sandbox, &here.variables(), &["status"])),
        "the keychain cannot be read",
    );

    // A copy of the home would be locked out if the key left the keychain.
    succeeds(run(&sandbox, &there.variables(), &["encryption", "on", "--key-file", "key.txt"]));
    assert!(there.holds_a_key());
    assert_eq!(contents(&sandbox, &[]), expected);
}

#[test]
fn a_backup_opens_from_the_keychain_even_after_encryption_is_off() {
    let ((sandbox, _), here, there) = (well_used(), Login::new(), Login::new());
    let (expected, on) = (contents(&sandbox, &[]), ["encryption", "on", "--json"]);
    let encrypted: Value =
        serde_json::from_str(&succeeds(run(&sandbox, &here.variables(), &on))).unwrap();
    let backup = sandbox.path().join("saved.tar");
    let backup = backup.to_str().unwrap();
    succeeds(run(&sandbox, &here.variables(), &["backup", backup]));
    succeeds(run(&sandbox, &here.variables(), &["encryption", "off"]));

    let key = ("CHRONICLE_RECOVERY_KEY", encrypted["recovery_key"].as_str().unwrap());
    for (login, given) in [(&here, None), (&there, Some(key))] {
        let (fresh, variables) =
            (Sandbox::new(), Vec::from_iter(login.variables().into_iter().chain(given)));
        succeeds(run(&fresh, &variables, &["restore", backup]));
        assert_eq!(contents(&fresh, &login.variables()), expected);
    }
}

#[test]
fn the_web_ui_turns_it_on_only_where_there_is_a_keychain() {
    let ((sandbox, _), none) = (well_used(), Login::without_keyring());
    let refused = fails(run(&sandbox, &none.variables(), &["encryption", "on"]));
    assert_has(&refused, "--passphrase or --key-file");
    let refused =
        Server::start(&sandbox, &none.variables()).post("/encryption/on", json!({})).json(409);
    assert_has(&refused.to_string(), "in a terminal");
    assert_eq!(state(&sandbox), "off");

    let login = Login::new();
    let server = Server::start(&sandbox, &login.variables());
    let encrypted = server.post("/encryption/on", json!({})).json(200);
    assert_eq!(encrypted["recovery_key"].as_str().unwrap().len(), 71);
    assert_eq!(server.get("/status").json(200)["encryption"]["key"], "keychain");
    server.post("/encryption/on", json!({})).json(409);
    assert_has(&server.get(&format!("/search?query={CANARY}")).text, "first.ts");
    assert_hidden(&sandbox.home());
}
