//! This example embeds Chronicle's database in another program. Run it with
//! `cargo run -p chronicle-lang --example embed`.

use chronicle_lang::{Database, Map, Result, Value};

fn main() -> Result<()> {
    // Use `Database::open("some/folder")` for a database on disk, which other processes can share.
    let mut db = Database::in_memory()?;

    db.register_procedure(
        "text.words(text :: STRING NOT NULL) :: (word :: STRING)",
        "The words of a text.",
        |_graph, arguments| {
            let words = arguments[0].as_str().unwrap_or_default().split_whitespace();
            Ok(words.map(|word| vec![Value::from(word)]).collect())
        },
    )?;

    // The transaction stores both notes or neither.
    db.transaction(|tx| {
        ["graphs join things", "indexes find things"].into_iter().try_for_each(|text| {
            let add = "CREATE (n:note {text: $text})
                       WITH n CALL text.words(n.text) YIELD word
                       MERGE (w:word {text: word}) CREATE (n)-[:has]->(w)";
            tx.query(add, &Map::from([("text".into(), text.into())])).map(drop)
        })
    })?;

    let shared =
        "MATCH (w:word)<-[:has]-(n) WITH w, count(n) AS notes WHERE notes > 1 RETURN w, notes";
    let found = db.query(shared, &Map::new())?;
    for row in &found.rows {
        println!("{} is in {} notes", found.text(&row[0]), found.text(&row[1]));
    }
    assert_eq!(found.rows.len(), 1);

    // An owned transaction can be kept or sent to another thread. Dropping it rolls it back.
    let tx = db.begin()?;
    tx.query("MATCH (w:word) SET w.length = size(w.text)", &Map::new())?;
    tx.commit()?;

    // A cursor computes its rows as they are read, so a result may be larger than memory.
    for row in db.stream("MATCH (w:word) WHERE w.length > 5 RETURN w", &Map::new())? {
        let row = row?;
        println!("{}", row.text(&row[0]));
    }

    // Every database also has procedures for text, graphs and times.
    let near = "MATCH (start:word {text: 'graphs'}) CALL graph.pagerank([start]) YIELD node, rank
                WHERE node:note RETURN node.text ORDER BY rank DESC LIMIT 1";
    assert_eq!(db.query(near, &Map::new())?.rows, [[Value::from("graphs join things")]]);
    Ok(())
}

#[test]
fn the_example_runs() -> Result<()> {
    main()
}
