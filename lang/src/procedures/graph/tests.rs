//! Compares the algorithms with brute force on small random multigraphs.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::{Database, Map, Value};

const NONE: f64 = f64::INFINITY;

/// A stored graph, options that select a part of it, and that part as a matrix.
struct Case {
    db: Database,
    options: String,
    is_undirected: bool,
    /// The weights of the edges that lead from each selected node to each.
    weights: Vec<Vec<Vec<f64>>>,
}

/// Returns the cases. Each graph also has nodes and edges that the options leave out.
fn cases() -> impl Iterator<Item = Case> {
    (0..36).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let (size, direction) =
            (rng.usize(1..9), ["OUTGOING", "INCOMING", "BOTH"][seed as usize % 3]);
        let is_weighted = seed % 2 == 0;
        let node = |i| format!("(n{i}:{} {{i: {i}}})", if i < size { "In" } else { "Out" });
        let mut parts: Vec<_> = (0..size + 2).map(node).collect();
        let mut weights = vec![vec![Vec::new(); size]; size];
        for _ in 0..rng.usize(..5 * size) {
            let ([a, b], weight) = ([(); 2].map(|()| rng.usize(..size + 2)), rng.u8(1..4));
            let kind = rng.choice(["A", "A", "B", "C"]).unwrap();
            parts.push(format!("(n{a})-[:{kind} {{w: {weight}}}]->(n{b})"));
            let ends = match direction {
                "OUTGOING" => BTreeSet::from([(a, b)]),
                "INCOMING" => BTreeSet::from([(b, a)]),
                _ => BTreeSet::from([(a, b), (b, a)]),
            };
            for (a, b) in ends.into_iter().filter(|_| kind != "C" && a.max(b) < size) {
                weights[a][b].push(if is_weighted { weight.into() } else { 1.0 });
            }
        }
        let db = Database::in_memory().unwrap();
        db.query(&format!("CREATE {}", parts.join(", ")), &Map::new()).unwrap();
        let nodes = ["labels: 'In'", "nodes: COLLECT { MATCH (n:In) RETURN n }"][rng.usize(..2)];
        let weight = if is_weighted { "'w'" } else { "null" };
        let options =
            format!("{nodes}, types: ['A', 'B', 'A'], direction: '{direction}', weight: {weight}");
        Case { db, options, is_undirected: direction == "BOTH", weights }
    })
}

impl Case {
    /// Runs a query in which `@` stands for the options, and returns its rows as numbers.
    fn rows(&self, query: &str) -> Vec<Vec<f64>> {
        let rows = self.db.query(&query.replace('@', &self.options), &Map::new()).unwrap().rows;
        rows.iter().map(|row| row.iter().filter_map(Value::as_float).collect()).collect()
    }

    fn per_node(&self, call: &str, column: &str) -> Vec<f64> {
        let query = format!("CALL {call} YIELD node, {column} RETURN {column} ORDER BY node.i");
        let values = self.rows(&query).concat();
        assert_eq!(values.len(), self.weights.len());
        values
    }

    fn nodes(&self) -> std::ops::Range<usize> {
        0..self.weights.len()
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes().flat_map(|a| self.nodes().map(move |b| (a, b)))
    }

    fn sum(&self, a: usize, b: usize) -> f64 {
        self.weights[a][b].iter().sum()
    }

