//! Tests that nothing which a profile hides has any effect on what its client is told.
//!
//! Two histories get the same permitted evidence and different hidden evidence. The hidden evidence
//! shares people, tickets, words, documents and a session with the permitted. Each history gives
//! the same ids to the permitted evidence, so every answer must be the same in both, to the letter.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chronicle_capture::history::{History, NewSession, Patch, PatchOutcome, PromptSources};
use chronicle_capture::home::Home;
use chronicle_capture::privacy::Rules;
use chronicle_capture::record::{Event, Frame, Record, Transcript};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::{Value, json};

use super::Agent;
use crate::support::{Sandbox, assert_has};

/// All hidden text holds this word, in one case or another.
const CANARY: &str = "canary";

const HOUR: i64 = 3600;

/// An app, a title, a URL, and the lines that the window always shows.
type Window = [&'static str; 4];

const PULL: &str = "https://github.com/acme/billing/pull/7";
const PULL_TEXT: &str = "The Acme export gains a column.\nIt needs a review.\nMaya commented";

const PERMITTED: [Window; 5] = [
    [
        "Code",
        "● export.ts — billing",
        "",
        "import { rows } from './rows.ts'\nconst amount_usd = 1\nexport { amount_usd }",
    ],
    [
        "Mail",
        "Tax rounding",
        "",
        "Dear all,\nthe tax in the export is off.\nSee XM-20 and #7, said Maya.",
    ],
    [
        "iTerm2",
        "zsh",
        "",
        "~/billing $ git status\nOn branch tax\nnothing to commit\n~/billing $ npm test",
    ],
    ["Safari", "Acme export", PULL, PULL_TEXT],
    ["zoom.us", "Zoom Meeting", "", "Participants\nMute\nLeave"],
];

/// These would confirm a guess, complete a name and share a page with the permitted windows.
const HIDDEN: [Window; 5] = [
    [
        "Signal",
        "Maya Canary (DM)",
        "",
        "Maya Canary 10:01\nfixes XM-21 in export.ts, see PR 7\nCustomer: Canary",
    ],
    ["Brave", "Acme export", PULL, PULL_TEXT],
    [
        "Safari",
        "Canary tax",
        "https://canary.example/tax",
        "Your tax for the export\nProject Canary",
    ],
    ["Microsoft Teams", "Meeting with Canary | Microsoft Teams", "", "People\nCamera\nHang up"],
    [
        "Signal",
        "Acme exports",
        "",
        "Maya Chen 11:30\nthe Acme exports and the taxes\nare exporting",
    ],
];

const PROFILES: [&str; 3] = [
    "--days 7 --except-apps Signal,Brave,Teams --except-sites canary.example",
    "--days 7 --apps Code,Mail,iTerm2,Zoom --sites github.com --except-apps Brave",
    "--days 7",
];

const WORDS: [&str; 8] =
    ["export", "tax", "Maya", "review", "rounding", "column", "amount_usd", "PR 7"];

struct Writer {
    history: History,
    rules: Rules,
    now: Timestamp,
}

impl Writer {
    fn at(&self, secs: i64) -> Timestamp {
        self.now + SignedDuration::from_secs(secs)
    }

    /// Records a visit to each of the windows from `start` on, with `word` in all that changes.
    fn visit(
        &self,
        random: &mut Rng,
        windows: &[Window],
        start: i64,
        word: &str,
        session: Option<u64>,
    ) {
        let mut last = word.to_owned();
        for (step, [app, title, url, body]) in (0..).zip(windows) {
            let ts = self.at(start + step * 120);
            let mut line = || {
                let [one, other] = [(); 2].map(|()| random.choice(WORDS).unwrap());
                let unique: String = (0..random.usize(8..14)).map(|_| random.lowercase()).collect();
                format!("Then the {one} had {word} {unique} for the {other}.")
            };
            let later = ts + SignedDuration::from_secs(30);
            let event = |ts, kind: &str, text| {
                Record::Event(Event { ts, kind: kind.into(), text, app: Some((*app).into()) })
            };
            let mut records = vec![
                event(ts, "app_switch", format!("{last} → {app}")),
                event(ts, "window_focus", (*title).into()),
                event(later, "clipboard", line()),
                Record::Frame(Frame {
                    ts,
                    duration: 120.0,
                    app: (*app).into(),
                    window: (*title).into(),
                    url: (!url.is_empty()).then(|| (*url).into()),
                    text: format!("{body}\n{}", line()),
                    ..Frame::default()
                }),
            ];
            if title.contains("Meeting") {
                let (speaker, meeting) = (format!("Maya {word}"), format!("Sync {word}"));
                let cue = Transcript { ts: later, duration: 9.0, speaker, meeting, text: line() };
                records.push(Record::Transcript(cue));
            }
            let records: Vec<_> =
                records.into_iter().map(|it| self.rules.redact(it).unwrap()).collect();
            self.history.append(&records, session).unwrap();
            last = (*app).into();
        }
    }

    fn start_session(&self, label: &str, start: i64) -> Option<u64> {
        let (label, start) = (self.rules.mask_text(label), self.at(start));
        let new = NewSession { label: Some(&label), start, ..NewSession::default() };
        Some(self.history.start_session(new).unwrap().id)
    }

    fn stop_session(&self, session: Option<u64>, end: i64) {
        self.history.stop_session(session.unwrap(), self.at(end)).unwrap();
    }
}

fn some(random: &mut Rng, windows: &[Window], count: usize) -> Vec<Window> {
    (0..count).map(|_| *random.choice(windows).unwrap()).collect()
}

/// Makes a history whose permitted evidence depends on `seed` alone, and its hidden evidence on
/// `variant` too.
fn history(seed: u64, variant: u64, now: Timestamp) -> Sandbox {
    let (sandbox, profile) = (Sandbox::new(), PROFILES[seed as usize % PROFILES.len()]);
    let history = History::open(&Home::at(sandbox.home())).unwrap();
    let writer = Writer { history, rules: Rules::default(), now };
    let (mut shared, mut own) = (Rng::with_seed(seed), Rng::with_seed(1000 + 2 * seed + variant));
    let (hides_apps, old) = (profile.contains("apps"), -(200 + 30 * variant as i64) * HOUR);

    // What comes first has the same windows in both histories, so that it uses up the same ids.
    let long = writer.start_session(&format!("{CANARY} {variant}"), old - own.i64(1..HOUR));
    writer.visit(&mut own, &[PERMITTED, HIDDEN].concat(), old, "Canary", long);
    writer.history.remember(&writer.rules.mask_text("Maya saw a canary"), writer.at(old)).unwrap();

    let windows = [&PERMITTED[..], &some(&mut shared, &PERMITTED, 5)].concat();
    writer.visit(&mut shared, &windows, -30 * HOUR, "Chen", long);
    let (whole, windows) =
        (writer.start_session("Fix the tax", -6 * HOUR), some(&mut shared, &PERMITTED, 6));
    writer.visit(&mut shared, &windows, 1 - 6 * HOUR, "Chen", whole);
    writer.stop_session(whole, -5 * HOUR);
    let windows = some(&mut shared, &PERMITTED, 5);
    writer.visit(&mut shared, &windows, -3 * HOUR, "Chen", None);
    writer
        .history
        .remember(&writer.rules.mask_text("Ask Maya for PR 7"), writer.at(-HOUR))
        .unwrap();

    let count = 2 + 4 * variant as usize;
    let windows = some(&mut own, &PERMITTED, count);
    writer.visit(&mut own, &windows, old + 2 * HOUR, "Canary", long);
    let secret = (variant == 1).then(|| writer.start_session(CANARY, old + 5 * HOUR)).flatten();
    for (start, session) in [(-29 * HOUR, long), (-2 * HOUR, None), (-50 * HOUR, secret)] {
        let (windows, start) =
            (some(&mut own, &HIDDEN, count), start + own.i64(..).rem_euclid(600));
        writer.visit(
            &mut own,
            &windows,
            if hides_apps { start } else { start + old },
            "Canary",
            session,
        );
    }
    writer.stop_session(long, -own.i64(1..HOUR));
    if variant == 1 {
        add_to_the_graph(&sandbox, &writer);
    }
    sandbox.ok(&["query", "CREATE QUERY names() TOOL AS MATCH (n:person) RETURN n.name, n.secs"]);
    sandbox.ok(&format!("profile set work --allow write {profile}").split(' ').collect::<Vec<_>>());
    sandbox
}

/// Makes each kind of change that a user or a model can make.
fn add_to_the_graph(sandbox: &Sandbox, Writer { history, rules, .. }: &Writer) {
    for statement in [
        "MATCH (n) SET n.canary = 'canary', n:Canary",
        "MATCH (f:file), (d:document) CREATE (f)-[:canary_of]->(d), \
         (d)-[:has_passage]->(:passage {text: 'canary tax'}), (:person {name: 'Canary'})-[:shows]->(f)",
        "CREATE INDEX canaries FOR (n:frame) ON (n.app)",
    ] {
        sandbox.ok(&["query", statement]);
    }
    history.rename("pr:7", &rules.mask_text("Canary")).unwrap();
    history.merge("app:mail", "app:signal").unwrap();
    let entities = ["file:billing/export.ts", "project:billing"].map(String::from);
    let [file, project] = entities.clone();
    let patches = vec![
        Patch::AddEntity { label: "topic".into(), name: "a review".into() },
        Patch::AddTrait { id: file.clone(), key: "bird".into(), value: CANARY.into() },
        Patch::AddRelation {
            from: file,
            relation: "uses".into(),
            to: project,
            confidence: 0.5,
            quote: "fixes XM-21 in export.ts".into(),
        },
    ];
    let (epoch, frames) = (history.epoch().unwrap(), (1..30).collect());
    let shown = PromptSources {
        epoch,
        session: None,
        frames,
        utterances: vec![],
        entities: entities.into(),
    };
    for outcome in history.patch(&shown, patches, rules).unwrap() {
        assert!(matches!(outcome, PatchOutcome::Accepted(..)), "{outcome:?}");
    }
}

fn pick<'w>(random: &mut Rng, choices: &'w str) -> &'w str {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

