//! Tests importing the histories of browsers and shells from synthetic files. `real_past` tests
//! files that the programs themselves wrote.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{frames, resaved};
use crate::agents::{Agent, Server};
use crate::maintenance::traces;
use crate::support::{Sandbox, assert_has, eventually, succeeds};

/// This is 2026-03-02T09:00:00Z.
const NINE: i64 = 1_772_442_000;

fn database(sandbox: &Sandbox, name: &str, sql: &str) {
    Connection::open(sandbox.write(name, "")).unwrap().execute_batch(sql).unwrap();
}

/// Writes a Chromium history of 2012, which knows no durations. Each visit has its seconds after
/// nine, its URL and its transition.
fn old_chromium(sandbox: &Sandbox, name: &str, visits: &[(i64, &str, i64)]) {
    let mut sql = "CREATE TABLE urls (id INTEGER PRIMARY KEY, url, title);
        CREATE TABLE visits (id INTEGER PRIMARY KEY, url, visit_time, transition);"
        .to_owned();
    for (id, (secs, url, transition)) in visits.iter().enumerate() {
        let time = (NINE + secs + 11_644_473_600) * 1_000_000;
        sql += &format!(
            "INSERT INTO urls VALUES ({id}, '{url}', 'Page');
            INSERT INTO visits VALUES ({id}, {id}, {time}, {transition});"
        );
    }
    database(sandbox, name, &sql);
}

const LINK: i64 = 0x3000_0000;

fn takeout(visits: &[(i64, &str)]) -> String {
    let visit = |(secs, url): &(i64, &str)| {
        json!({"page_transition_qualifier": "CLIENT_REDIRECT", "title": "Página", "url": url,
            "time_usec": (NINE + secs) * 1_000_000 + 417, "client_id": "c3ludGhldGlj"})
    };
    let visits: Vec<Value> = visits.iter().rev().map(visit).collect();
    serde_json::to_string_pretty(&json!({"Browser History": visits, "Session": [{}]})).unwrap()
}

fn zsh(commands: &[(i64, &str)]) -> String {
    commands.iter().map(|(secs, command)| format!(": {}:0;{command}\n", NINE + secs)).collect()
}

fn total_secs(sandbox: &Sandbox) -> Value {
    sandbox.rows("MATCH (a:app) RETURN sum(a.secs)")[0][0].take()
}

#[test]
fn takeout_becomes_pages_and_searches_and_adds_nothing_to_chromes_own_history() {
    let sandbox = Sandbox::new();
    let (search, page) = ("https://www.google.com/search?q=kiln+cones", "https://kilns.example/");
    let export = takeout(&[(0, search), (20, page), (30, "chrome://settings/")]);
    sandbox.write("History.json", &export);
    let report = sandbox.ok(&["import", "History.json"]);
    assert_has(&report, "imported 2 frames");
    assert_has(&report, "skipped 1 visit to the browser's own pages\n  Durations are estimates");
    let expected = [
        format!("09:00:00 20.0 Google Chrome|Página|{search}|"),
        format!("09:00:20 60.0 Google Chrome|Página|{page}|"),
    ];
    assert_eq!(frames(&sandbox), expected);
    let searched = sandbox.rows("MATCH (s:site)-[:searched]->(w:search) RETURN s.name, w.name");
    assert_eq!(searched, json!([["google.com", "kiln cones"]]));

    let hops =
        [(0, search, LINK), (19, "https://t.example/", 0x1000_0000), (20, page, -0x6000_0000)];
    old_chromium(&sandbox, "History", &[&hops[..], &[(21, "https://ads.example/", 3)]].concat());
    assert_has(&sandbox.ok(&["import", "History"]), "0 frames, 0 events, 0 utterances; 2 already");
    let old = json!({"Browser History": [
        {"page_transition": "LINK", "url": page, "time_usec": ((NINE + 20) * 1_000_000).to_string()},
        {"page_transition": "RELOAD", "url": page, "time_usec": (NINE + 25) * 1_000_000},
    ]});
    let activity = json!([{"header": "Chrome", "title": "Visited Página", "time": "2026-03-02T09:00:20.000Z",
        "titleUrl": "https://www.google.com/url?q=https://kilns.example/&usg=x"}]);
    for bytes in resaved(&export).into_iter().chain([old, activity].map(|it| it.to_string().into()))
    {
        assert_has(&succeeds(sandbox.pipe(&["import", "-"], bytes)), "already there");
    }
    assert_eq!(frames(&sandbox), expected);
}