    /// Returns the cheapest simple paths from one node to another and their cost, by listing all.
    fn cheapest(&self, from: usize, to: usize) -> (f64, Vec<Vec<usize>>) {
        let (mut open, mut found) = (vec![(0.0, vec![from])], Vec::new());
        while let Some((cost, path)) = open.pop() {
            let last = path[path.len() - 1];
            if last == to {
                found.push((cost, path));
                continue;
            }
            for next in self.nodes().filter(|next| !path.contains(next)) {
                let least = self.weights[last][next].iter().copied().reduce(f64::min);
                open.extend(least.map(|least| (cost + least, [&path[..], &[next]].concat())));
            }
        }
        let least = found.iter().map(|(cost, _)| *cost).fold(NONE, f64::min);
        (least, found.into_iter().filter(|it| it.0 == least).map(|it| it.1).collect())
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn ranks_solve_the_pagerank_equations() {
    for case in cases() {
        let ranks = case.per_node("graph.globalPagerank({@})", "rank");
        let even = 1.0 / ranks.len() as f64;
        for node in case.nodes() {
            let share = |from| match case.nodes().map(|to| case.sum(from, to)).sum() {
                0.0 => even,
                total => case.sum(from, node) / total,
            };
            let received: f64 = case.nodes().map(|from| ranks[from] * share(from)).sum();
            assert_close(ranks[node], 0.15 * even + 0.85 * received);
        }
    }
}

#[test]
fn nodes_share_a_component_if_they_reach_each_other() {
    for mut case in cases() {
        for call in ["graph.strongComponents({@})", "graph.components({@})"] {
            let groups = case.per_node(call, "component");
            for (a, b) in case.pairs().collect::<Vec<_>>() {
                let reach = case.cheapest(a, b).0 < NONE && case.cheapest(b, a).0 < NONE;
                assert_eq!(groups[a] == groups[b], reach);
            }
            for (a, b) in case.pairs().collect::<Vec<_>>() {
                let back = case.weights[b][a].first().copied();
                case.weights[a][b].extend(back);
            }
        }
    }
}

#[test]
fn paths_and_betweenness_agree_with_a_list_of_all_paths() {
    let costs = "a.i, node.i, cost, reduce(sum = 0, r IN relationships(path) | sum + r.w), \
                 length(path), nodes(path)[0].i, nodes(path)[-1].i ORDER BY a.i, node.i";
    for case in cases() {
        let all = case.rows(&format!(
            "MATCH (a) CALL graph.shortestPaths(a, {{@}}) YIELD node, cost, path RETURN {costs}"
        ));
        let each = case.rows(&format!(
            "MATCH (a), (node) CALL graph.shortestPath(a, node, {{@}}) YIELD cost, path \
             RETURN {costs}"
        ));
        assert_eq!(all, each);
        let (mut rows, mut scores) = (all.iter(), vec![0.0; case.weights.len()]);
        for (a, b) in case.pairs() {
            let (cost, paths) = case.cheapest(a, b);
            if cost < NONE {
                let (row, ends) = (rows.next().unwrap(), [a as f64, b as f64]);
                let walked = row[if case.options.ends_with("'w'") { 3 } else { 4 }];
                assert_eq!(
                    (&row[..2], &row[5..], row[2], walked),
                    (&ends[..], &ends[..], cost, cost)
                );
            }
            for node in paths.iter().flatten().filter(|node| ![a, b].contains(node)) {
                scores[*node] += if case.is_undirected { 0.5 } else { 1.0 } / paths.len() as f64;
            }
        }
        assert_eq!(rows.next(), None);
        let found = case.per_node("graph.betweenness({@})", "score");
        found.iter().zip(scores).for_each(|(found, score)| assert_close(*found, score));
    }
}

#[test]
fn no_move_of_one_node_to_a_neighbour_raises_modularity() {
    for case in cases().filter(|case| case.is_undirected) {
        let weight = |a, b| case.sum(a, b) * if a == b { 2.0 } else { 1.0 };
        let degree = |a| case.nodes().map(|b| weight(a, b)).sum::<f64>();
        let total: f64 = case.nodes().map(degree).sum();
        let modularity = |groups: &[f64]| -> f64 {
            let within = case.pairs().filter(|(a, b)| groups[*a] == groups[*b]);
            within.map(|(a, b)| weight(a, b) - degree(a) * degree(b) / total).sum()
        };
        let groups = case.per_node("graph.louvain({@})", "community");
        for (a, b) in case.pairs().filter(|(a, b)| case.sum(*a, *b) > 0.0) {
            let mut moved = groups.clone();
            moved[a] = groups[b];
            assert!(modularity(&moved) <= modularity(&groups) + 1e-9);
        }
    }
}

#[test]
fn the_best_matches_are_those_of_comparing_all_pairs() {
    for case in cases() {
        let is_weighted = case.options.ends_with("'w'");
        let weight = |a, b| if is_weighted { case.sum(a, b) } else { case.sum(a, b).min(1.0) };
        let sum = |a, b, of: fn(f64, f64) -> f64| -> f64 {
            case.nodes().map(|to| of(weight(a, to), weight(b, to))).sum()
        };
        let dot = |a, b| sum(a, b, |a, b| a * b);
        for metric in ["jaccard", "overlap", "cosine"] {
            let score = |a, b| match metric {
                "jaccard" => sum(a, b, f64::min) / sum(a, b, f64::max),
                "overlap" => sum(a, b, f64::min) / sum(a, a, f64::min).min(sum(b, b, f64::min)),
                _ => dot(a, b) / (dot(a, a) * dot(b, b)).sqrt(),
            };
            let rows = case.rows(&format!(
                "CALL graph.similarity({{@, metric: '{metric}', topK: 2}}) \
                 YIELD node, other, similarity RETURN node.i, other.i, similarity"
            ));
            let mut rows = rows.iter();
            for a in case.nodes() {
                let others = case.nodes().filter(|b| *b != a).map(|b| score(a, b));
                let mut best: Vec<_> = others.filter(|score| *score > 0.0).collect();
                best.sort_by(|a, b| b.total_cmp(a));
                for best in best.into_iter().take(2) {
                    let row = rows.next().unwrap();
                    assert_close(row[2], best);
                    assert_close(score(row[0] as usize, row[1] as usize), best);
                }
            }
            assert_eq!(rows.next(), None);
        }
    }
}
