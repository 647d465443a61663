//! Checks that every built-in procedure and function stops at the query's deadline, at its
//! cancellation and at its memory limit, and that its work grows in proportion to its input.
//!
//! The bodies are called directly. In a query, the executor's own checks before and after a call
//! would hide a body that checks nothing.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::built_ins;
use crate::budget::{Budget, Meter};
use crate::host::{Context, Host};
use crate::{Database, ErrorKind, Map, Options, Result, Value};

/// Says which costs of a call grow with its arguments or with the graph.
#[derive(Clone, Copy, PartialEq)]
enum Cost {
    Constant,
    Time,
    TimeAndMemory,
}

/// Returns the cost of a built-in, and Cypher for large arguments to it.
fn case(name: &str) -> (Cost, &'static str) {
    let arguments = match name {
        "db.awaitIndexes" => return (Cost::Constant, "300"),
        "db.awaitIndex" => return (Cost::Constant, "'notes', 300"),
        "time.local" | "time.stamp" => return (Cost::Constant, "datetime()"),
        "time.span" => return (Cost::Constant, "datetime(), datetime()"),
        "time.length" => return (Cost::Constant, "1e300"),
        "text.share" => return (Cost::Time, "[word IN words | {word: word, share: 0.0}]"),
        "db.constraints" | "db.functions" | "db.labels" | "db.procedures" => "",
        "db.propertyKeys" | "db.relationshipTypes" | "graph.counts" => "",
        "db.indexes" | "db.queries" => "null",
        "db.index.vector.queryNodes" => "'places', 1000, [1, 2], {}",
        "db.index.vector.queryRelationships" => "'roads', 1000, [1, 2], {}",
        "db.index.vector.vectorsOf" => "'places', COLLECT { MATCH (n:note) RETURN n }",
        "db.index.fulltext.queryNodes" => "'notes', 'common', {}",
        "db.index.fulltext.queryRelationships" => "'signs', '(common AND comon~)', {}",
        "text.search" => "'notes', 'common', {limit: 1000}",
        "text.rank" => "'notes', [{word: 'common'}], {limit: 1000}",
        "text.rarity" => "'notes', text.join(words[..100], ' '), {}",
        "text.weigh" => "text, ['notes'], 0.2",
        "text.fold" => "words, 0.8",
        "text.lines" => "[text], ['word']",
        "graph.pagerank" => "[hub], {}",
        "graph.globalPagerank" | "graph.components" | "graph.strongComponents" => "{}",
        "graph.louvain" | "graph.betweenness" | "graph.similarity" => "{}",
        "graph.shortestPath" => "hub, last(COLLECT { MATCH (n:note) RETURN n }), {}",
        "graph.shortestPaths" => "hub, {}",
        "graph.communities" => "[i IN range(1, 1000) | [i, i % 50]], {}",
        "time.period" => "text, null",
        "budget.pack" => "[word IN words | {text: word, score: 1}], 100000",
        "text.keywords" | "text.figures" => "text",
        "text.cover" => "text, [{word: 'words'}]",
        "text.mentions" | "text.holds" | "text.matches" => "text, 'absent'",
        "text.snippet" => "text, 'absent', 200",
        "text.plain" | "text.code" | "text.quote" | "text.block" => "text, 1000000",
        "text.join" => "words, ' '",
        "db.databases" => return (Cost::Constant, "null"),
        "apoc.schema.properties.distinct" => "'note', 'place'",
        "dbms.components" => return (Cost::Constant, ""),
        "db.schema.visualization" | "db.schema.nodeTypeProperties" => "",
        "db.schema.relTypeProperties" | "apoc.meta.stats" => "",
        "apoc.meta.schema" | "apoc.meta.data" | "apoc.meta.graph" | "apoc.schema.nodes" => "{}",
        _ if name.starts_with("apoc.") => return apoc_case(&name["apoc.".len()..]),
        "time.format" => "datetime(), text",
        _ => panic!("`{name}` needs large arguments here, to show that it keeps to the budget"),
    };
    (Cost::TimeAndMemory, arguments)
}

