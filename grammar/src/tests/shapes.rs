//! Checks that equivalent texts give the same tree, and that a tree holds what was written.

use crate::ast::*;
use crate::{parse, parse_expression, parse_signature};

#[track_caller]
fn expr(text: &str) -> ExprKind {
    parse_expression(text).unwrap_or_else(|error| panic!("{text}: {error}")).kind
}

#[track_caller]
fn statement(text: &str) -> StatementKind {
    parse(text).unwrap_or_else(|error| panic!("{text}: {error}")).kind
}

#[track_caller]
fn clauses(text: &str) -> Vec<ClauseKind> {
    let StatementKind::Query(mut query) = statement(text) else { panic!("not a query: {text}") };
    query.parts.remove(0).clauses.into_iter().map(|clause| clause.kind).collect()
}

#[track_caller]
fn pattern(text: &str) -> Pattern {
    match clauses(&format!("MATCH {text}")).remove(0) {
        ClauseKind::Match { mut patterns, .. } => patterns.remove(0),
        other => panic!("{other:?}"),
    }
}

#[test]
fn operators_bind_by_precedence() {
    for (plain, bracketed) in [
        ("a OR b XOR c AND NOT d", "a OR (b XOR (c AND (NOT d)))"),
        ("NOT a = b", "NOT (a = b)"),
        ("a = b IS NULL", "a = (b IS NULL)"),
        ("a + b IN c < d", "((a + b) IN c) < d"),
        ("a IN b IN c", "(a IN b) IN c"),
        ("a - b * c ^ d", "a - (b * (c ^ d))"),
        ("-a ^ b", "(-a) ^ b"),
        ("-a.b[0]", "-((a.b)[0])"),
        ("a:L = b STARTS /* */ WITH c", "(a:L) = (b STARTS WITH c)"),
        ("a != b", "a <> b"),
        ("(1)--(2)", "1 - (-(2))"),
        ("(a + b)--(c)", "(a + b) - (-c)"),
        ("a:X|Y&!Z", "a:X|(Y&(!!!Z))"),
        ("trim(LEADING 'x' FROM s)", "LTRIM(s, 'x')"),
    ] {
        assert_eq!(expr(plain), expr(bracketed), "{plain}");
    }
    assert_ne!(expr("a < b < c"), expr("(a < b) < c"));
    assert_ne!(expr("a - b - c"), expr("a - (b - c)"));
}

#[test]
fn literals_have_their_values() {
    for (text, value) in [
        ("-9223372036854775808", ExprKind::Int(i64::MIN)),
        ("0x7fFF", ExprKind::Int(0x7fff)),
        ("-0o17", ExprKind::Int(-15)),
        ("1_000", ExprKind::Int(1000)),
        ("07", ExprKind::Int(7)),
        (".5E+1", ExprKind::Float(5.0)),
        ("1e-2", ExprKind::Float(0.01)),
        (r"'a\n\'\u00e9\uD83D\uDE00\d'", ExprKind::Str("a\n'é😀\\d".into())),
        ("$`a``b`", ExprKind::Parameter("a`b".into())),
        ("名前", ExprKind::Variable("名前".into())),
        ("nullable", ExprKind::Variable("nullable".into())),
    ] {
        assert_eq!(expr(text), value, "{text}");
    }
}

#[test]
fn a_pattern_reads_the_same_in_an_expression() {
    for text in [
        "(a)-->(b)",
        "()<-[:T|U*2..]-(:L)",
        "(a:X|Y {k: 1})--()",
        "(a {k: [1]})<-->({j: 2})",
        "({} WHERE true)-[r WHERE r.k]->{1,3}(b)",
        "(a:$any(f(')'))|B)-[:$($t)]->(IS C)",
        "(a IS A)--(b IS B)",
        "(a $p)--(count {k: 1})",
        "shortestPath((a)-[*]-(b))",
    ] {
        assert_eq!(expr(text), ExprKind::Pattern(pattern(text).into()), "{text}");
    }
    assert_eq!(expr("({k: 1}).k"), expr("{k: 1}.k"));
    assert_eq!(expr("(a {.k})"), expr("a {.k}"));
    assert_eq!(expr("EXISTS { (a)--(b) WHERE b.k }"), expr("exists { MATCH (a)--(b) WHERE b.k }"));
}

