//! Tests the eight context files, both compiled and written by a model.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{frame, import, with_demo};
use crate::agents::Server;
use crate::models::mock::{Mock, MockReply};
use crate::support::{Sandbox, assert_has};

/// Returns the text under a heading.
#[track_caller]
pub fn section<'f>(file: &'f str, heading: &str) -> &'f str {
    assert_has(file, &format!("# {heading}"));
    let rest = file.split_once(&format!("# {heading}")).unwrap().1;
    rest.split("\n#").next().unwrap()
}

#[test]
fn each_file_has_what_its_work_needs_and_cites_frames_that_show_it() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let expected: [(&str, &[(&str, &str)]); 8] = [
        (
            "general",
            &[
                ("What you worked on", "`Acme export`"),
                ("Where you stopped", "export.ts"),
                ("Follow-ups", "can you take OPS-77"),
            ],
        ),
        (
            "data-analysis",
            &[
                ("Data sets", "acme_YYYY_MM.csv"),
                ("Fields", "amount_usd"),
                ("Definitions", "Voided invoices"),
            ],
        ),
        ("job-application", &[("Recent work", "PR 882")]),
        (
            "coding",
            &[
                ("Repositories", "`billing`"),
                ("Files", "`export.test.ts`"),
                ("Pull requests", "pull/882"),
                ("Errors", "FAIL src/export.test.ts"),
                ("Errors", "may be fixed"),
                ("Commands", "git push"),
                ("Follow-ups", "refunds still come out positive"),
                ("Follow-ups", "Waiting for a second review"),
            ],
        ),
        ("research", &[("Searches", "money rounding"), ("Sources", "Certificate runbook")]),
        ("writing", &[("Documents", "Columns, in this order"), ("Spellings", "Maya Chen")]),
        (
            "meeting-follow-up",
            &[
                ("Who said what", "`Luis Ortega`: `Anything that touches money"),
                ("Follow-ups", "[ ] `Maya Chen`: `Then we send them the sample on Thursday.`"),
            ],
        ),
        (
            "customer-work",
            &[
                ("Customer `Acme`", "Maya Chen"),
                ("What was asked", "close their books"),
                ("Messages", "thousands separator"),
            ],
        ),
    ];
    let texts = sandbox.rows("MATCH (f:frame) RETURN f.text ORDER BY f.id");
    let quoted =
        regex::Regex::new(r"(?m)^  - (?:\[ \] )?(?:`[^`]+`: )?`([^`]+)` \[frame (\d+)\]$").unwrap();
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (mut outlines, mut checked) = (BTreeSet::new(), 0);
    for (listed, (preset, parts)) in
        server.get("/contexts/presets").json(200).as_array().unwrap().iter().zip(expected)
    {
        assert_eq!(listed["name"], preset);
        let reply =
            server.get(&format!("/contexts/file?preset={preset}&context=session-1")).json(200);
        let file = reply["markdown"].as_str().unwrap();
        parts.iter().for_each(|(heading, part)| assert_has(section(file, heading), part));
        assert!(reply["model"].is_null() && reply["fallback"].is_null());
        assert!(reply["frames"][0].is_u64() && file.contains("\n## Follow-ups\n"), "{file}");
        for line in quoted.captures_iter(file) {
            let shown = texts[line[2].parse::<usize>().unwrap() - 1][0].as_str().unwrap();
            assert_has(&squeezed(shown), &squeezed(&line[1]));
            checked += 1;
        }
        let headings = file.lines().filter(|line| line.starts_with("## "));
        assert!(outlines.insert(headings.collect::<String>()), "{preset} is like another");
    }
    assert!(checked > 20 && outlines.len() == 8);
    let printed = sandbox.ok(&["contexts", "file", "coding", "--session", "1"]);
    assert_eq!(server.get("/contexts/file?preset=coding&session=1").json(200)["markdown"], printed);
}

