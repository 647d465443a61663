//! Tests importing the histories that real browsers and shells write, while the browsers run.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rusqlite::{Connection, OpenFlags};
use serde_json::json;

use crate::maintenance::traces;
use crate::recording::firefox::preferences;
use crate::support::{Running, Sandbox, assert_has, eventually, succeeds};

const SECRET: &str = "h7Kd92mPq0ZxT4";

/// Serves a walk through a redirect, a page with a frame and a link to a search. Returns where it
/// begins.
fn serve_walk() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    let reply = |request: &str| {
        let page = |html: &str| {
            format!("200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<!doctype html>{html}")
        };
        match request.split([' ', '?']).nth(1).unwrap_or_default() {
            "/hop" => "302 Found\r\nLocation: /kilns\r\n\r\n".into(),
            "/kilns" => page(&format!(
                "<title>Kilns 窑</title><iframe src=/advert></iframe>\
                <a href='/search?q=cone+six&token={SECRET}'>next</a>\
                <script>onload = () => setTimeout(() => document.links[0].click(), 1500)</script>"
            )),
            "/search" => page("<title>cone six - Search</title>"),
            _ => page("<title>Advert</title>"),
        }
    };
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                write!(stream, "HTTP/1.0 {}", reply(head.first().map_or("", |line| line)))
            });
        }
    });
    base
}

/// A browser, whose processes all end with the test.
struct Browser(Running);

impl Browser {
    fn start(command: &mut Command) -> Browser {
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        Browser(Running(quiet.process_group(0).spawn().unwrap()))
    }

    fn signal(&self, signal: &str) {
        let kill = format!("kill -s {signal} -- -{}", self.0.0.id());
        _ = Command::new("sh").args(["-c", &kill]).status();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.signal("KILL");
    }
}

/// Returns the name and the bytes of a database and of each file that SQLite keeps beside it.
fn files_of(database: &Path) -> Vec<(String, Option<Vec<u8>>)> {
    let names = ["", "-wal", "-shm", "-journal"].map(|it| format!("{}{it}", database.display()));
    names.map(|name| (name.clone(), std::fs::read(name).ok())).into()
}