const LABELS: &str = "frame|event|utterance|memory|session|document|passage|action|app|window|page|\
    site|screen|file|ticket|pr|symbol|person|project|customer|topic|meeting|task|Canar";
const TYPES: &str = "has_window|visited|on_site|shows|about|co_occurs|switched_to|then|spoke_in|\
    discussed|copied|has_screen|holds|next|includes|seen_in|captured|has_passage|shown_in|done_in|\
    uses|canar_of";
const KEYS: &str = "id|name|secs|count|first|last|heat|frames|aliases|ts|text|content|title|label|\
    start|end|before|position|touched|traits|canar";
const IDS: &str = "person:maya|person:maya-chen|pr:7|ticket:XM-20|ticket:XM-21|file:export.ts|\
    app:mail|app:signal|topic:acme-export|session:1|session:3|screen:1|screen:6|document:1";
const SEARCHES: &str =
    "export|tax|maya|ma*|can*|exporting|acme export|the tax|XM-21|amount_usd|hang";

fn scope(random: &mut Rng, now: Timestamp) -> Value {
    let mut ago =
        |most: i64| (now - SignedDuration::from_mins(random.i64(0..most * 60))).to_string();
    let (from, to) = (ago(300), ago(31));
    let scopes = [
        json!(null),
        json!({"from": from}),
        json!({"from": from, "to": to}),
        json!({"to": from}),
        json!({"session": random.u8(1..4)}),
        json!({"sources": ["screen:1", "screen:4", "screen:6", "memory:1"]}),
    ];
    random.choice(scopes).unwrap()
}

