use super::commands::Outcome;
use super::*;

/// A fake window that shows a document one frame after another.
struct Window {
    outline: Outline,
    layout: Layout,
    before: String,
    /// Whether the title marks unsaved changes, in the previous frame and in the current one.
    unsaved: [bool; 2],
    edit: TextEdit,
    runs: Vec<CommandRun>,
    sent: Vec<String>,
}

impl Window {
    fn new(layout: Layout) -> Window {
        let (outline, before, unsaved, edit) = Default::default();
        Window { outline, layout, before, unsaved, edit, runs: Vec::new(), sent: Vec::new() }
    }

    fn show(&mut self, content: &str) -> &mut Window {
        let (before, layout) = (&self.before, self.layout);
        let [was_unsaved, unsaved] = self.unsaved;
        let view = View { content, before, layout, ocr: false, unsaved, was_unsaved };
        let findings = self.outline.read(&view);
        self.unsaved[0] = unsaved;
        findings.edit.into_iter().for_each(|edit| self.edit.then(edit));
        self.runs.extend(findings.runs);
        self.sent.extend(findings.sent.into_iter().map(|message| message.text));
        self.before = content.into();
        self
    }

    /// Returns the current passages that `keep` accepts, in reading order.
    fn passages(&self, keep: impl Fn(&Passage) -> bool) -> Vec<String> {
        let mut all: Vec<_> =
            self.outline.passages.iter().filter(|it| !it.replaced && keep(it)).collect();
        all.sort_by(|a, b| a.position.total_cmp(&b.position));
        let text = |Text { text, speaker }: &Text| match speaker {
            Some(speaker) => format!("{speaker}: {text}"),
            None => text.clone(),
        };
        all.into_iter().filter_map(|it| it.text.as_ref().map(text)).collect()
    }

    fn text(&self) -> String {
        self.passages(|passage| !passage.pinned).join("\n")
    }
}

fn words(rng: &mut fastrand::Rng, count: usize) -> String {
    let word = |_| (0..rng.usize(3..9)).map(|_| rng.lowercase()).collect::<String>();
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

fn sentences(rng: &mut fastrand::Rng) -> Vec<String> {
    (0..120).map(|_| format!("The {}.", words(rng, 8))).collect()
}

fn code(rng: &mut fastrand::Rng) -> Vec<String> {
    (0..120).map(|_| format!("    {} = call({});", words(rng, 1), words(rng, 2))).collect()
}

/// Simulates a reader who starts anywhere and scrolls to both ends. Returns the top line of each
/// frame.
fn wander(rng: &mut fastrand::Rng, last: usize) -> Vec<usize> {
    let mut tops = vec![rng.usize(..=last)];
    for goal in [last, 0, rng.usize(..=last)] {
        while let Some(&top) = tops.last().filter(|top| **top != goal) {
            let step = rng.usize(1..16).min(top.abs_diff(goal));
            tops.push(if goal > top { top + step } else { top - step });
        }
    }
    tops
}

#[test]
fn a_page_that_is_scrolled_any_way_is_kept_once_and_in_order() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (lines, mut window) = (sentences(&mut rng), Window::new(Layout::Prose));
        let sidebar = "Contents\nInstalling\nFirst steps\nReference\nIndex";
        for top in wander(&mut rng, 100) {
            window.show(&format!("{sidebar}\n{}", lines[top..top + 20].join("\n")));
        }
        assert_eq!(window.text(), lines.join("\n"), "seed {seed}");
        assert_eq!(window.passages(|passage| passage.pinned), [sidebar], "seed {seed}");
    }
}

#[test]
fn scrolling_an_editor_is_no_edit() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (lines, mut window) = (code(&mut rng), Window::new(Layout::Code));
        for top in wander(&mut rng, 100) {
            window.show(&format!("{}\nLn {top}, Col 1", lines[top..top + 20].join("\n")));
        }
        assert_eq!(window.edit, TextEdit::default(), "seed {seed}");
        assert!(lines.iter().all(|line| window.text().matches(line).count() == 1), "seed {seed}");
    }
}

#[test]
fn a_line_typed_in_steps_is_one_edit_and_replaces_the_old_text() {
    let (mut lines, mut window) =
        (code(&mut fastrand::Rng::with_seed(1)), Window::new(Layout::Code));
    window.show(&lines[..20].join("\n"));
    let old = std::mem::replace(&mut lines[4], "    limit = retries(3);".into());
    window.show(&lines[..20].join("\n"));
    lines.insert(12, String::new());
    for typed in ["    total", "    total = round(", "    total = round(sum, 2);"] {
        lines[12] = typed.into();
        window.show(&lines[..20].join("\n"));
    }
    assert_eq!(window.edit.added, ["    limit = retries(3);", "    total = round(sum, 2);"]);
    assert_eq!(window.edit.removed, [old]);
    assert!(window.text().starts_with(&lines[..20].join("\n")), "{}", window.text());
}