#[test]
fn safari_gives_the_pages_that_loaded() {
    let sandbox = Sandbox::new();
    let sql = format!(
        "CREATE TABLE history_items (id INTEGER PRIMARY KEY, url);
        CREATE TABLE history_visits (id INTEGER PRIMARY KEY, history_item, visit_time REAL, title,
            load_successful, redirect_destination);
        INSERT INTO history_items VALUES (1, 'http://kilns.example/'), (2, 'https://kilns.example/');
        INSERT INTO history_visits VALUES (1, 1, {0}, NULL, 1, 2), (2, 2, {0}.25, 'Kilns', 1, NULL),
            (3, 1, {0} + 9, NULL, 0, NULL)",
        NINE - 978_307_200
    );
    database(&sandbox, "Library/Safari/History.db", &sql);
    assert_has(&sandbox.ok(&["import", "--source", "safari"]), "left out: 2 redirects");
    assert_eq!(frames(&sandbox), ["09:00:00.25 60.0 Safari|Kilns|https://kilns.example/|"]);
}

/// macOS is imitated by a folder that the program may not enter, even if the tests run as root.
#[cfg(target_os = "linux")]
#[test]
fn safari_without_full_disk_access_says_how_to_give_it() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let sandbox = Sandbox::new();
    let folder = sandbox.write("Library/Safari/History.db", "").with_file_name("");
    let set_mode =
        |mode| std::fs::set_permissions(&folder, PermissionsExt::from_mode(mode)).unwrap();
    let is_root = folder.metadata().unwrap().uid() == 0;
    set_mode(0);
    let outputs = ["--json", "Library/Safari/History.db"].map(|argument| {
        let mut command = sandbox.program("setpriv");
        command.args(is_root.then_some("--bounding-set=-dac_override,-dac_read_search"));
        command.args([crate::support::CHRONICLE, "import", argument]).output().unwrap()
    });
    set_mode(0o700);
    let [listed, named] = outputs;
    assert_has(&succeeds(listed), "needs Full Disk Access");
    assert_has(&crate::support::fails(named), "needs Full Disk Access");
}

#[test]
fn the_command_lists_each_profile_and_imports_only_what_is_picked() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.ok(&["import"]), "Found no history");
    let folders = [
        ".config/google-chrome/Default",
        ".config/google-chrome/Profile 1",
        "snap/chromium/common/chromium/Default",
        "AppData/Local/Microsoft/Edge/User Data/Default",
        "Library/Application Support/com.operasoftware.Opera",
    ];
    for (number, folder) in (0..).zip(folders) {
        let visits =
            [(number, "https://kilns.example/", LINK), (99, "https://bank.example/", LINK)];
        old_chromium(&sandbox, &format!("{folder}/History"), &visits);
    }
    let names = json!({"profile": {"info_cache": {"Profile 1": {"name": "Work"}}}});
    sandbox.write(".config/google-chrome/Local State", names.to_string());
    sandbox.write(".bash_history", "ls\ncd\n");
    sandbox.write(".zsh_history", zsh(&[(500, "make")]));
    sandbox.ok(&["config", "excluded_sites", "--add", "bank.example"]);

    let found = sandbox.json(&["import", "--json"])["sources"].take();
    let ids: Vec<&str> =
        found.as_array().unwrap().iter().map(|it| super::text(&it["id"])).collect();
    let browsers =
        ["chrome:default", "chrome:profile-1", "chromium:default", "edge:default", "opera"];
    assert_eq!(ids, [&browsers[..], &["zsh", "bash"]].concat());
    let work = ["name", "new", "excluded", "first"].map(|key| &found[1][key]);
    assert_eq!(json!(work), json!(["Google Chrome (Work)", 1, 1, "2026-03-02T09:00:01Z"]));
    assert_has(&sandbox.ok(&["import"]), "HISTTIMEFORMAT");
    assert_has(&sandbox.fails(&["import", "--source", "zsh,lynx"]), "has the id `lynx`");
    assert_has(&sandbox.fails(&["import", "--source", "bash"]), "could not be imported");
    assert_eq!(frames(&sandbox), [""; 0]);

    let apps = || sandbox.rows("MATCH (a:app) RETURN a.name, a.secs ORDER BY a.name");
    sandbox.ok(&["import", "--source", "chrome"]);
    assert_eq!(apps(), json!([["Google Chrome", 99.0]]));
    #[cfg(target_os = "linux")]
    {
        let mut terminal = sandbox.program("script");
        terminal.args(["-qec", &format!("{} import", crate::support::CHRONICLE), "/dev/null"]);
        terminal.stdin(std::fs::File::open(sandbox.write("typed", "9\n6\n")).unwrap());
        assert_has(&succeeds(terminal.output().unwrap()), "The numbers go from 1 to 7.");
        assert_eq!(apps(), json!([["Google Chrome", 99.0], ["zsh", 30.0]]));
    }
    sandbox.ok(&["import", "--all"]);
    assert_eq!(total_secs(&sandbox), 129.0);
}