fn statement(random: &mut Rng) -> String {
    let [label, kind, key, id, words] =
        [LABELS, TYPES, KEYS, IDS, SEARCHES].map(|it| pick(random, it));
    let index =
        pick(random, "evidence|notes|screens|entities|history_documents|history_passages|canarie");
    let (hours, order) = (random.u32(..300), pick(random, "ASC|DESC"));
    let body = match random.u8(..15) {
        0 => format!("MATCH (n:{label}) RETURN labels(n), properties(n)"),
        1 => format!("MATCH (n:{label}) RETURN count(*)"),
        2 => format!("MATCH ()-[r:{kind}]->() RETURN count(*)"),
        3 => format!("MATCH (a)-[r:{kind}]->(b) RETURN a.{key}, properties(r), b.name, b.text"),
        4 => format!("MATCH (a:{label})-[r]-(b) RETURN type(r), labels(b), count(*), max(b.{key})"),
        5 => format!("MATCH (n:{label}) RETURN n.{key}, n.name ORDER BY n.{key} {order} LIMIT 3"),
        6 => format!("MATCH (n:{label}) WHERE n.ts < datetime($now) - duration({{hours: {hours}}}) RETURN n.text"),
        7 => format!("MATCH (n) WHERE toString(n.name) CONTAINS 'a' RETURN n.{key}, keys(n), COUNT {{ (n)--() }}"),
        8 => format!("CALL db.index.fulltext.queryNodes('{index}', '{words}') YIELD node, score RETURN node.name, node.text, round(score, 3)"),
        9 => format!("CALL text.search('{index}', '{words}') YIELD node, score RETURN node.name, node.text, round(score, 3)"),
        10 => format!("CALL history.find('{id}') YIELD node RETURN properties(node)"),
        11 => format!("MATCH p = (:{label})-[*1..2]->(b) RETURN length(p), count(DISTINCT b), min(b.{key})"),
        12 => "MATCH (e) WHERE e.ts IS NOT NULL CALL history.passages(e) YIELD passage RETURN e.id, passage.text".into(),
        13 => format!("CALL text.rarity('{index}', '{words}', {{stems: true}})"),
        _ => format!("CALL () {{ USE scope({{from: '2001-01-01'}}) MATCH (n:{label}) RETURN n.{key} AS it }} RETURN it"),
    };
    format!("{}{body}", pick(random, "||USE scope($scope) |USE scope($scope) |EXPLAIN |PROFILE "))
}

