//! Tests the REPL by typing into a real terminal.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::query::ENDLESS;
use crate::support::{CHRONICLE, Sandbox, assert_has, eventually, fails, succeeds};

const COLUMNS: usize = 72;

/// Runs a private tmux server, which ends with the test.
pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
    /// A server outlives `kill-server` by a moment, so no two terminals share a socket.
    socket: String,
}

impl<'a> Terminal<'a> {
    fn open(sandbox: &'a Sandbox, arguments: &[&str]) -> Self {
        let terminal = Self::start(sandbox, arguments);
        terminal.shows("chronicle>");
        terminal
    }

    pub fn start(sandbox: &'a Sandbox, arguments: &[&str]) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let socket = format!("tmux-{}", STARTED.fetch_add(1, Ordering::Relaxed));
        let (terminal, columns) = (Self { sandbox, socket }, COLUMNS.to_string());
        terminal.tmux(&["new-session", "-d", "-s", "keep", "cat"]);
        terminal.tmux(
            &[
                &["new-session", "-d", "-s", "repl", "-x", &columns, "-y", "80", CHRONICLE, "repl"],
                arguments,
            ]
            .concat(),
        );
        terminal
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.program("tmux");
        command.args(["-u", "-f", "/dev/null", "-S", &self.socket]).args(arguments);
        command
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        succeeds(self.command(arguments).output().unwrap())
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", "-t", "repl", key]);
    }

    fn write(&self, text: &str) {
        // tmux reads a final semicolon as the end of its own command.
        let text = text.strip_suffix(';').map_or(text.to_owned(), |text| format!("{text}\\;"));
        self.tmux(&["send-keys", "-t", "repl", "-l", &text]);
    }

    /// Types a line, and waits for `expected` and then the next prompt.
    pub fn enter(&self, text: &str, expected: &str) -> String {
        self.write(text);
        self.press("Enter");
        self.answers(expected)
    }

    fn answers(&self, expected: &str) -> String {
        self.wait(expected, |screen| {
            screen.contains(expected) && screen.trim_end().ends_with("chronicle>")
        })
    }

    pub fn shows(&self, expected: &str) -> String {
        self.wait(expected, |screen| screen.contains(expected))
    }

    /// Waits for a prompt for a secret, and then for the echo to stop, which comes a moment later.
    #[cfg(unix)]
    pub fn asks_in_secret(&self, prompt: &str) {
        self.shows(prompt);
        let device = self.tmux(&["display-message", "-t", "repl", "-p", "#{pane_tty}"]);
        eventually("the echo to stop", || {
            let device = std::fs::File::open(device.trim()).unwrap();
            let modes = self.sandbox.program("stty").arg("-a").stdin(device).output().unwrap();
            succeeds(modes).split_whitespace().any(|mode| mode == "-echo").then_some(())
        });
    }

    fn wait(&self, what: &str, ready: impl Fn(&str) -> bool) -> String {
        eventually(what, || {
            Some(self.tmux(&["capture-pane", "-t", "repl", "-p"])).filter(|screen| ready(screen))
        })
    }

    pub fn quit(self) {
        self.press("C-d");
        eventually("the REPL to end", || {
            (!self.tmux(&["list-sessions"]).contains("repl")).then_some(())
        });
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let screen = self.command(&["capture-pane", "-t", "repl", "-p"]).output();
            eprintln!(
                "{}",
                String::from_utf8_lossy(&screen.map(|output| output.stdout).unwrap_or_default())
            );
        }
        let _ = self.command(&["kill-server"]).output();
    }
}

#[test]
fn statements_span_lines_and_tables_fit() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox, &["--db", ":memory:"]);
    terminal.write("UNWIND ['导出方案', 'plain', '\\u001b[2J', reduce(s = '', n IN range(1, 60) | s + '长')] AS t");
    terminal.press("Enter");
    terminal.shows("...>");
    let screen = terminal.enter("RETURN t, 6 * 7 AS n;", "4 rows in ");
    assert_has(&screen, r"│ \u001b[2J");
    let width =
        |line: &str| line.chars().map(|character| if character > '\u{3000}' { 2 } else { 1 }).sum();
    let widths: Vec<usize> =
        screen.lines().filter(|line| line.starts_with(['┌', '│', '└'])).map(width).collect();
    assert!(
        widths.len() > 7 && widths.iter().all(|width| *width == widths[0] && *width <= COLUMNS),
        "{screen}"
    );

    let coloured = terminal.tmux(&["capture-pane", "-t", "repl", "-p", "-e"]);
    assert_has(&coloured, "[34mRETURN");
    assert_has(&coloured, "[32m'plain'");
}