#[test]
fn lengths_have_their_bounds() {
    for (text, min, max) in [
        ("-[*]-", 1, None),
        ("-[*2]-", 2, Some(2)),
        ("-[*..3]-", 1, Some(3)),
        ("-[*0..]-", 0, None),
        ("--*", 0, None),
        ("--+", 1, None),
        ("--{2}", 2, Some(2)),
        ("--{,3}", 0, Some(3)),
        ("--{2,}", 2, None),
    ] {
        let pattern = pattern(&format!("(){text}()"));
        assert_eq!(pattern.relationships().next().unwrap().length, Some(Length { min, max }));
    }
}

#[test]
fn brackets_hold_lists_or_comprehensions() {
    assert!(matches!(expr("[x IN xs]"), ExprKind::ListComprehension { .. }));
    assert!(matches!(expr("[x IN xs, y]"), ExprKind::List(items) if items.len() == 2));
    assert!(matches!(expr("[1 IN xs]"), ExprKind::List(_)));
    assert!(matches!(expr("[p = (a)--() | p]"),
        ExprKind::PatternComprehension { pattern, .. } if pattern.variable.is_some()));
    for (plain, bracketed) in [
        ("[x IN xs WHERE x:A | x]", "[x IN xs WHERE (x:A) | x]"),
        ("[x IN xs WHERE x:A|x.k]", "[x IN xs WHERE (x:A) | x.k]"),
        ("[x IN xs WHERE x:A | B | x]", "[x IN xs WHERE (x:A|B) | x]"),
        ("[x IN xs WHERE x:A|B]", "[x IN xs WHERE (x:A|B)]"),
        ("[x IN xs WHERE x IS :: DATE | date(x)]", "[x IN xs WHERE (x :: DATE) | date(x)]"),
        ("[x IN xs WHERE x IS :: INT | FLOAT]", "[x IN xs WHERE (x IS TYPED NUMBER)]"),
    ] {
        assert_eq!(expr(plain), expr(bracketed), "{plain}");
    }
}

#[test]
fn keywords_are_names_where_names_stand() {
    assert_eq!(
        statement("MATCH (end:match)-[:then]->(case {limit: 1}) RETURN case.order AS by, end"),
        statement(
            "match (`end`:`match`)-[:`then`]->(`case` {`limit`: 1}) return `case`.`order` as `by`, `end`"
        )
    );
}

#[test]
fn columns_are_named_by_their_text() {
    let returned = clauses("RETURN count( * ) /* c */ , a . b // d\n, `x y`, 1 AS one").remove(0);
    let ClauseKind::Return(projection) = returned else { panic!("{returned:?}") };
    let names: Vec<_> = projection.items.iter().map(|item| item.name.text.as_str()).collect();
    assert_eq!(names, ["count( * )", "a . b", "x y", "one"]);
}