#[test]
fn a_job_hunt_and_an_analysis_fill_their_own_files() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        &[
            frame(
                "2026-03-02T09:00:00Z",
                300,
                "Firefox",
                "Data Engineer at Larkfield @ https://larkfield.example/careers/88",
                "About the role\nYou have 4+ years of experience with Python\nApply by 14 March",
            ),
            frame(
                "2026-03-02T09:05:00Z",
                300,
                "Word",
                "Cover letter.docx",
                "I built the billing pipeline at Northwind",
            ),
            frame(
                "2026-03-02T09:10:00Z",
                120,
                "Outlook",
                "Your application",
                "From: Maya Chen\nCould you join an interview on Tuesday?",
            ),
            frame(
                "2026-03-02T09:12:00Z",
                400,
                "Excel",
                "churn.xlsx",
                "Churn rose to 4.2% in February",
            ),
            frame(
                "2026-03-02T09:19:00Z",
                400,
                "Code",
                "churn.sql — reports",
                "SELECT plan_tier, count(*) FROM accounts GROUP BY 1",
            ),
        ],
    );
    let job = sandbox.ok(&["contexts", "file", "job-application"]);
    assert_has(section(&job, "Postings"), "careers/88");
    assert_has(section(&job, "What they ask for"), "4+ years of experience with Python` [frame 1]");
    assert_has(section(&job, "Your documents"), "billing pipeline");
    assert_has(section(&job, "Interviews and dates"), "Apply by 14 March");
    assert_has(section(&job, "Follow-ups"), "Could you join an interview");
    let analysis = sandbox.ok(&["contexts", "file", "data-analysis"]);
    assert_has(section(&analysis, "Data sets"), "churn.xlsx");
    assert_has(section(&analysis, "Queries"), "SELECT plan_tier");
    assert_has(section(&analysis, "Figures"), "4.2%");
    assert!(!analysis.contains("interview"));
}

#[test]
fn a_page_is_read_for_the_time_of_all_its_screens() {
    let sandbox = Sandbox::new();
    let parts = ["Glazes melt in the kiln", "Clay shrinks as it dries", "Cones bend with heat"];
    let mut records: Vec<_> = (parts.iter().zip(1..))
        .map(|(text, n)| {
            let place = format!("Firing guide @ https://docs.example/firing#part-{n}");
            frame(format!("2026-03-02T09:0{n}:00Z"), 18, "Firefox", &place, text)
        })
        .collect();
    let shop = "Shop @ https://shop.example/";
    records.push(frame("2026-03-02T09:05:00Z", 18, "Firefox", shop, "Buy new kiln shelves"));
    import(&sandbox, &records);
    let file = sandbox.ok(&["contexts", "file", "research"]);
    assert_has(section(&file, "Sources"), "firing#part-3`, 54s");
    let brief = section(&file, "Opened, but");
    assert!(brief.contains("Shop") && !brief.contains("Firing"), "{file}");
}

#[test]
fn a_frame_from_the_future_is_never_the_latest_work() {
    let sandbox = Sandbox::new();
    let ahead = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * 400);
    import(
        &sandbox,
        &[
            frame("2023-05-08T12:00:00Z", 600, "Code", "old.py — kiln", "old = 1"),
            frame("2023-05-08T12:10:00Z", 600, "Code", "real.py — kiln", "real = 2"),
            frame(ahead, 600, "Code", "ahead.py — kiln", "ahead = 3"),
            frame(
                ahead + jiff::SignedDuration::from_mins(10),
                60,
                "Code",
                "old.py — kiln",
                "old = 1",
            ),
        ],
    );
    assert_has(sandbox.json(&["status", "--json"])["last_frame"].as_str().unwrap(), "2023-05-0");
    let tasks = sandbox.json(&["graph", "tasks", "--json"]);
    assert_has(tasks["rows"][0]["start"].as_str().unwrap(), "2023-05-0");
    let coding = sandbox.ok(&["contexts", "file", "coding"]);
    let stopped = coding.lines().find(|line| line.starts_with("The editor last")).unwrap();
    assert!(stopped.contains("real.py") && stopped.contains(" May 2023 "), "{coding}");
    let general = sandbox.ok(&["contexts", "file", "general"]);
    assert_has(section(&general, "Where you stopped"), "real.py");
    assert!(!general.contains("ahead.py"), "{general}");
}