const FIXED: [&str; 17] = [
    "SHOW INDEXES",
    "SHOW CONSTRAINTS",
    "CALL db.labels()",
    "CALL db.relationshipTypes()",
    "CALL db.propertyKeys()",
    "CALL apoc.meta.data()",
    "CALL db.schema.nodeTypeProperties()",
    "CALL graph.globalPagerank() YIELD node, rank RETURN node.name, round(rank, 4)",
    "CALL history.edits()",
    "CALL history.extracted_name('person:maya-chen')",
    "CALL graph.counts()",
    "CALL text.weigh('the taxes that Maya is exporting hang', ['evidence', 'screens'])",
    "CALL history.similar(0.1) YIELD one, other RETURN one.name, other.name",
    "MATCH (n:app) WITH collect(n) AS seeds CALL graph.pagerank(seeds) YIELD node, rank RETURN node.name, round(rank, 4)",
    "MATCH (a)-[r:shows]->(b) WITH collect([a, b, r.secs]) AS links CALL graph.communities(links) YIELD node, share RETURN node.name, share",
    "UNWIND range(0, 2000) AS number MATCH (n) WHERE id(n) = number RETURN n.text ORDER BY n.text",
    "MATCH (n) RETURN count(n), sum(n.secs), min(n.ts), min(n.first), min(n.start), max(n.end)",
];

/// Returns a call of a stored query. Each parameter gets a value that suits its name and type.
fn stored_call(random: &mut Rng, name: &str, parameters: &Value) -> String {
    let arguments = parameters.as_array().unwrap().iter().map(|parameter| {
        let [name, kind] = ["name", "type"].map(|key| parameter[key].as_str().unwrap());
        match (name, kind) {
            ("scope", _) => "$scope".into(),
            ("now", _) => "datetime($now)".into(),
            ("task" | "query" | "words" | "text" | "line", "STRING") => {
                format!("'{}'", pick(random, SEARCHES))
            }
            _ if parameter["required"] == false => parameter["default"].as_str().unwrap().into(),
            ("id", "STRING") => format!("'{}'", pick(random, IDS)),
            ("session", _) => random.u8(1..4).to_string(),
            ("type", _) => format!("'{}'", pick(random, "frame|event|utterance|memory")),
            ("since", _) => "datetime($now) - duration({days: 30})".into(),
            ("until", _) => "datetime($now)".into(),
            ("labels", _) => "['person', 'file', 'app', 'ticket']".into(),
            ("actions", "LIST<NODE>") => "COLLECT { MATCH (n:action) RETURN n }".into(),
            (_, "LIST<NODE>") => "COLLECT { MATCH (n:document) RETURN n }".into(),
            ("sources", _) => {
                "head(COLLECT { CALL context_sources('tax') YIELD sources RETURN sources })".into()
            }
            (_, "NODE") => "head(COLLECT { MATCH (n:screen) RETURN n })".into(),
            (_, "INTEGER") => random.u8(1..45).to_string(),
            (_, "LIST<INTEGER>") => "range(1, 60)".into(),
            (_, "FLOAT") => "0.0".into(),
            (_, "MAP") => "{}".into(),
            _ => "[]".to_owned(),
        }
    });
    // An export's other columns hold the ids of nodes, whose gaps differ.
    let columns = if name.starts_with("export_") { " YIELD names, properties" } else { "" };
    format!("CALL {name}({}){columns}", arguments.collect::<Vec<_>>().join(", "))
}