fn apoc_case(name: &str) -> (Cost, &'static str) {
    let arguments = match name {
        "map.get" => return (Cost::Constant, "{a: 1}, 'a', null, true"),
        "date.convert" => return (Cost::Constant, "1, 's', 'ms'"),
        "date.toISO8601" => return (Cost::Constant, "1, 's'"),
        "date.fromISO8601" => return (Cost::Constant, "'2020-01-01T00:00Z'"),
        "coll.sum" | "coll.avg" | "coll.min" | "coll.max" | "meta.cypher.type" => {
            return (Cost::Time, "range(1, size(words))");
        }
        "coll.contains" | "coll.indexOf" | "coll.occurrences" => return (Cost::Time, "words, 'a'"),
        "text.indexOf" => return (Cost::Time, "text, 'absent', 0, -1"),
        "algo.dijkstra" => "hub, last(COLLECT { MATCH (n:note) RETURN n }), '', 'key1', 1.0",
        "path.subgraphNodes" => "hub, {}",
        "coll.toSet" | "coll.sort" | "coll.pairs" | "coll.pairsMin" | "coll.duplicates" => "words",
        "coll.frequencies" | "coll.frequenciesAsMap" | "map.fromValues" => "words",
        "coll.subtract" | "coll.removeAll" | "coll.zip" | "coll.containsAll" => "words, words",
        "coll.union" | "coll.unionAll" | "coll.intersection" | "coll.disjunction" => "words, words",
        "coll.sortMaps" | "map.groupBy" => "[word IN words | {key: word}], 'key'",
        "coll.flatten" => "[words, words], true",
        "coll.partition" => "words, 2",
        "map.fromLists" => "words, words",
        "map.fromPairs" => "apoc.coll.pairs(words)",
        "map.mergeList" => "[apoc.map.fromValues(words)]",
        "map.merge" => "apoc.map.fromValues(words), {}",
        "map.setKey" | "map.removeKey" => "apoc.map.fromValues(words), 'a', {}",
        "map.removeKeys" | "map.clean" => "apoc.map.fromValues(words), words, null",
        "map.submap" => "{}, words, [], false",
        "map.values" => "{}, words, true",
        "convert.toJson" => "words",
        "convert.fromJsonList" => "apoc.convert.toJson([text])",
        "convert.fromJsonMap" => "apoc.convert.toJson({text: text})",
        "text.join" => "words, ' '",
        "text.split" => "text, ' ', 0",
        "text.regexGroups" => "text, 'w(o)'",
        "text.replace" | "text.regreplace" => "text, 'w(o)', '$1'",
        "text.capitalize" | "text.capitalizeAll" | "text.decapitalize" | "text.clean" => "text",
        "text.lpad" | "text.rpad" => "text, 1, ' '",
        "text.format" => "text, []",
        "text.distance" | "text.levenshteinDistance" | "text.levenshteinSimilarity" => "text, 'a'",
        "text.fuzzyMatch" | "text.jaroWinklerDistance" | "text.compareCleaned" => "text, 'a'",
        "text.sorensenDiceSimilarity" => "text, 'a'",
        "date.format" => "0, 's', text.join([word IN words | 'd'], ' '), ''",
        "date.parse" => "text, 's', '\\'' + left(text, size(words)) + '\\'', ''",
        "date.convertFormat" => "'1', 'd', text.join([word IN words | 'd'], ' ')",
        "temporal.format" => "date(), text.join([word IN words | 'd'], ' ')",
        _ => {
            panic!("`apoc.{name}` needs large arguments here, to show that it keeps to the budget")
        }
    };
    (Cost::TimeAndMemory, arguments)
}

/// Returns the names of the built-ins that only read. The executor keeps the others to the budget.
fn readers() -> impl Iterator<Item = String> {
    let procedures = built_ins().procedures().filter(|procedure| !procedure.writes());
    let functions = built_ins().functions().map(|function| function.name().into());
    procedures.map(|procedure| procedure.name().into()).chain(functions)
}

/// Returns a graph and a host with a hundred of everything that a procedure can list.
fn large_database() -> Result<(Database, Host)> {
    let (db, none, mut host) = (Database::in_memory()?, Map::new(), Host::new(built_ins()));
    db.transaction(|tx| {
        tx.query("CREATE FULLTEXT INDEX notes FOR (n:note) ON EACH [n.text]", &none)?;
        tx.query("CREATE (:hub)", &none)?;
        for i in 0..100 {
            tx.query(
                &format!("CREATE CONSTRAINT FOR (n:label{i}) REQUIRE n.key{i} IS UNIQUE"),
                &none,
            )?;
            let notes = format!(
                "MATCH (hub:hub) UNWIND range(1, 5) AS n \
                 CREATE (hub)-[:type{i}]->(:note:label{i} {{text: 'common', key{i}: n}})"
            );
            tx.query(&notes, &none)?;
        }
        tx.query("CREATE VECTOR INDEX places FOR (n:note) ON n.place", &none)?;
        tx.query("CREATE VECTOR INDEX roads FOR ()-[r:road]-() ON r.place", &none)?;
        tx.query("CREATE FULLTEXT INDEX signs FOR ()-[r:road]-() ON EACH [r.text]", &none)?;
        let places = "MATCH (n:note) SET n.place = [1, id(n)] \
                      CREATE (n)-[:road {place: n.place, text: n.text}]->(n)";
        tx.query(places, &none).map(drop)
    })?;
    for i in 0..100 {
        let (name, body) = (format!("own{i}"), |_: &Context, _: &[Value]| Ok(Vec::new()));
        let procedure = crate::host::Procedure::new(&format!("{name}()"), "", Box::new(body))?;
        host.procedures.insert(name.clone(), Arc::new(procedure));
        host.queries.insert(name.clone(), format!("CREATE QUERY {name}() AS RETURN 1").into());
    }
    Ok((db, host))
}