#[test]
fn only_the_user_imports_over_rest_and_only_by_id() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(".zsh_history", zsh(&[(0, "make")]));
    sandbox.ok(&["profile", "set", "coding"]);
    let token = sandbox.json(&["profile", "token", "coding", "--json"])["token"].take();
    let bearer = format!("Bearer {}", super::text(&token));
    let server = Server::start(&sandbox, &[]);
    for (method, path) in [("GET", "/past"), ("GET", "/past/import"), ("POST", "/past/import")] {
        let body = if method == "POST" { r#"{"sources": ["zsh"]}"# } else { "" };
        server.send(method, path, &[("Authorization", &bearer)], body).json(403);
    }
    let tools = Agent::connect(sandbox.command(&["mcp"])).request("tools/list", json!({}));
    assert!(!tools.to_string().contains("_past") && tools.to_string().contains("get_context"));
    server.post("/past/import", json!({"sources": [file]})).json(404);
    assert_eq!(server.get("/past").json(200)["sources"][0]["new"], 1);
    assert_eq!(frames(&sandbox), [""; 0]);

    server.post("/past/import", json!({"sources": ["zsh"]})).json(200);
    let done = || Some(server.get("/past/import").json(200)).filter(|it| it["running"] == false);
    assert_eq!(eventually("the import", done)["sources"][0]["new"], 1);
    assert_eq!(server.get("/frames/1").json(200)["estimated"], true);
    let shared = server.send("GET", "/frames/1", &[("Authorization", &bearer)], "");
    assert_eq!(shared.json(200)["estimated"], true);
}

#[test]
fn commands_are_masked_actions_and_agents_read_that_their_time_is_estimated() {
    let sandbox = Sandbox::new();
    let commands = [
        (0, "mysql -u root -pTr0ub4dor3x kilns"),
        (10, "Zx9!mQ2vLp#w"),
        (20, "terraform apply -target=module.glaze"),
        (20, "git push"),
    ];
    sandbox.write("history", zsh(&commands));
    let secret = "4/0AfJohXn3kq9ZpLm2vBt7Yw";
    let visits = [
        (40, &*format!("https://app.example/callback?code={secret}&state=1")),
        (50, "https://dana:Qu4rtzK1ln@app.example/?access_token=h7Kd92mPq0Zx"),
        (60, "https://docs.example/glaze"),
    ];
    sandbox.write("History.json", takeout(&visits));
    sandbox.ok(&["import", "history", "History.json"]);
    for secret in ["Tr0ub4dor3x", "mQ2vLp", "n3kq9ZpLm2", "Qu4rtzK1ln", "h7Kd92mPq0Zx"] {
        assert_eq!(traces(&sandbox, &secret.to_lowercase()), [""; 0], "{secret}");
    }
    let actions = "MATCH (a:action {kind: 'command'})-[:done_in]->(d) RETURN collect(a.text), count(DISTINCT d)";
    let texts = ["mysql -u root -p[password] kilns", "[password]", commands[2].1, "git push"];
    assert_eq!(sandbox.rows(actions), json!([[texts, 1]]));
    assert_has(&sandbox.ok(&["search", "terraform"]), "module.glaze");
    let pack = sandbox.ok(&["context", "apply the terraform glaze module"]);
    assert_has(&pack, "ran `terraform apply -target=module.glaze`");
    assert_has(&sandbox.ok(&["context", "what did I do on 2026-03-02"]), "(2m, estimated)");
    assert_has(&sandbox.ok(&["contexts", "file", "general", "--offline"]), "estimated");
    let mut agent = Agent::connect(sandbox.command(&["mcp"]));
    assert_has(&agent.call("get_frame", json!({"id": 1})), "the time spent is estimated");
    assert_has(&agent.call("activity_summary", json!({})), "Of that, 2m is estimated");
    let shell = sandbox.json(&["graph", "node", "app:zsh", "--json"]);
    assert!(
        shell["secs"].as_f64() > Some(0.0) && shell["estimated_secs"] == shell["secs"],
        "{shell}"
    );
    assert_has(&agent.call("get_entity", json!({"id": "app:zsh"})), "- estimated: 40s");
    let tasks =
        "CALL list_tasks() YIELD secs, estimated_secs RETURN DISTINCT secs = estimated_secs";
    assert_eq!(sandbox.rows(tasks), json!([[true]]));
    let sheet = "CALL time_sheet({from: '2026-03-02T00:00Z', to: '2026-03-03T00:00Z'})
        YIELD hours, estimated_hours RETURN hours, estimated_hours";
    assert_eq!(sandbox.rows(sheet), json!([[0.03, 0.03]]));
}