#[test]
fn an_editor_with_a_sidebar_and_a_log_gives_only_what_was_typed() {
    let (mut lines, mut window) =
        (code(&mut fastrand::Rng::with_seed(2)), Window::new(Layout::Code));
    let screen = |lines: &[String], log: &str| {
        format!("Symbols\nmain [3]\n{}\n09:00:01: {log}\n28,1 Teal", lines.join("\n"))
    };
    window.show(&screen(&lines[..20], "File opened.")).show(&screen(&lines[..60], "File opened."));
    lines[30] = "    limit = retries(3);".into();
    window.show(&screen(&lines[1..61], "File opened. 09:00:09: File saved."));
    lines.insert(50, "    total = round(sum, 2);".into());
    window.unsaved[1] = true;
    window.show(&screen(&lines[2..62], "File opened. 09:00:09: File saved."));
    assert_eq!(window.edit.added, ["    limit = retries(3);", "    total = round(sum, 2);"]);
}

#[test]
fn a_page_is_a_chat_if_someone_writes_twice() {
    let chat = "Ana 10:12\nIs the ledger closed?\nBen 10:13\nNot yet.\nAna 10:14\nThen tomorrow.";
    assert!(
        Window::new(Layout::Prose)
            .show(chat)
            .text()
            .ends_with("Ben: Not yet.\nAna: Then tomorrow.")
    );
    let agenda = "10:00 Welcome\nIn the main hall.\n10:30 Coffee\nOn the terrace.";
    assert_eq!(Window::new(Layout::Prose).show(agenda).text(), agenda);
}

#[test]
fn wrapped_lines_are_joined_again() {
    let page = "The ferry leaves the northern harbour twice a day in\nwinter, and four times in summer. Tickets are sold on\nboard.";
    assert_eq!(Window::new(Layout::Prose).show(page).text(), page.replace('\n', " "));
}

#[test]
fn messages_keep_their_speakers_and_only_the_users_are_sent() {
    let mut chat = Window::new(Layout::Chat);
    let earlier = "Ana Silva 10:12\nIs the ledger closed yet?\nBen Ode 10:13\nNot on my side.";
    let own = "Robin Vale 10:15\nI will close it tonight.";
    chat.show(&format!("{earlier}\nMessage #finance"))
        .show(&format!("{earlier}\nI will close"))
        .show(&format!("{earlier}\n{own}\nMessage #finance"))
        .show(&format!("{earlier}\n{own}\nAna Silva 10:16\nNot on my side.\nMessage #finance"));
    assert_eq!(chat.sent, ["I will close it tonight."]);
    let mut said = chat.passages(|_| true);
    said.retain(|passage| !passage.contains("#finance"));
    let expected = [
        "Ana Silva: Is the ledger closed yet?",
        "Ben Ode: Not on my side.",
        "Robin Vale: I will close it tonight.",
        "Ana Silva: Not on my side.",
    ];
    assert_eq!(said, expected);
}

#[test]
fn each_command_is_run_once_and_a_half_typed_one_never() {
    for prompt in ["ana@box:~/shop$", "root@box:/srv#", "$", "PS C:\\shop>"] {
        let (mut shell, mut screen) = (Window::new(Layout::Terminal), String::new());
        let session = [
            ("pytest -q", "FAILED test_sum.py::test_empty\n1 failed, 7 passed in 0.2s"),
            ("cat sum.c", "if (bad) goto fail;\nputs(\"error: no input\");"),
            ("pytest -q", "8 passed in 0.1s"),
            ("git push", "error: failed to push some refs"),
        ];
        for (command, output) in session {
            shell
                .show(&format!("{screen}{prompt}"))
                .show(&format!("{screen}{prompt} {}", &command[..4]));
            screen += &format!("{prompt} {command}\n{output}\n");
        }
        shell.show(&format!("{screen}{prompt}")).show(&format!("{screen}{prompt} git pull --reb"));
        let runs: Vec<_> =
            shell.runs.iter().map(|run| (run.command.as_deref().unwrap(), run.outcome)).collect();
        let outcomes = [Outcome::Failed, Outcome::Ended, Outcome::Passed, Outcome::Failed];
        assert_eq!(runs, Vec::from_iter(session.iter().map(|it| it.0).zip(outcomes)), "{prompt}");
        assert!(!shell.text().contains("--reb") && shell.text().contains("8 passed"), "{prompt}");
    }
}

