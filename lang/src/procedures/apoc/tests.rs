//! Checks laws of the APOC functions on random input. `functions/tests/apoc.txt` has the examples.

use fastrand::Rng;

use crate::{Database, Map, Value};

fn holds(db: &Database, law: &str, inputs: [(&str, Value); 2]) {
    let inputs: Map = inputs.into_iter().map(|(name, value)| (name.into(), value)).collect();
    let rows = db.query(&format!("RETURN {law}"), &inputs).unwrap().rows;
    assert_eq!(rows[0][0], true.into(), "{law} for {inputs:?}");
}

#[test]
fn a_time_is_read_as_it_was_written() {
    let (db, mut rng) = (Database::in_memory().unwrap(), Rng::with_seed(1));
    let patterns = [
        "yyyyMMddHHmmssSSSZ",
        "EEEE, d MMM yyyy h:mm:ss.SSS a XXX",
        "yyyy D 'o''clock' H m s SSS X",
    ];
    let law = "apoc.date.parse(apoc.date.format($time, 'ms', $pattern, 'America/St_Johns'), 'ms', \
               $pattern) = $time";
    for pattern in patterns.repeat(40) {
        holds(&db, law, [("time", rng.i64(0..1 << 42).into()), ("pattern", pattern.into())]);
    }
}

#[test]
fn lists_obey_the_laws_of_sets_and_survive_json() {
    let (db, mut rng) = (Database::in_memory().unwrap(), Rng::with_seed(2));
    let laws = [
        "apoc.coll.disjunction($a, $b) = \
         apoc.coll.subtract(apoc.coll.union($a, $b), apoc.coll.intersection($a, $b))",
        "apoc.coll.removeAll($a, $b) = [x IN $a WHERE NOT x IN $b]",
        "apoc.coll.sort($a) = COLLECT { UNWIND $a AS x RETURN x ORDER BY x }",
        "apoc.coll.flatten(apoc.coll.partition($a, 1 + size($b))) = $a",
        "apoc.convert.fromJsonMap(apoc.convert.toJson({a: $a, b: [$b]})) = {a: $a, b: [$b]}",
    ];
    let items =
        [1.into(), 2.into(), 2.5.into(), "é\"\n".into(), Value::from_iter([1]), true.into()];
    for law in laws.repeat(30) {
        let mut list = || (0..rng.usize(..7)).map(|_| rng.choice(&items).cloned()).collect();
        holds(&db, law, [("a", list()), ("b", list())]);
    }
}

#[test]
fn no_text_or_number_makes_a_function_panic() {
    let (db, mut rng) = (Database::in_memory().unwrap(), Rng::with_seed(3));
    let pieces: Vec<_> =
        "% $ \\ { } ' é 😀 1 0 99999999999 s d f . , - + M y S X a h (a) | Z".split(' ').collect();
    let calls = [
        "apoc.text.format($a, [$n, $b, 1.5])",
        "apoc.text.replace($a, 'é|(1)', $b)",
        "apoc.text.split($a, $b, $n)",
        "apoc.text.indexOf($a, $b, $n, 3)",
        "apoc.text.lpad($a, $n, $b)",
        "apoc.date.format($n, 'ms', $a)",
        "apoc.date.parse($a, 's', $b)",
        "apoc.date.parse(toString($n), 's', $b)",
    ];
    let mut answers = 0;
    for call in calls.repeat(150) {
        let mut text = || (0..rng.usize(..5)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        let [a, b]: [String; 2] = [text(), text()];
        let n = rng.choice([i64::MIN, -1, 0, 2, 1 << 50, i64::MAX]);
        let inputs = [("a", a.into()), ("b", b.into()), ("n", n.into())];
        let inputs = inputs.into_iter().map(|(name, value)| (name.into(), value)).collect();
        answers += usize::from(db.query(&format!("RETURN {call}"), &inputs).is_ok());
    }
    assert!(answers > 300, "only {answers} calls got past the checks of their arguments");
}