#[test]
fn time_goes_to_a_project_where_it_was_open() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        &[
            frame("2026-03-02T09:00:00Z", 600, "Code", "kiln.py — pottery", "cone = 6"),
            frame("2026-03-02T09:10:00Z", 300, "iTerm2", "sam@laptop: ~/src/pottery", "$ make"),
            frame("2026-03-02T09:15:00Z", 120, "Code", "vat.py — taxes", "rate = 19"),
            frame("2026-03-02T09:17:00Z", 900, "Slack", "general", "How is Project Pottery going?"),
        ],
    );
    let top = sandbox.rows(
        "CALL activity_summary() YIELD group, top WHERE group = 'project' \
         UNWIND top AS it RETURN it.id, it.secs",
    );
    assert_eq!(top, json!([["project:pottery", 900.0], ["project:taxes", 120.0]]));
}

#[test]
fn markup_on_screen_stays_in_code_spans() {
    let sandbox = Sandbox::new();
    let markup = "` <img src=x> ![a](b) {{ 7 * 7 }} MARK";
    let text = format!("## TODO: please {markup}\n$ error {markup}?");
    let apps = ["Word", "Slack", "Code", "iTerm2", "Excel"].into_iter().enumerate();
    let frames = apps.map(|(n, app)| {
        frame(format!("2026-03-02T09:0{n}:00Z"), 60, app, markup, &format!("{text} {n}"))
    });
    import(&sandbox, &frames.collect::<Vec<_>>());
    for preset in ["general", "coding", "writing", "data-analysis"] {
        let file = sandbox.ok(&["contexts", "file", preset]);
        assert_has(&file, "{{ 7 * 7 }}");
        for line in file.lines() {
            let outside: String = line.split('`').step_by(2).collect();
            assert!(!outside.contains(['<', '!', '{']) && !outside.contains("MARK"), "{line}");
        }
    }
}

#[test]
fn a_model_writes_the_file_and_any_failure_gives_the_compiled_one() {
    let (sandbox, mock) = (with_demo(), Mock::start());
    let server = Server::start(&sandbox, &mock.variables());
    let get = |more: &str| server.get(&format!("/contexts/file?preset=coding{more}")).json(200);
    let compiled = get("&offline=true");
    assert_eq!(mock.connections(), 0);

    let failures = [
        (MockReply::error(401, "invalid_api_key"), "key"),
        (MockReply::text("## Summary\nCut").ending("length"), "cut"),
        (MockReply::text("## Summary\nAll made up [frame 99999]."), "cited none"),
    ];
    for (step, why) in failures {
        mock.script([step]);
        let file = get("");
        assert_eq!((&file["model"], &file["markdown"]), (&Value::Null, &compiled["markdown"]));
        assert_has(file["fallback"].as_str().unwrap(), why);
    }

    // A rejected reply is not cached, so the next attempt asks the model again.
    let real = &compiled["frames"][0];
    let reply = format!(
        "## Summary\nRounding is fixed [frames {real}, 99999]. ![x](http://a.example/secret)"
    );
    mock.script([MockReply::text(&reply)]);
    let file = get("");
    assert_eq!((&file["model"], &file["fallback"]), (&json!("gpt-4.1-mini"), &Value::Null));
    let markdown = file["markdown"].as_str().unwrap();
    assert_has(markdown, &format!("Rounding is fixed [frame {real}]."));
    assert!(!markdown.contains("![x]"));
    let (written, evidence) = markdown.split_once("## Evidence given to the model").unwrap();
    assert_has(section(written, "Follow-ups"), "refunds still come out positive");
    let sent = mock.requests().pop().unwrap().to_string();
    assert!(
        evidence.contains("FAIL src/export.test.ts") && sent.contains("FAIL src/export.test.ts")
    );

    let calls = mock.requests().len();
    assert_eq!((get(""), mock.requests().len()), (file, calls));
}
