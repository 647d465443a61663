//! Compares nested queries with a simple model, and checks what views show.

use chronicle_engine::{Graph, NodeId, View};
use fastrand::Rng;

use crate::{Database, Map, Result, Value};

fn word(rng: &mut Rng) -> &'static str {
    ["ant", "bee", "cow", "dog", "elk"][rng.usize(..5)]
}

/// The words of the properties `a` and `b`.
type Texts = [Vec<&'static str>; 2];
type Model = Box<dyn Fn(&Texts) -> bool>;

/// Returns a random part of a query, and a function that says which texts it matches.
fn part(rng: &mut Rng, outer: Option<usize>, depth: usize) -> (String, Model) {
    let field = [None, None, Some(0), Some(1)][rng.usize(..4)];
    let (prefix, key) = (field.map_or("", |at| ["a:", "b:"][at]), field.or(outer));
    if depth > 0 && rng.usize(..2) == 0 {
        let parts: Vec<_> = (0..1 + rng.usize(..3))
            .map(|at| (["", "+", "-"][rng.usize(..2 + at.min(1))], part(rng, key, depth - 1)))
            .collect();
        let text: Vec<_> = parts.iter().map(|(sign, (text, _))| format!("{sign}{text}")).collect();
        let model = move |texts: &Texts| {
            let mut each = parts.iter().map(|(sign, (_, model))| (*sign, model(texts)));
            each.clone().any(|(sign, holds)| sign != "-" && holds)
                && each.all(|(sign, holds)| sign.is_empty() || holds == (sign == "+"))
        };
        return (format!("{prefix}({})", text.join(" ")), Box::new(model));
    }
    let (first, second, slop, form) = (word(rng), word(rng), rng.usize(..4), rng.usize(..6));
    let text = match form {
        0 => format!("\"{first} {second}\"~{slop}"),
        1 => format!("{}x~1", &first[..2]),
        2 => format!("{}?{}", &first[..1], &first[2..]),
        3 => format!("{}*", &first[..2]),
        _ => first.into(),
    };
    let holds = move |words: &Vec<&str>| {
        let places = |word| (0..words.len()).filter(move |at| words[*at] == word);
        places(first)
            .any(|i| form > 0 || places(second).any(|j| i != j && j.abs_diff(i + 1) <= slop))
    };
    let model = move |texts: &Texts| key.map_or(texts.iter().any(holds), |at| holds(&texts[at]));
    (format!("{prefix}{text}"), Box::new(model))
}

#[test]
fn nested_queries_find_what_a_model_finds() -> Result<()> {
    let (db, rng, none) = (Database::in_memory()?, &mut Rng::with_seed(7), Map::new());
    db.query("CREATE FULLTEXT INDEX nodes FOR (n:N) ON EACH [n.a, n.b]", &none)?;
    db.query("CREATE FULLTEXT INDEX edges FOR ()-[r:N]-() ON EACH [r.a, r.b]", &none)?;
    let all: Vec<Texts> = (0..60)
        .map(|_| [(); 2].map(|()| (0..rng.usize(..5)).map(|_| word(rng)).collect()))
        .collect();
    for (id, [a, b]) in all.iter().enumerate() {
        let properties = format!("{{id: {id}, a: '{}', b: '{}'}}", a.join(" "), b.join(" "));
        db.query(&format!("CREATE (n:N {properties})-[:N {properties}]->(n)"), &none)?;
    }
    for _ in 0..300 {
        let (text, model) = part(rng, None, 3);
        let expected: Value = (0..60).filter(|id| model(&all[*id as usize])).collect();
        let query = "RETURN COLLECT { CALL db.index.fulltext.queryNodes('nodes', $text) YIELD node \
            RETURN node.id AS id ORDER BY id }, COLLECT { CALL db.index.fulltext.queryRelationships(\
            'edges', $text) YIELD relationship RETURN relationship.id AS id ORDER BY id }";
        let found = db.query(query, &Map::from([("text".into(), text.as_str().into())]))?;
        assert_eq!(found.rows[0], [expected.clone(), expected], "{text}");
    }
    Ok(())
}

#[test]
fn no_text_is_an_error() -> Result<()> {
    let (db, rng) = (Database::in_memory()?, &mut Rng::with_seed(3));
    db.query("CREATE FULLTEXT INDEX nodes FOR (n:N) ON EACH [n.a, n.b]", &Map::new())?;
    db.query("CREATE (:N {a: 'é 中文 x', b: 'x 2'})", &Map::new())?;
    let pieces: Vec<_> =
        r#"(,),",\,~,^,*,?,:,+,-, , ,a:,AND,NOT,é,中,x,2,.,[,TO"#.split(',').collect();
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..9)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let parameters = Map::from([("text".into(), text.as_str().into())]);
        let found = db.query("CALL db.index.fulltext.queryNodes('nodes', $text)", &parameters);
        assert_eq!(found.err().map(|error| error.to_string()), None, "{text}");
    }
    Ok(())
}

#[test]
fn a_view_shows_only_its_own_relationships() -> Result<()> {
    let (mut db, none) = (Database::in_memory()?, Map::new());
    db.query("CREATE FULLTEXT INDEX said FOR ()-[r:A|B]-() ON EACH [r.text]", &none)?;
    let create = "CREATE (a)-[:A {text: 'x shown'}]->(b), (a)-[:B {text: 'x'}]->(b), \
                  (b)-[:A {text: 'x'}]->()";
    db.query(create, &none)?;
    db.register_view("part", |graph, _| {
        let mut view = View::default();
        (0..2).for_each(|id| view.show_node(NodeId(id), Vec::new()));
        graph.catalog().find("A").into_iter().for_each(|kind| view.show_edges(kind));
        Ok(Some(view))
    });
    let search = "CALL db.index.fulltext.queryRelationships('said', 'x', {limit: 2}) \
                  YIELD relationship RETURN collect(relationship.text)";
    assert_eq!(db.query(search, &none)?.rows[0][0], Value::from_iter(["x", "x"]));
    let in_view = db.query(&format!("USE part() {search}"), &none)?;
    assert_eq!(in_view.rows[0][0], Value::from_iter(["x shown"]));
    Ok(())
}