fn assert_imports_the_walk(sandbox: &Sandbox, browser: &Browser, file: &str, app: &str) {
    let (database, id) = (sandbox.path().join(file), app.to_lowercase());
    eventually("the browser to store the last page's title", || {
        let trial = Sandbox::new();
        trial.command(&["import"]).arg(&database).output().unwrap();
        (trial.rows("MATCH (f:frame {title: 'cone six - Search'}) RETURN 1") != json!([]))
            .then_some(())
    });
    // A stopped browser keeps its locks, and cannot be the one that changes its files.
    browser.signal("STOP");
    let plain = Connection::open_with_flags(&database, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    plain.busy_timeout(std::time::Duration::ZERO).unwrap();
    assert_has(
        &plain.execute_batch("SELECT * FROM sqlite_schema").unwrap_err().to_string(),
        "locked",
    );
    let before = files_of(&database);
    let scratch = sandbox.write("scratch/.keep", "");
    let mut import = sandbox.command(&["import", "--source", &id]);
    succeeds(import.env("TMPDIR", scratch.parent().unwrap()).output().unwrap());
    assert!(files_of(&database) == before, "the browser's files have changed");
    assert_eq!(super::listing(scratch.parent().unwrap()).len(), 1);

    let frames =
        "MATCH (f:frame) RETURN f.app, f.title, split(f.url, '/')[3], f.source ORDER BY f.ts";
    let expected = json!([
        [app, "Kilns 窑", "kilns", "browser_history"],
        [app, "cone six - Search", "search?q=cone+six&token=[token]", "browser_history"],
    ]);
    assert_eq!(sandbox.rows(frames), expected);
    let recent = "MATCH (f:frame) WHERE f.ts > datetime() - duration('PT10M') AND f.ts < datetime()
        AND f.secs > 0 RETURN count(*)";
    assert_eq!(sandbox.rows(recent), json!([[2]]));
    assert_eq!(sandbox.rows("MATCH (s:search) RETURN s.name"), json!([["cone six"]]));
    assert_eq!(traces(sandbox, &SECRET.to_lowercase()), [""; 0]);
    assert_has(&sandbox.ok(&["import", file]), "2 already there");
}

#[test]
fn a_running_chromium_gives_the_pages_that_it_showed() {
    let sandbox = Sandbox::new();
    let mut chromium = sandbox.program("chromium");
    chromium.args(["--headless=new", "--no-sandbox", "--disable-gpu", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-quic", "--password-store=basic"]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    chromium.arg(format!("--user-data-dir={}", sandbox.path().join(".config/chromium").display()));
    let browser = Browser::start(chromium.arg(serve_walk() + "/hop"));
    assert_imports_the_walk(&sandbox, &browser, ".config/chromium/Default/History", "Chromium");
}

#[test]
fn a_running_firefox_gives_the_pages_that_are_only_in_its_log() {
    let sandbox = Sandbox::new();
    let profile = ".mozilla/firefox/k3v9x2ab.default-release";
    sandbox.write(&format!("{profile}/user.js"), preferences());
    let is_esr = Path::new("/usr/bin/firefox-esr").exists();
    let mut firefox = sandbox.program(if is_esr { "firefox-esr" } else { "firefox" });
    firefox.args(["--headless", "--profile"]).arg(sandbox.path().join(profile));
    let browser =
        Browser::start(firefox.arg(serve_walk() + "/hop").env("MOZ_CRASHREPORTER_DISABLE", "1"));
    let file = format!("{profile}/places.sqlite");
    assert_imports_the_walk(&sandbox, &browser, &file, "Firefox");
    let without_log = std::fs::read(sandbox.path().join(file)).unwrap();
    assert!(!String::from_utf8_lossy(&without_log).contains(SECRET));
}

/// Types some commands into a shell on a terminal, and returns those that an import then gives.
fn typed_into(shell: &str, settings: (&str, &str), commands: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(settings.0, settings.1);
    let keys = sandbox.write("keys", format!("{}\nexit\n", commands.join("\n")));
    let mut terminal = sandbox.program("script");
    terminal.args(["-qec", &format!("{shell} -i"), "/dev/null"]).env("TERM", "dumb");
    succeeds(terminal.stdin(std::fs::File::open(keys).unwrap()).output().unwrap());
    sandbox.ok(&["import", "--source", shell]);
    let query = format!(
        "MATCH (a:action {{kind: 'command', app: '{shell}'}})
        WHERE a.text <> 'exit' AND a.ts > datetime() - duration('PT10M') RETURN a.text ORDER BY a.ts"
    );
    let rows = sandbox.rows(&query);
    rows.as_array().unwrap().iter().map(|row| super::text(&row[0]).into()).collect()
}

/// zsh escapes some bytes of the Japanese, and fish escapes the backslashes.
const COMMANDS: [&str; 5] =
    ["echo テスト 导出 ü", "echo 'one\ntwo'", r"printf 'a\n' \\", "true; true", "echo '#1 : 2:3;'"];

#[test]
fn zsh_gives_back_what_was_typed() {
    let settings = "HISTFILE=~/.zsh_history SAVEHIST=99 HISTSIZE=99; setopt EXTENDED_HISTORY";
    assert_eq!(typed_into("zsh", (".zshrc", settings), &COMMANDS), COMMANDS);
}

#[test]
fn bash_gives_back_what_was_typed() {
    assert_eq!(typed_into("bash", (".bashrc", "HISTTIMEFORMAT='%F %T '"), &COMMANDS), COMMANDS);
}

#[test]
fn fish_gives_back_what_was_typed() {
    // With this folder, fish does not start to read every manual for completions.
    let settings = (".local/share/fish/generated_completions/.keep", "");
    assert_eq!(typed_into("fish", settings, &COMMANDS), COMMANDS);
}