#[test]
fn tab_completes_keywords_and_what_the_graph_holds() {
    let sandbox = Sandbox::new();
    let setup = "CREATE (:Invoice {amount: 1250})-[:BILLED_TO]->(); CREATE QUERY overdue_total() AS RETURN 77 * 100 AS n";
    sandbox.ok(&["query", "--db", "db", setup]);
    let terminal = Terminal::open(&sandbox, &["--db", "db"]);
    let complete = |typed: &str, completed: &str| {
        terminal.write(typed);
        terminal.press("Tab");
        terminal.shows(completed);
    };
    complete("matc", "> MATCH");
    complete(" (i:inv", "(i:Invoice");
    complete(")-[:b", "[:BILLED_TO");
    complete("]->() RETURN i.am", "i.amount");
    terminal.enter(";", "1250");
    complete("CALL overd", "CALL overdue_total");
    terminal.enter(";", "7700");
}

#[test]
fn commands_cancelling_and_history() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox, &["--db", "db", "--timeout", "0"]);
    terminal.enter(":help", ":schema");
    terminal.enter("CREATE (:Invoice {total: 1})-[:PAID_BY]->(:Customer);", "2 nodes created");
    terminal.enter(":schema", "(:Invoice)-[:PAID_BY]->(:Customer)");
    terminal.enter(":param half => 20 + 1", "$half = 21");
    terminal.enter("RETURN hlaf;", "^^^^");

    terminal.write(&format!("RETURN 'go' + 'ing'; {ENDLESS};"));
    terminal.press("Enter");
    terminal.shows("going");
    terminal.press("C-c");
    terminal.answers("cancelled");
    terminal.enter("RETURN $half * 2000;", "42000");
    terminal.quit();

    let terminal = Terminal::open(&sandbox, &["--db", "db"]);
    terminal.press("Up");
    terminal.shows("RETURN $half * 2000;");
}

#[test]
fn without_a_terminal_it_reads_lines() {
    let sandbox = Sandbox::new();
    let output = sandbox.pipe(
        &["repl", "--db", ":memory:"],
        ":param n => 6\nRETURN $n\n  * 7 AS answer;\n:quit\nRETURN 1 / 0;",
    );
    assert_has(&succeeds(output), "42");
}

#[test]
fn the_prompt_shows_a_transaction_and_tab_knows_a_variables_label() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "query",
        "--db",
        "db",
        "CREATE (:Invoice {amount: 1}), (:Customer {address: 'x'})",
    ]);
    let terminal = Terminal::open(&sandbox, &["--db", "db"]);
    let enter = |line: &str, expected: &str| {
        terminal.write(line);
        terminal.press("Enter");
        terminal.shows(expected);
    };
    enter(":begin", "chronicle (transaction)>");
    enter("CREATE ({n: 1 / 0});", "chronicle (failed; type :rollback)>");
    enter("CREATE (:Stray);", "rolled back after an error");
    terminal.enter(":rollback", "Rolled back.");
    terminal.write("MATCH (i:Invoice) RETURN i.a");
    terminal.press("Tab");
    terminal.shows("RETURN i.amount");
}

#[test]
fn transactions_files_and_parameters() {
    let sandbox = Sandbox::new();
    let repl = |input: &str| sandbox.pipe(&["repl", "--db", "db"], input);
    sandbox.write("setup.cypher", "// Two notes.\r\n:begin\r\nCREATE (:Note {n: $a}),\r\n(:Note {n: $b, on: [date()]});\r\n:commit\r\n");
    succeeds(repl(
        ":param {a: 1,\n b: 'x'}\n:source setup.cypher\n:begin\nCREATE (:Lost);\n:rollback",
    ));
    assert_has(&fails(repl(":begin\nCREATE (:Lost);")), "there was no :commit");
    let schema = succeeds(repl(":schema"));
    assert_has(&schema, "n: INTEGER | STRING, on: LIST<DATE>");
    assert!(!schema.contains("Lost"), "{schema}");
    let own_writes =
        ":format csv\n:begin\nCREATE (:Note);\nMATCH (n:Note) RETURN count(n) AS n;\n:rollback";
    assert_eq!(succeeds(repl(own_writes)), "n\n3\n");

    sandbox.write("bad.cypher", "RETURN 1;\n\nRETURN\n  nothing;\n");
    sandbox.write("loop.cypher", ":source loop.cypher\n");
    for (input, message) in [
        (":source bad.cypher", "bad.cypher, line 4"),
        (":source loop.cypher", "over 16 deep"),
        (":source none.cypher", "cannot read none.cypher"),
        (":commit", "no transaction is open"),
        (":begin\n:begin", "a transaction is open"),
        (":begin\nCALL () { CREATE () } IN TRANSACTIONS;", "cannot be inside a transaction"),
    ] {
        assert_has(&fails(repl(input)), message);
    }
}