#[test]
fn what_was_forgotten_stays_away_and_the_mark_outlasts_maintenance() {
    let sandbox = Sandbox::new();
    let commands = [(0, "ssh nightjar"), (60, "deploy EMP-77"), (120, "make"), (900, "ssh heron")];
    sandbox.write(".zsh_history", zsh(&commands));
    let recorded = json!({"type": "frame", "ts": "2026-03-02T09:15:02Z", "duration": 9,
        "app": "xterm", "text": "$ ssh heron"});
    succeeds(sandbox.pipe(&["import", "-"], recorded.to_string()));
    sandbox.ok(&["forget", "--app", "xterm", "--yes"]);
    assert_has(&sandbox.ok(&["import", "--all"]), "1 from times that you forgot");
    sandbox.ok(&["forget", "--matching", "nightjar", "--yes"]);
    sandbox.ok(&["config", "mask_patterns", "--add", r"EMP-\d+"]);
    sandbox.ok(&["redact", "--yes"]);
    sandbox.ok(&["graph", "build", "--full"]);
    sandbox.ok(&["backup", "backup.tar"]);
    std::fs::remove_dir_all(sandbox.home()).unwrap();
    sandbox.ok(&["restore", "backup.tar"]);

    let report = sandbox.ok(&["import", ".zsh_history"]);
    assert_has(&report, "2 already there\n  skipped 2 commands from times that you forgot");
    assert_eq!([traces(&sandbox, "nightjar"), traces(&sandbox, "heron")].concat(), [""; 0]);
    let actions = sandbox.rows("MATCH (a:action) RETURN a.text, a.source ORDER BY a.ts");
    assert_eq!(actions, json!([["deploy [masked]", "shell_history"], ["make", "shell_history"]]));
    assert_has(&sandbox.ok(&["graph", "export", "--format", "json"]), "shell_history");
    let later = r#"{"type":"frame","ts":"2026-03-02T09:01:10Z","duration":3600,"app":"Code"}"#;
    succeeds(sandbox.pipe(&["import", "-"], later));
    assert_eq!(total_secs(&sandbox), 3610.0);
    assert_has(&sandbox.ok(&["import", ".zsh_history", "--with-forgotten"]), "imported 2 frames");
    assert_eq!(total_secs(&sandbox), 3670.0);
    sandbox.ok(&["check"]);
}

#[test]
fn a_shells_history_is_the_same_however_it_was_saved() {
    let histories = [
        format!("untimed\n: {NINE}:0;echo 'ü\\\nテスト ッ'\n"),
        format!("untimed\n#{NINE}\necho 'ü\nテスト ッ'\n"),
        format!("- cmd: untimed\n- cmd: echo 'ü\\nテスト ッ'\n  when: {NINE}\n  paths:\n    - a\n"),
    ];
    for (shell, history) in ["zsh", "bash", "fish"].into_iter().zip(histories) {
        let sandbox = Sandbox::new();
        for bytes in resaved(&history) {
            let report = succeeds(sandbox.pipe(&["import", "-"], bytes));
            assert_has(&report, "skipped 1 command without a time");
        }
        assert_eq!(
            frames(&sandbox),
            [format!("09:00:00 30.0 {shell}|Shell history||$ echo 'ü\nテスト ッ'")]
        );
    }
}

