//! Tests `mcp clients`, `mcp config` and `mcp install` on configuration files in a scratch home.

use std::fs::read_to_string;

use serde_json::{Value, json};

use crate::support::{CHRONICLE, Sandbox, assert_has, succeeds};

/// Runs with a `PATH` on which the only clients are those a test puts in `bin`.
fn install(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let mut command = sandbox.command(&["mcp", "install"]);
    succeeds(command.args(arguments).env("PATH", sandbox.path().join("bin")).output().unwrap())
}

#[test]
fn every_client_installs_once_and_is_then_listed() {
    let sandbox = Sandbox::new();
    let clients = sandbox.json(&["mcp", "clients", "--json"]);
    assert_eq!(clients.as_array().unwrap().len(), 14);
    for (index, client) in clients.as_array().unwrap().iter().enumerate() {
        let name = client["name"].as_str().unwrap();
        assert_has(
            &sandbox.ok(&["mcp", "config", name]),
            if name == "http" { "curl" } else { CHRONICLE },
        );
        if client["installable"] == false {
            assert_has(&sandbox.fails(&["mcp", "install", name]), "mcp config");
            continue;
        }
        assert_eq!(client["installed"], false);
        assert_has(&install(&sandbox, &[name]), "Added Chronicle");
        assert_has(&install(&sandbox, &[name]), "nothing changed");
        let text = read_to_string(client["files"][0].as_str().unwrap()).unwrap();
        assert_has(&text, CHRONICLE);
        assert_has(&text, sandbox.home().to_str().unwrap());
        assert_eq!(sandbox.json(&["mcp", "clients", "--json"])[index]["installed"], true);
    }
}

#[test]
fn comments_other_servers_and_line_endings_are_kept() {
    let sandbox = Sandbox::new();
    let json = "\u{feff}{\r\n\t// mine\r\n\t\"servers\": {\r\n\t\t\"other\": {\"command\": \"x\"}, /* too */\r\n\t},\r\n}\r\n";
    let toml = "# mine\r\nmodel = 'o'\r\n\r\n[mcp_servers.other] # too\r\ncommand = \"x\"\r\n";
    for (client, old) in [("vscode", json), ("codex", toml)] {
        let file = sandbox.write(client, old);
        assert_has(&install(&sandbox, &[client, "--path", client, "--dry-run"]), CHRONICLE);
        assert_eq!(read_to_string(&file).unwrap(), old);

        install(&sandbox, &[client, "--path", client]);
        install(&sandbox, &[client, "--path", client]);
        let new = read_to_string(&file).unwrap();
        old.lines().for_each(|line| assert_has(&new, line));
        assert_has(&new, CHRONICLE);
        assert_eq!(new.matches('\n').count(), new.matches("\r\n").count());
        assert_eq!(read_to_string(file.with_extension("chronicle-backup")).unwrap(), old);
    }
}

#[test]
fn a_moved_program_is_updated_and_the_users_flags_stay() {
    let sandbox = Sandbox::new();
    let entry =
        json!({"command": "/old/chronicle", "args": ["mcp", "--no-record"], "env": {"A": "b"}});
    let file =
        sandbox.write(".cursor/mcp.json", json!({"mcpServers": {"chronicle": entry}}).to_string());
    install(&sandbox, &["cursor"]);
    let config: Value = serde_json::from_str(&read_to_string(file).unwrap()).unwrap();
    let env = json!({"A": "b", "CHRONICLE_HOME": sandbox.home()});
    let expected = json!({"command": CHRONICLE, "args": ["mcp", "--no-record"], "env": env});
    assert_eq!(config["mcpServers"]["chronicle"], expected);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone() {
    let sandbox = Sandbox::new();
    let broken: [(&str, &[u8]); 6] = [
        ("cursor", b"{\"mcpServers\": {"),
        ("cursor", b"{\"a\": 1 \"b\": 2}"),
        ("cursor", b"{\"mcpServers\": []}"),
        ("cursor", b"\xff\xfe{\0}\0"),
        ("codex", b"[mcp_servers"),
        ("codex", b"mcp_servers = 3"),
    ];
    for (client, bytes) in broken {
        let file = sandbox.write("config", bytes);
        assert_has(
            &sandbox.fails(&["mcp", "install", client, "--path", "config"]),
            "config was left alone",
        );
        assert_eq!(std::fs::read(&file).unwrap(), bytes);
        assert!(!file.with_extension("chronicle-backup").exists());
    }
}

#[cfg(unix)]
#[test]
fn claude_code_makes_its_own_change_and_links_are_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    // `echo` stands in for the client. A script written here could fail to run, because a process
    // forked by another test might still have it open for writing.
    std::fs::create_dir(sandbox.path().join("bin")).unwrap();
    symlink("/bin/echo", sandbox.path().join("bin/claude")).unwrap();
    assert_has(&install(&sandbox, &["claude-code"]), "Added Chronicle");
    assert!(!sandbox.path().join(".claude.json").exists());

    let target = sandbox.write("dotfiles/mcp.json", "{}");
    std::fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&target, sandbox.path().join("link.json")).unwrap();
    install(&sandbox, &["cursor", "--path", "link.json"]);
    assert_has(&read_to_string(&target).unwrap(), CHRONICLE);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_snippet_never_holds_the_token() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["mcp", "config", "http"]);
    command.env("CHRONICLE_TOKEN", "sesame").env("CHRONICLE_PUBLIC_URL", "https://tunnel.example/");
    let snippet = succeeds(command.output().unwrap());
    assert_has(&snippet, "curl https://tunnel.example/mcp");
    assert_has(&snippet, "Bearer $CHRONICLE_TOKEN");
    assert!(!snippet.contains("sesame"));
}
