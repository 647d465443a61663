//! Tests the tokenizer and the script splitter.

use crate::{is_complete, keywords, split_statements, tokenize};

#[test]
fn words_get_their_kinds() {
    let text =
        "match (n:a|then {limit: x}) /* c */ RETURN size(n.end), $p, 1.5e-3, xs[1..2], 'open";
    let kinds: Vec<_> = tokenize(text)
        .map(|token| format!("{:?}={}", token.kind, &text[token.span.range()]))
        .filter(|token| !token.starts_with("Symbol"))
        .collect();
    assert_eq!(
        kinds.join(" "),
        "Keyword=match Name=n Label=a Label=then Property=limit Name=x Comment=/* c */ \
         Keyword=RETURN Function=size Name=n Property=end Parameter=$p Number=1.5e-3 Name=xs \
         Number=1 Number=2 String='open"
    );
    assert!(["ANY", "DROP", "MATCH"].iter().all(|word| keywords().iter().any(|k| k == word)));
    assert!(!keywords().iter().any(|k| k == "EOI" || k == "COMMENT"));
}

#[test]
fn scripts_split_at_bare_semicolons() {
    let script = "\u{feff}RETURN ';\\';' // ;\n; ; /* ; */ RETURN `;`;\n// end";
    assert_eq!(split_statements(script), [(3, r"RETURN ';\';'"), (34, "RETURN `;`")]);
    assert_eq!(split_statements("RETURN 1; /* a; b"), [(0, "RETURN 1"), (10, "/* a; b")]);
}

#[test]
fn open_quotes_and_brackets_are_incomplete() {
    for text in ["RETURN 'a", "RETURN `a", "RETURN [(1)", "RETURN 1 /*"] {
        assert!(!is_complete(text), "{text}");
    }
    for text in ["", "RETURN '(' // (", "RETURN 1)"] {
        assert!(is_complete(text), "{text}");
    }
}