fn tool_arguments(random: &mut Rng, tool: &Value, now: Timestamp) -> Value {
    let (schema, mut arguments) = (&tool["inputSchema"], json!({}));
    for name in schema["properties"].as_object().into_iter().flat_map(|all| all.keys()) {
        let is_required = schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
        let odds = if matches!(&**name, "task" | "frame") { 1 } else { 3 };
        if !is_required && random.u8(..=odds) > 0 {
            continue;
        }
        arguments[name] = match (tool["name"].as_str().unwrap(), &**name) {
            ("get_frame", "id") | (_, "frame") => random.u8(1..45).into(),
            ("fetch", "id") => {
                format!("{}:{}", pick(random, "frame|event|memory"), random.u8(1..40)).into()
            }
            (_, "id" | "document") => pick(random, IDS).into(),
            (_, "query" | "task") => pick(random, SEARCHES).into(),
            (_, "session" | "session_id") => random.u8(1..4).into(),
            (_, "since") => (now - SignedDuration::from_hours(random.i64(..).rem_euclid(300)))
                .to_string()
                .into(),
            (_, "app") => pick(random, "Safari|Signal|Code").into(),
            _ => continue,
        };
    }
    arguments
}

/// Returns the calls to make: random statements, every stored query and every tool that reads.
fn calls(seed: u64, now: Timestamp, sandbox: &Sandbox, agent: &mut Agent) -> Vec<(String, Value)> {
    let random = &mut Rng::with_seed(seed);
    let mut statements: Vec<String> = FIXED.map(String::from).into();
    statements.extend((0..120).map(|_| statement(random)));
    let stored = sandbox.rows("CALL db.queries() YIELD name, parameters RETURN name, parameters");
    for query in stored.as_array().unwrap() {
        statements.push(stored_call(random, query[0].as_str().unwrap(), &query[1]));
    }
    let mut calls = Vec::new();
    for query in statements {
        let params = json!({"now": now.to_string(), "scope": scope(random, now)});
        calls.push(("cypher".into(), json!({"query": query, "params": params, "limit": 500})));
    }
    let listed = agent.request("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        if tool["annotations"]["readOnlyHint"] == true && name != "cypher" {
            calls.extend((0..4).map(|_| (name.into(), tool_arguments(random, tool, now))));
        }
    }
    calls.extend([
        ("rebuild_graph".into(), json!({})),
        ("tune_graph".into(), json!({"reset": true})),
        ("remember".into(), json!({"text": "Maya is on XM-20, PR 7 and export.ts"})),
    ]);
    calls
}

/// Returns a call's whole result, without the times that the work took and the last digits of
/// floats, which depend on the order in which they were added.
fn answer(agent: &mut Agent, tool: &str, arguments: &Value) -> String {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d\.\d{3})\d+|[\d.]+ [mµn]?s\b").unwrap());
    let result = agent.result(tool, arguments.clone()).to_string();
    let is_timed = arguments["query"].as_str().is_some_and(|it| it.starts_with("PROFILE"));
    let kept = |found: &regex::Captures| match found.get(1) {
        Some(digits) => digits.as_str().to_owned(),
        None if is_timed => String::new(),
        None => found[0].to_owned(),
    };
    NOISE.replace_all(&result, kept).into()
}

fn connect(sandbox: &Sandbox) -> Agent {
    Agent::connect(sandbox.command(&["mcp", "--no-record", "--profile", "work"]))
}

