//! Tests the messages and hints for text that does not parse.

use crate::parse;

/// `marked` has `«»` around the text that the error must point at.
#[track_caller]
fn check(marked: &str, message: &str, hint: &str) {
    let mut text = marked.replace(['«', '»'], "");
    let error = parse(&text).expect_err(marked);
    text.insert(error.span.end, '»');
    text.insert(error.span.start, '«');
    assert_eq!(text, marked, "{error:?}");
    assert!(error.message.contains(message), "{marked}: {error:?}");
    assert!(error.hint.as_deref().unwrap_or("").contains(hint), "{marked}: {error:?}");
    assert!(!error.limit);
}

#[test]
fn errors_say_what_was_expected() {
    check("«» // nothing", "the query is empty", "");
    check("MATCH (n) RETURN n,«» ", "end of the query, expected an expression", "");
    check("MATCH «n» RETURN n", "expected a pattern", "");
    check("MATCH (n {a «1»})", "expected `:`", "");
    check("MATCH (n) WHERE «RETURN» n", "expected an expression before `RETURN`", "");
    check("RETURN CASE WHEN a THEN 1«»", "expected END", "");
    check("RETURN «\u{1b}»", r"`\u{1b}`", "");
}

#[test]
fn errors_suggest_a_fix() {
    check("MATCH (n) «RETRUN» n", "unexpected", "did you mean `RETURN`?");
    check("RETURN «DISTINT» n", "unexpected", "did you mean `DISTINCT`?");
    check("MATCH\n (n «RETURN» n", "expected `)`", "`(` at line 2, column 2 is never closed");
    check("RETURN 1«)»", "unexpected", "closes nothing");
    check("RETURN 'it's«'»", "string is never closed", r"\'");
    check("RETURN 1 «/»* 2", "comment is never closed", "*/");
    check("«SELECT» * FROM t", "unexpected", "MATCH");
    check("RETURN a «NOT» IN b", "unexpected", "NOT x IN list");
    check("MATCH (a)-«>»(b)", "expected `-`", "-->");
    check("CREATE «BTREE» INDEX FOR (n:L) ON (n.a)", "unexpected", "RANGE INDEX");
    check("CREATE INDEX ON «:»L(a)", "unexpected", "FOR (n:Label)");
}

#[test]
fn bad_literals_are_refused() {
    check("RETURN «9223372036854775808»", "too large", "float");
    check("RETURN -«0x8000000000000001»", "too large", "");
    check("RETURN «1e999»", "too large", "");
    check("RETURN «0x1G»", "not a number", "");
    check("RETURN «010»", "octal or decimal", "0o");
    check(r"RETURN 'é«\u»D800'", "Unicode escape", "");
}

#[test]
fn impossible_shapes_are_refused() {
    check("RETURN 1 UNION RETURN 1 «UNION ALL» RETURN 1", "cannot be mixed", "");
    check("«CALL p() YIELD *» RETURN 1", "stands alone", "");
    check("FOREACH (x IN [] | «MATCH (n)»)", "clauses that write", "UNWIND");
    check("SET «n.a += 1»", "SET cannot", "n.key + value");
    check("CREATE (:«``»)", "cannot be empty", "");
    check("REMOVE «n»", "REMOVE takes", "DELETE");
    check("RETURN [«1» | 2]", "comprehension starts", "");
    check("RETURN («a {.b}»)-->()", "expected a node", "");
    check("RETURN 1 IS :: «STRNG»", "unknown type", "STRING");
    check("CREATE INDEX FOR (n:L) ON («m».a)", "unknown variable", "`n`");
    check("CREATE CONSTRAINT FOR (n:L) REQUIRE (n.a, «n.b») IS NOT NULL", "one property", "");
    check("CREATE CONSTRAINT FOR (n:L) REQUIRE n.a IS «REL» KEY", "is for nodes", "");
    check("CREATE LOOKUP INDEX FOR (n) ON EACH «type(n)»", "`labels(n)`", "");
    check("LOAD CSV FROM 'f' AS r FIELDTERMINATOR «'ab'»", "one character", "");
    check("CALL { CREATE () } IN TRANSACTIONS OF 1 ROW «OF 2 ROWS»", "twice", "");
    check("CALL { CREATE () } IN TRANSACTIONS «REPORT STATUS AS s»", "ON ERROR CONTINUE", "");
    check("MATCH (a) «(b)»", "beside another pattern", "comma");
    check("MATCH (a) «((b)--(c))»", "beside another pattern", "");
    check("MATCH ((a)«-->+»(b))+", "another quantifier", "");
    check("MATCH ((a) «(()--())+»)+", "another quantifier", "");
    check("MATCH «((a))+»", "needs a relationship", "");
    check("MATCH «(p = (a)--(b))+»", "cannot name its path", "");
    check("MATCH SHORTEST «0» (a)--+(b)", "at least one path", "");
    check("MATCH (n:«$label»)", "unexpected", "$($name)");
    check("SET «n:$any(x)»", "SET cannot", "");
    check("CYPHER «3.5» RETURN 1", "version", "");
    check("EXPLAIN CYPHER 5 «PROFILE» RETURN 1", "EXPLAIN or PROFILE", "");
    check("CREATE QUERY q($a, «$a») AS RETURN 1", "named twice", "");
}
