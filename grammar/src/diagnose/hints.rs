//! Gives hints for syntax from SQL, from older Cypher and from parts of Neo4j that Chronicle lacks.

use super::ErrorSite;

const OLD_INDEX: &str = "write `CREATE INDEX FOR (n:Label) ON (n.key)`";
const OLD_CONSTRAINT: &str = "write `CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS UNIQUE`";
const ARROW: &str = "a relationship is written `-->`, `<--`, `--` or `-[:TYPE]->`";
const QUOTES: &str = "strings take straight quotes: `'` or `\"`";
const ADMIN: &str = "there are no users, roles or named databases: a store is one graph";
const DYNAMIC: &str = "to take a label or type from a parameter, write `:$($name)`";

/// Each entry is a sequence of tokens and its hint. `^` marks the token that the parser refused,
/// and `?` matches any token.
const HINTS: &[(&str, &str)] = &[
    ("^SELECT", "Cypher reads with `MATCH (n:Label) RETURN n.key`"),
    ("INSERT ^INTO", "Cypher adds with `CREATE (:Label {key: value})`"),
    ("^UPDATE", "Cypher updates with `MATCH (n) SET n.key = value`"),
    ("^FROM", "there is no FROM: start with `MATCH (n:Label)`"),
    ("^GROUP BY", "there is no GROUP BY: the columns that are not aggregates are the groups"),
    ("^HAVING", "there is no HAVING: write `WITH key, count(*) AS n WHERE n > 1`"),
    ("^JOIN", "there is no JOIN: match a pattern, as in `(a)-[:TYPE]->(b)`"),
    ("^LIKE", "use CONTAINS, STARTS WITH, ENDS WITH or `=~`"),
    ("^ILIKE", "use `toLower(text) CONTAINS ...` or `=~ '(?i)...'`"),
    ("^BETWEEN", "write `low <= x <= high`"),
    ("^NOT IN", "write `NOT x IN list`"),
    ("^NOT CONTAINS", "write `NOT text CONTAINS ...`"),
    ("^NOT STARTS", "write `NOT text STARTS WITH ...`"),
    ("^NOT ENDS", "write `NOT text ENDS WITH ...`"),
    ("^NULLS", "nulls sort last; to put them first, sort by `x IS NULL DESC`"),
    ("IN ( ? ^,", "a list takes square brackets: `x IN [1, 2]`"),
    ("IS ^TRUE", "write `= true`"),
    ("IS ^FALSE", "write `= false`"),
    ("^STARTS", "write `STARTS WITH`"),
    ("^ENDS", "write `ENDS WITH`"),
    ("= ^=", "equality is a single `=`"),
    ("^& &", "write AND"),
    ("& ^&", "write AND"),
    ("^!", "write NOT"),
    ("^- -", "comments start with `//`"),
    ("- - ? ^?", "comments start with `//`"),
    (": ? ^- ?", "a label with a dash in it needs backticks"),
    (", ^}", "remove the comma"),
    (", ^]", "remove the comma"),
    (", ^)", "remove the comma"),
    ("^#", "comments start with `//`"),
    ("- ^>", ARROW),
    ("- ^(", ARROW),
    ("] ^>", ARROW),
    ("] ^(", ARROW),
    (") ^[", ARROW),
    (": ? ^..", "a length starts with `*`, as in `[:TYPE*1..3]`"),
    ("^‘", QUOTES),
    ("^’", QUOTES),
    ("^“", QUOTES),
    ("^”", QUOTES),
    ("^—", "this is a long dash; write `-`"),
    ("^–", "this is a long dash; write `-`"),
    ("^−", "this is a Unicode minus sign; write `-`"),
    ("; ^?", "this takes one statement at a time"),
    ("{ ? ^}", "a map holds `key: value` pairs, and a parameter is written `$name`"),
    ("^USING", "a hint stands between the patterns of a MATCH and its WHERE"),
    ("SHORTEST ^(", "say how many paths, as in `SHORTEST 1` or `ALL SHORTEST`"),
    ("> ( ^(", "write a node between a relationship and a quantified path pattern"),
    ("^START", "START is gone; write `MATCH (n) WHERE id(n) = ...`"),
    ("CREATE ^UNIQUE", "CREATE UNIQUE is gone; use MERGE"),
    ("INDEX ON ^:", OLD_INDEX),
    ("CONSTRAINT ON ^(", OLD_CONSTRAINT),
    ("CONSTRAINT ? ^ON", OLD_CONSTRAINT),
    ("^ASSERT", OLD_CONSTRAINT),
    ("^BTREE INDEX", "BTREE indexes are gone; write `RANGE INDEX`"),
    ("^DATABASE", ADMIN),
    ("^DATABASES", ADMIN),
    ("CREATE ^USER", ADMIN),
    ("SHOW ^USERS", ADMIN),
    ("^GRANT", ADMIN),
    ("SHOW ^LABELS", "write `CALL db.labels()`"),
    ("IS NOT ^TRUE", "write `coalesce(x, false) = false`"),
    ("SHOW ^?", "SHOW lists INDEXES, CONSTRAINTS, QUERIES, PROCEDURES or FUNCTIONS"),
    ("extract ( ? IN ? ^|", "extract() is gone; write `[x IN list | expression]`"),
    ("filter ( ? IN ? ^WHERE", "filter() is gone; write `[x IN list WHERE condition]`"),
    (
        "^WHERE",
        "WHERE follows MATCH, WITH or YIELD, once; to filter results, put `WITH ... WHERE` before RETURN",
    ),
    ("LIMIT ? ^ORDER", "the order is ORDER BY, SKIP, LIMIT"),
    ("LIMIT ? ^SKIP", "the order is ORDER BY, SKIP, LIMIT"),
    ("LIMIT ? ^OFFSET", "the order is ORDER BY, SKIP, LIMIT"),
];

/// Returns the hint of the first entry that matches the tokens around the error.
pub(crate) fn recognise(site: &ErrorSite) -> Option<&'static str> {
    if site.is(-1, ":") && site.word(0).starts_with('$') {
        return Some(DYNAMIC);
    }
    HINTS.iter().find(|(run, _)| fits(run, site)).map(|(_, hint)| *hint)
}

fn fits(run: &str, site: &ErrorSite) -> bool {
    let before = run.split(' ').take_while(|word| !word.starts_with('^')).count() as isize;
    run.split(' ').zip(-before..).all(|(word, offset)| match word.trim_start_matches('^') {
        "?" => !site.word(offset).is_empty(),
        word => site.is(offset, word),
    })
}