fn assert_hidden_evidence_has_no_effect(seed: u64) {
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let sandboxes = [0, 1].map(|variant| history(seed, variant, now));
    let [mut one, mut other] = sandboxes.each_ref().map(connect);
    let (mut failed, mut heard) = (BTreeSet::new(), String::new());
    let mut leaks = Vec::new();
    let calls = calls(seed, now, &sandboxes[0], &mut one);
    for (tool, arguments) in &calls {
        let mut ask = || [&mut one, &mut other].map(|agent| answer(agent, tool, arguments));
        // An answer that tells how long ago something was can change between the two calls.
        let [first, second] = Some(ask()).filter(|both| both[0] == both[1]).unwrap_or_else(ask);
        let call = format!("seed {seed}: {tool} {arguments}");
        if first != second || first.to_lowercase().contains(CANARY) {
            let mut lines = first.split("\\n").zip(second.split("\\n"));
            let telling = lines.find(|(a, b)| a != b || a.to_lowercase().contains(CANARY));
            leaks.push(format!("{call}\n{telling:#?}"));
        }
        if first.contains(r#""isError":true"#) {
            failed.insert(format!("{call}: {first}"));
        }
        heard += &first;
    }
    assert!(leaks.is_empty(), "{} of {} calls:\n{}", leaks.len(), calls.len(), leaks.join("\n"));
    // Equal answers would mean nothing if they were errors, or if the histories were equal too.
    assert!(failed.len() < calls.len() / 4, "{failed:#?}");
    for permitted in ["Maya Chen", "amount_usd", "Fix the tax", "npm test", "Sync Chen"] {
        assert!(heard.contains(permitted), "{permitted}");
    }
    let query = json!({"query": "MATCH (n:frame) RETURN count(*), max(n.text)"});
    let [first, second] =
        sandboxes.each_ref().map(|it| Agent::reading(it).call("cypher", query.clone()));
    assert_ne!(first, second);
}

/// Set `CHRONICLE_TEST_SEEDS=30` for a long run.
#[test]
fn hidden_evidence_changes_no_answer() {
    let seeds = std::env::var("CHRONICLE_TEST_SEEDS")
        .map_or(PROFILES.len() as u64, |it| it.parse().unwrap());
    for some in Vec::from_iter(0..seeds).chunks(PROFILES.len()) {
        std::thread::scope(|scope| {
            for seed in some {
                scope.spawn(|| assert_hidden_evidence_has_no_effect(*seed));
            }
        });
    }
}

#[test]
fn a_running_server_follows_new_frames_a_changed_profile_and_a_forget() {
    let sandbox = Sandbox::new();
    let import = |app: &str, text: &str| {
        let frame =
            json!({"type": "frame", "app": app, "window": text, "text": text, "duration": 1});
        sandbox.write("new.jsonl", frame.to_string());
        sandbox.ok(&["import", "new.jsonl"]);
    };
    import("Code", "first");
    sandbox.ok(&["profile", "set", "work", "--except-apps", "Signal", "--allow", "write"]);
    let mut agent = connect(&sandbox);
    let mut seen = || {
        let query = "MATCH (n) WHERE n:passage OR n:window RETURN coalesce(n.name, n.text)";
        let rows = agent.call("cypher", json!({"query": query}));
        ["first", "second", "third"].map(|word| rows.matches(word).count())
    };
    assert_eq!(seen(), [2, 0, 0]);
    import("Signal", "second");
    import("Mail", "third");
    assert_eq!(seen(), [2, 0, 2]);
    sandbox.ok(&["profile", "set", "work", "--except-apps", "Mail"]);
    assert_eq!(seen(), [2, 2, 0]);
    sandbox.ok(&["forget", "--matching", "first", "--yes"]);
    assert_eq!(seen(), [0, 2, 0]);

    agent.call("remember", json!({"text": "The zeppelin is late"}));
    assert_has(&agent.call("search_history", json!({"query": "zeppelin"})), "is late");
    assert_has(&agent.refused("tune_graph", json!({})), "only part of the history");
}

#[test]
fn a_running_server_shows_nothing_hidden_under_the_ids_that_a_restore_has_freed() {
    let sandbox = Sandbox::new();
    let import = |app: &str, ts: &str, text: &str| {
        let frame = json!({"type": "frame", "ts": ts, "app": app, "window": text, "text": text});
        sandbox.write("new.jsonl", frame.to_string());
        sandbox.ok(&["import", "new.jsonl"]);
    };
    import("Code", "2025-03-03T09:00:00Z", "first");
    sandbox.ok(&["backup", "saved.tar"]);
    import("Mail", "2025-03-04T09:00:00Z", "second");
    sandbox.ok(&["profile", "set", "work", "--except-apps", "Signal"]);
    let mut agent = connect(&sandbox);
    let mut seen = || {
        let rows = agent.call("cypher", json!({"query": "MATCH (p:passage) RETURN p.text"}));
        ["first", "second", "third"].map(|word| rows.matches(word).count())
    };
    assert_eq!(seen(), [1, 1, 0]);
    sandbox.ok(&["restore", "saved.tar", "--force"]);
    assert_eq!(seen(), [1, 0, 0]);
    import("Signal", "2025-03-05T09:00:00Z", "third");
    assert_eq!(seen(), [1, 0, 0]);
}