#[test]
fn every_built_in_keeps_to_the_budget() -> Result<()> {
    const LITTLE: usize = 4 << 10;
    let (db, host) = large_database()?;
    let snapshot = &db.store().snapshot()?;
    let words: Vec<String> = (0..2000).map(|i| format!("word{i}")).collect();
    let text = (words.join(" ") + "\n").repeat(16);
    let inputs =
        Map::from([("words".into(), words.into_iter().collect()), ("text".into(), text.into())]);

    for name in readers() {
        let (cost, arguments) = case(&name);
        let query = format!(
            "MATCH (hub:hub) WITH hub, $words AS words, $text AS text RETURN [{arguments}]"
        );
        let arguments = db.query(&query, &inputs)?.rows.remove(0).remove(0);
        let arguments = arguments.as_list().unwrap();
        let failure = |time, memory, cancelled| {
            let budget = Budget::new(time, memory, Some(Arc::new(AtomicBool::new(cancelled))));
            let outcome = {
                let meter = &Meter::new(&budget);
                let context =
                    Context { graph: snapshot, snapshot, subgraph: None, host: &host, meter };
                match host.procedure(&name) {
                    Some(procedure) => procedure.call(&context, arguments).map(drop),
                    None => (host.function(&name).unwrap().body)(meter, arguments).map(drop),
                }
            };
            assert_eq!(budget.available(), memory, "{name} kept memory after its call");
            outcome.err().map_or(String::new(), |error| error.to_string())
        };
        let expect = |failure: String, is_expected: bool, words: &str| {
            let is_right = if is_expected { failure.contains(words) } else { failure.is_empty() };
            assert!(is_right, "{name}, tried for `{words}`, gave: {failure:?}");
        };
        expect(failure(None, 1 << 30, false), false, "success");
        expect(failure(None, 1 << 30, true), cost != Cost::Constant, "cancelled");
        expect(failure(Some(Duration::ZERO), 1 << 30, false), cost != Cost::Constant, "time limit");
        expect(failure(None, LITTLE, false), cost == Cost::TimeAndMemory, "memory limit");
    }
    Ok(())
}

/// Returns arguments that once made a built-in quadratic, or that would if it were written naively.
fn hard_cases(name: &str) -> &'static [&'static str] {
    match name {
        "text.fold" => &[
            "[word IN words | 'a ' + word], 0.8",
            "[word IN words | 'a ' + word], 0.5",
            "[word IN words | 'a b c d ' + word + ' x' + word], 0.6",
        ],
        "budget.pack" => &["[{text: text, key: 'k0'}] + [i IN range(1, size(words)) | \
            {text: 'a', score: i, key: 'k' + toString(i), parent: 'k' + toString(i - 1)}], size(words) * 3"],
        "graph.communities" => &[
            "[i IN range(1, size(words)) | [i, i + 1, i]], {join: 0.2}",
            "[word IN words | ['hub', word]], {}",
        ],
        "graph.pagerank" => &["[word IN words | hub], {}"],
        "text.snippet" => &["text.join([word IN words | 'lift']), 'lifts', 200"],
        "text.matches" => &["text.join([word IN words | 'lift']), 'lifts'"],
        "text.lines" => &["[word IN words | 'common ' + word], ['common']"],
        _ => &[],
    }
}

#[test]
fn no_built_in_does_much_more_than_four_times_the_work_for_four_times_the_input() -> Result<()> {
    let (db, host) = large_database()?;
    let snapshot = &db.store().snapshot()?;
    for name in readers() {
        for arguments in hard_cases(&name).iter().chain([&case(&name).1]) {
            let work = |size: usize| -> Result<usize> {
                let query = format!(
                    "MATCH (hub:hub) WITH hub, [i IN range(1, {size}) | 'word' + toString(i)] AS words \
                     WITH *, text.join(words, ' ') AS text RETURN [{arguments}]"
                );
                let arguments = db.query(&query, &Map::new())?.rows.remove(0).remove(0);
                let (arguments, budget) =
                    (arguments.as_list().unwrap(), Budget::new(None, 1 << 30, None));
                let meter = &Meter::new(&budget);
                let context =
                    Context { graph: snapshot, snapshot, subgraph: None, host: &host, meter };
                (context.call_unchecked(&name, arguments)).unwrap_or_else(|| {
                    (host.function(&name).unwrap().body)(meter, arguments).map(drop)
                })?;
                Ok(budget.total_work())
            };
            let (small, large) = (work(1000)?, work(4000)?);
            assert!(large <= 6 * small + 100, "{name}({arguments}): {small}, then {large}");
        }
    }
    Ok(())
}

