//! Checks that long and deep texts parse or are refused, on a thread with the default 2 MiB stack.

use crate::ast::ExprKind;
use crate::{MAX_HEIGHT, MAX_LENGTH, MAX_NESTING, MAX_TOKENS, parse, parse_expression};

/// Each entry gives an opening text, a closing text, and how many brackets the opening leaves open.
const WRAPPERS: [(&str, &str, usize); 16] = [
    ("(n:$(", "))-->()", 2),
    ("x IS $any((", "))", 2),
    ("EXISTS { ANY (a) ((b)--(c WHERE ", "))+ }", 3),
    ("(", ")", 1),
    ("[", "]", 1),
    ("f(", ")", 1),
    ("({a:", "})", 2),
    ("(n {a:", "})-->()", 2),
    ("(a)-[{k:", "}]->()", 2),
    ("[x IN ", " WHERE x:A | x]", 1),
    ("a[", "..]", 1),
    ("a OR -(", ")", 1),
    ("CASE WHEN (", ") THEN 1 END", 1),
    ("COUNT { RETURN ", " }", 1),
    ("COUNT { ORDER BY 1 SKIP ", " }", 1),
    ("EXISTS { CALL { MATCH (n WHERE ", ") } }", 3),
];

fn nest(opening: &str, inside: &str, closing: &str, times: usize) -> String {
    format!("RETURN {}{inside}{}", opening.repeat(times), closing.repeat(times))
}

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

/// If the grammar backtracked, these texts would take practically forever, especially the invalid
/// ones.
#[test]
fn nesting_up_to_the_limit_parses() {
    on_small_stack(|| {
        for (opening, closing, brackets) in WRAPPERS {
            let times = MAX_NESTING / brackets;
            let tree = parse(&nest(opening, "1", closing, times)).expect(opening);
            assert!(tree.clone() == tree);
            assert!(!parse(&nest(opening, "?", closing, times)).unwrap_err().limit, "{opening}");
            assert!(parse(&nest(opening, "1", closing, times + 1)).unwrap_err().limit, "{opening}");
        }
    });
}

#[test]
fn chains_that_deepen_the_tree_are_capped() {
    on_small_stack(|| {
        let chains =
            [("NOT ", ""), ("- ", ""), ("", ".a"), ("", " IN a"), ("CASE WHEN ", " THEN 1 END")];
        for (opening, closing) in chains {
            let tree = parse(&nest(opening, "x", closing, MAX_HEIGHT - 2)).expect(opening);
            assert!(tree.clone() == tree);
            assert!(parse(&nest(opening, "x", closing, 5000)).unwrap_err().limit);
        }
        let each_short = format!("{})", ".a".repeat(100));
        assert!(parse(&nest("(", "x", &each_short, 100)).unwrap_err().limit);
        assert!(
            parse(&format!("RETURN x :: {}INT{}", "LIST<".repeat(5000), ">".repeat(5000)))
                .unwrap_err()
                .limit
        );
    });
}

#[test]
fn long_runs_stay_flat() {
    on_small_stack(|| {
        let run = |separator| vec!["1"; 10_000].join(separator);
        let kind = |text: String| parse_expression(&text).unwrap().kind;
        assert!(matches!(kind(run(" OR ")), ExprKind::Logic(_, all) if all.len() == 10_000));
        assert!(matches!(kind(run("-")), ExprKind::Arithmetic(_, rest) if rest.len() == 9_999));
        let list = format!("[{}]", vec![run(","); 10].join(","));
        assert!(matches!(kind(list), ExprKind::List(all) if all.len() == 100_000));
    });
}

#[test]
fn length_is_capped() {
    assert!(parse(&";".repeat(MAX_TOKENS + 1)).unwrap_err().limit);
    assert!(parse(&" ".repeat(MAX_LENGTH + 1)).unwrap_err().limit);
}