#[test]
fn only_a_report_of_success_is_a_pass_and_an_error_keeps_its_reason() {
    let refused = "remote: main is protected\nTo origin\nerror: failed to push some refs";
    for (printed, outcome, kept) in [
        ("Killed", Outcome::Failed, "Killed"),
        ("ssh: Connection timed out", Outcome::Failed, "ssh: Connection timed out"),
        ("building\n^C", Outcome::Interrupted, "building\n^C"),
        ("it went badly", Outcome::Ended, "it went badly"),
        (&format!("Counting objects\n{refused}\nhint: one\nhint: two"), Outcome::Failed, refused),
    ] {
        let mut shell = Window::new(Layout::Terminal);
        shell.show(&format!("a@b:~$ ./run\n{printed}\na@b:~$"));
        assert_eq!((shell.runs[0].outcome, &*shell.runs[0].output), (outcome, kept));
    }
}

#[test]
fn a_line_that_is_typed_near_the_end_is_an_edit_though_it_scrolls_the_window() {
    let (mut lines, mut window) =
        (code(&mut fastrand::Rng::with_seed(4)), Window::new(Layout::Code));
    let screen =
        |lines: &[String]| format!("{}\nBuild finished in 2 s, all is well.", lines.join("\n"));
    for top in [0, 3, 100] {
        window.show(&screen(&lines[top..top + 20]));
    }
    lines.insert(118, "    total = round(sum, 2);".into());
    window.show(&screen(&lines[101..]));
    assert_eq!(window.edit, TextEdit { added: vec![lines[118].clone()], removed: vec![] });
}

#[test]
fn a_short_name_before_a_time_is_no_month() {
    let mut chat = Window::new(Layout::Chat);
    chat.show(
        "Jan 10:12\nIs it closed?\nTom Ode 11:13\nNot yet.\nAna Jan 5, 11:14\nThen tomorrow.",
    );
    assert_eq!(chat.text(), "Jan: Is it closed?\nTom Ode: Not yet.\nAna: Then tomorrow.");
}

#[test]
fn output_that_pushed_its_command_away_still_tells_how_it_ended() {
    let mut shell = Window::new(Layout::Terminal);
    for output in ["", "main.c:3:1: error: no such type\n", "one\ntwo\n", "....\n4 passed\n"] {
        shell.show(&format!("{output}ana@box:~/shop$"));
    }
    let runs: Vec<_> =
        shell.runs.iter().map(|run| (run.directory.as_deref(), run.outcome)).collect();
    assert_eq!(runs, [(Some("~/shop"), Outcome::Failed), (Some("~/shop"), Outcome::Passed)]);
}

#[test]
fn a_new_line_does_not_change_the_numbered_lines_below_it() {
    let (mut lines, mut window) =
        (code(&mut fastrand::Rng::with_seed(3)), Window::new(Layout::Code));
    let numbered = |lines: &[String]| {
        Vec::from_iter((1..=30).map(|n| format!("{n:3} {}", lines[n]))).join("\n")
    };
    window.show(&numbered(&lines));
    lines.insert(9, "limit = 3".into());
    window.show(&numbered(&lines));
    assert_eq!(window.edit, TextEdit { added: vec!["  9 limit = 3".into()], removed: vec![] });
}

#[test]
fn no_text_panics_or_gives_an_empty_passage() {
    let parts: Vec<_> = "\n|\n|\n| |  |\t|.|。|$ |# |a@b:~$ |Ana 10:12|10:12|word|Word|导出|é|-|,|error: |^C|Ln 1, Col 2|a line that is long enough to tell"
        .split('|')
        .collect();
    let layouts =
        [Layout::Prose, Layout::EditableProse, Layout::Code, Layout::Chat, Layout::Terminal];
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..400 {
        let (mut window, mut text) = (Window::new(layouts[round % layouts.len()]), Vec::new());
        for _ in 0..10 {
            let at = rng.usize(..=text.len());
            let end = (at + rng.usize(..12)).min(text.len());
            let added: Vec<_> =
                (0..rng.usize(..30)).map(|_| parts[rng.usize(..parts.len())]).collect();
            text.splice(at..end, added);
            window.show(&text.concat());
        }
        assert!(window.passages(|_| true).iter().all(|text| text.contains(char::is_alphanumeric)));
    }
}