#[test]
fn a_querys_memory_limit_covers_its_calls_while_they_last() -> Result<()> {
    let (mut db, _) = large_database()?;
    db.register_procedure("many() :: (n)", "", |_, _| Ok(vec![vec![1.into()]; 100_000]))?;
    let run = |text: &str, memory: usize| {
        let options =
            Options { memory: Some(memory), timeout: Some(Duration::MAX), ..Options::default() };
        db.query_with(text, &Map::new(), &options).map(drop).map_err(|error| error.kind())
    };
    let rank = "MATCH (hub:hub) UNWIND range(1, 30) AS i CALL graph.pagerank([hub]) YIELD rank RETURN max(rank)";
    assert_eq!(run(rank, 32 << 10), Err(ErrorKind::LimitExceeded));
    assert_eq!(run(rank, 1 << 20), Ok(()), "thirty calls need no more than one");
    let join = "RETURN size(text.join(range(1, 9999), text.join(range(1, 9999))))";
    assert_eq!(run(join, 2 << 20), Err(ErrorKind::LimitExceeded));
    assert_eq!(run("CALL many() YIELD n RETURN count(n)", 2 << 20), Err(ErrorKind::LimitExceeded));
    Ok(())
}

#[test]
fn the_index_is_never_given_a_query_that_it_could_not_finish_soon() -> Result<()> {
    let (db, _) = large_database()?;
    for procedure in ["text.search", "text.rarity", "db.index.fulltext.queryNodes"] {
        let call = format!("CALL {procedure}('notes', text.join(range(1, 20000), '-'))");
        assert_eq!(db.query(&call, &Map::new()).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
    Ok(())
}

#[test]
fn a_search_that_is_stopped_gives_the_error_and_not_its_hits() -> Result<()> {
    let (db, _) = large_database()?;
    let options = Options { memory: Some(256 << 10), ..Options::default() };
    let long = Map::from([("text".into(), "common ".repeat(50_000).into())]);
    db.query("CREATE (:note {text: $text})", &long)?;
    let search = "CALL text.search('notes', 'common', {limit: 1, contains: {text: 'absent'}})";
    let error = db.query_with(search, &Map::new(), &options).unwrap_err();
    assert!(error.message().contains("memory limit"), "{error}");
    assert!(db.query(search, &Map::new())?.rows.is_empty());
    Ok(())
}

#[test]
fn algorithms_and_schemas_of_a_view_are_those_of_a_graph_that_holds_no_more() -> Result<()> {
    let shown =
        "CREATE (a:a {n: 1})-[:r {w: 2}]->(b:a)-[:r]->(c:b {n: 'x'})-[:r]->(a), (b)-[:r]->(a)";
    let hidden = "MATCH (n) CREATE (n)-[:r {w: 'x'}]->(:a:c {n: 2.5})-[:r]->(n), (n)-[:s]->(n)";
    let (small, mut large) = (Database::in_memory()?, Database::in_memory()?);
    for (db, statement) in [(&small, shown), (&large, shown), (&large, hidden)] {
        db.query(statement, &Map::new())?;
    }
    large.register_view("shown", |graph, _| {
        let mut view = chronicle_engine::View::default();
        (0..3).for_each(|id| view.show_node(crate::NodeId(id), Vec::new()));
        view.show_edges(chronicle_engine::Graph::catalog(graph).find("r").unwrap());
        Ok(Some(view))
    });
    let in_view = Options { view: Some(("shown".into(), Vec::new())), ..Options::default() };
    let whole = "graph.globalPagerank graph.components graph.strongComponents graph.louvain \
        graph.betweenness graph.similarity db.schema.visualization db.schema.nodeTypeProperties \
        db.schema.relTypeProperties apoc.meta.schema apoc.meta.data apoc.meta.stats \
        apoc.meta.graph";
    let from_a_node = ["graph.shortestPaths", "apoc.path.subgraphNodes"]
        .map(|name| format!("MATCH (n:b) CALL {name}(n) YIELD node RETURN node"));
    for query in whole.split(' ').map(|name| format!("CALL {name}()")).chain(from_a_node) {
        let expected = small.query(&query, &Map::new())?.rows;
        assert!(!expected.is_empty(), "{query}");
        assert_eq!(large.query_with(&query, &Map::new(), &in_view)?.rows, expected, "{query}");
    }
    Ok(())
}