#[test]
fn shorthands_become_plain_clauses() {
    for (short, long) in [
        ("SHOW PROCEDURE EXECUTABLE BY CURRENT USER", "CALL db.procedures() YIELD *"),
        ("SHOW VECTOR INDEXES YIELD name", "CALL db.indexes('VECTOR') YIELD name"),
        ("SHOW QUERY a.b WHERE x", "CALL db.queries('a.b') YIELD source WHERE x"),
        (
            "SHOW FUNCTIONS YIELD b, a AS c ORDER BY c WHERE b",
            "CALL db.functions() YIELD b, a AS c WITH * ORDER BY c WHERE b RETURN b, c",
        ),
        ("MATCH (n) ORDER BY n OFFSET 1 RETURN n", "MATCH (n) WITH * ORDER BY n SKIP 1 RETURN n"),
        ("MATCH p = ALL SHORTEST PATHS (a)--+(b)", "MATCH p = SHORTEST 1 GROUP (a)-[*]-(b)"),
        ("MATCH ANY SHORTEST (a)--+(b)", "MATCH SHORTEST 1 PATH ((a)--+(b))"),
        ("MATCH ALL PATHS (a)--+(b)", "MATCH (a)--+(b)"),
        ("MATCH ((a)--(b))+ (()--())*", "MATCH () ((a)--(b)){1,} () (()--()){,} ()"),
        ("MATCH (n IS A&B)-[IS T]->(IS $(x)) SET n IS C", "MATCH (n:A:B)-[:T]->(:$all(x)) SET n:C"),
        ("MATCH (is)-[is IS T]-(is WHERE is IS A)", "MATCH (`is`)-[`is`:T]-(`is` WHERE `is`:A)"),
        ("CYPHER 5 runtime = slotted USING PERIODIC COMMIT 9 RETURN 1", "RETURN 1"),
        ("RETURN x :: INT! LIST AS y", "RETURN x :: LIST<INTEGER NOT NULL> AS y"),
        (
            "RETURN x :: TIME WITHOUT TIME ZONE | ANY NODE AS y",
            "RETURN x :: LOCAL TIME | NODE AS y",
        ),
        ("INSERT (:A&B) RETURN count(ALL x) AS n", "CREATE (:A:B) RETURN count(x) AS n"),
        ("RETURN f(all IN x, all) AS n", "RETURN f(`all` IN x, `all`) AS n"),
        ("NODETACH DELETE n;", "DELETE n"),
        ("SET n.k = 1", "SET n['k'] = 1"),
    ] {
        assert_eq!(statement(short), statement(long), "{short}");
    }
}

#[test]
fn indexes_keep_their_parts() {
    let text =
        "CREATE FULLTEXT INDEX words IF NOT EXISTS FOR (n:A|B) ON EACH [n.x, n.y] OPTIONS {}";
    let StatementKind::CreateIndex(index) = statement(text) else { panic!() };
    let texts = |names: &[Name]| names.iter().map(|name| name.text.clone()).collect::<String>();
    assert_eq!((texts(&index.labels), texts(&index.properties)), ("AB".into(), "xy".into()));
    assert_eq!((index.kind, index.name.unwrap().text), (IndexKind::FullText, "words".into()));
    assert!(index.if_not_exists && index.options.is_some() && !index.on_relationships);

    let text = "CREATE CONSTRAINT FOR ()-[r:T]-() REQUIRE r.x IS UNIQUE";
    let StatementKind::CreateIndex(index) = statement(text) else { panic!() };
    assert!(index.kind == IndexKind::Unique && index.on_relationships && index.name.is_none());
}

#[test]
fn stored_queries_keep_their_source() {
    let text =
        "// c\nCREATE QUERY a.b($n :: LIST<INT>= []) DESCRIPTION 'd' TOOL AS USE v(1) RETURN $n ;";
    let parsed = parse(text).unwrap();
    assert_eq!(&text[parsed.span.range()], &text[5..text.len() - 2]);
    let StatementKind::CreateQuery(query) = parsed.kind else { panic!() };
    assert_eq!(&text[query.body.span.range()], "USE v(1) RETURN $n");
    assert!(query.tool);
    assert_eq!(query.parameters[0].declared.to_string(), "LIST<INTEGER>");
    assert_eq!((query.name.text.as_str(), query.description.as_deref()), ("a.b", Some("d")));
}

#[test]
fn signatures_have_columns_or_a_type() {
    let procedure =
        parse_signature("ns.f(a :: STRING, n :: INTEGER = 3) :: (x, y :: FLOAT)").unwrap();
    assert_eq!(procedure.parameters[1].default.as_ref().unwrap().kind, ExprKind::Int(3));
    assert_eq!((procedure.columns.len(), procedure.returns), (2, Type::Any));
    assert_eq!(parse_signature("f() :: LOCAL TIME").unwrap().returns, Type::LocalTime);
}