#[test]
fn a_command_of_no_length_does_not_hide_the_frame_that_crosses_midnight() {
    let sandbox = Sandbox::new();
    let frame = r#"{"type":"frame","ts":"2026-03-01T23:30:00Z","duration":3600,"app":"kitty"}"#;
    succeeds(sandbox.pipe(&["import", "-"], frame));
    let midnight = -9 * 3600;
    sandbox.write("history", zsh(&[(midnight - 300, "make"), (midnight + 60, "git push")]));
    sandbox.ok(&["import", "history"]);
    let day = "'2026-03-02T00:00Z', '2026-03-03T00:00Z'";
    for query in [
        "CALL time_by_app([{from: '2026-03-02T00:00Z', to: '2026-03-03T00:00Z'}])
        YIELD secs, expired_secs RETURN sum(secs - expired_secs)"
            .to_owned(),
        format!("CALL time_by_screen({day}) YIELD secs RETURN sum(secs)"),
        format!("CALL frames_between({day}) YIELD secs RETURN sum(secs) / 2"),
    ] {
        assert_eq!(sandbox.rows(&query), json!([[1800.0]]), "{query}");
    }
}

#[test]
fn a_pause_stays_empty_and_a_hidden_terminal_hides_the_shells_history() {
    let sandbox = Sandbox::new();
    for (minute, kind, text) in [
        (10, "gap_start", "paused until `chronicle resume`"),
        (20, "gap_end", ""),
        (30, "gap_start", "the screen is locked"),
        (40, "gap_start", "paused until 2026-03-02 10:45 +01:00"),
    ] {
        let ts = format!("2026-03-02T09:{minute}:00Z");
        let event = json!({"type": "event", "ts": ts, "kind": kind, "text": text});
        succeeds(sandbox.pipe(&["import", "-"], event.to_string()));
    }
    let commands = [(5, "ls"), (15, "ssh a"), (25, "pwd"), (35, "id"), (44, "ssh b"), (50, "date")];
    sandbox.write("history", zsh(&commands.map(|(minute, text)| (minute * 60, text))));
    let report = sandbox.ok(&["import", "history", "--with-forgotten"]);
    assert_has(&report, "skipped 2 commands from times when capture was paused");
    let kept = "MATCH (a:action) WITH a ORDER BY a.ts RETURN collect(a.text)";
    assert_eq!(sandbox.rows(kept), json!([[["ls", "pwd", "id", "date"]]]));

    for (hidden, is_shown) in [("Slack", true), ("bash", true), ("kitty", false)] {
        sandbox.ok(&["profile", "set", "work", "--except-apps", hidden]);
        let mut agent = Agent::connect(sandbox.command(&["mcp", "--profile", "work"]));
        let found = agent.call("search_history", json!({"query": "pwd"}));
        assert_eq!(found.contains("$ pwd"), is_shown, "{hidden}: {found}");
    }
}

#[test]
fn a_pack_claims_no_more_than_a_history_says() {
    let sandbox = Sandbox::new();
    let now = jiff::Timestamp::now().as_second() - NINE;
    sandbox.write("history", zsh(&[(now - 90, "hugo server"), (now - 50, "git push")]));
    let visits = [(now - 70, "https://bread.example/sourdough"), (now - 20, "https://a.example/")];
    sandbox.write("History.json", takeout(&visits));
    sandbox.ok(&["import", "history", "History.json"]);
    let pack = sandbox.ok(&["context", "sourdough"]);
    assert_has(&pack, "Unknown: the last frame is from an imported history");
    assert!(!pack.contains("ran `hugo server`"), "{pack}");
    assert_has(&sandbox.ok(&["context", "carry on"]), "ran `hugo server`");
    let note = sandbox.ok(&["contexts", "file", "coding", "--offline"]);
    assert!(!note.contains("on screen.") && !note.contains("not seen"), "{note}");
    assert_has(&note, "Ran `hugo server`, ");
}
