use std::thread;
use std::time::Duration;

use super::{NONE, answer, assert_has, database, text};
use crate::{Cursor, Database, ErrorKind, Options, OwnedTransaction, Row, TransactionOptions};

const COUNT: &str = "MATCH (n) RETURN count(n)";

#[test]
fn the_owned_handles_can_go_to_any_thread() {
    fn check<T: Send + Sync + 'static>() {}
    check::<(OwnedTransaction, Cursor, Row)>();

    let db = database("");
    let tx = db.begin().unwrap();
    thread::spawn(move || tx.query("CREATE ()", NONE).and_then(|_| tx.commit()))
        .join()
        .unwrap()
        .unwrap();
    assert_eq!(answer(&db, COUNT), "1");
}

#[test]
fn only_committed_transactions_leave_a_trace() {
    let folder = tempfile::tempdir().unwrap();
    let (db, mut random) = (Database::open(folder.path()).unwrap(), fastrand::Rng::with_seed(3));
    let mut committed = 0;
    for _ in 0..30 {
        let (tx, created) = (db.begin().unwrap(), random.usize(..4));
        (0..created).for_each(|_| drop(tx.query("CREATE ()", NONE).unwrap()));
        assert!(tx.query("RETURN 1 / 0", NONE).is_err() && tx.query("CREATE (", NONE).is_err());
        assert_eq!(text(&tx.query(COUNT, NONE).unwrap()), (committed + created).to_string());
        assert_eq!(answer(&db, COUNT), committed.to_string());
        match random.u8(..3) {
            0 => committed += tx.commit().map(|()| created).unwrap(),
            1 => tx.rollback().unwrap(),
            _ => drop(tx),
        }
    }
    assert_eq!(answer(&Database::open(folder.path()).unwrap(), COUNT), committed.to_string());
}

#[test]
fn a_failed_write_ends_the_transaction_and_frees_other_writers() {
    let db = database("");
    let tx = db.begin().unwrap();
    let error = tx.query("UNWIND [1, 0] AS i CREATE ({n: 1 / i})", NONE).unwrap_err();
    assert_eq!((error.kind(), tx.is_open()), (ErrorKind::ArithmeticError, false));
    answer(&db, "CREATE ()");
    assert_has(tx.query(COUNT, NONE).unwrap_err().message(), "rolled back after an error");
    assert_has(tx.commit().unwrap_err().message(), "rolled back after an error");
    assert_eq!(answer(&db, COUNT), "1");
}

#[test]
fn an_idle_transaction_gives_way_and_says_so() {
    let idle_limit = Some(Duration::from_millis(200));
    let options = TransactionOptions { idle_limit, ..TransactionOptions::default() };
    for has_cursor in [false, true] {
        let db = database("");
        let tx = db.begin_with(&options).unwrap();
        // On a busy machine the limit may pass before these, which changes nothing below.
        let _ = tx.query("CREATE (:lost)", NONE);
        let cursor = has_cursor.then(|| tx.stream("RETURN 1", NONE).ok()).flatten();
        answer(&db, "CREATE (:kept)");
        if let Some(mut cursor) = cursor {
            assert_has(cursor.next().unwrap().unwrap_err().message(), "idle for over 200ms");
        }
        assert_has(tx.query(COUNT, NONE).unwrap_err().message(), "idle for over 200ms");
        assert_eq!(tx.commit().unwrap_err().kind(), ErrorKind::LimitExceeded);
        assert_eq!(answer(&db, "MATCH (n) RETURN labels(n)"), "['kept']");
    }
}

#[test]
fn the_wait_for_another_writer_can_be_limited() {
    let folder = tempfile::tempdir().unwrap();
    for db in [Database::open(folder.path()).unwrap(), database("")] {
        let (_first, limit) = (db.begin().unwrap(), Some(Duration::from_millis(1)));
        let second = db.begin_with(&TransactionOptions { wait_limit: limit, ..Default::default() });
        assert_eq!(second.unwrap_err().kind(), ErrorKind::LimitExceeded);
        let write =
            db.query_with("CREATE ()", NONE, &Options { timeout: limit, ..Default::default() });
        assert_eq!(write.unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn a_read_only_transaction_keeps_its_snapshot_and_holds_up_no_writer() {
    let db = database("CREATE ()");
    let tx = db.begin_with(&TransactionOptions { read_only: true, ..Default::default() }).unwrap();
    answer(&db, "CREATE ()");
    assert_eq!(tx.query("CREATE ()", NONE).unwrap_err().kind(), ErrorKind::ReadOnly);
    assert_eq!(text(&tx.query(COUNT, NONE).unwrap()), "1");
    tx.commit().unwrap();
}

#[test]
fn a_cursor_outlasts_later_statements_and_the_commit() {
    let db = database("");
    let tx = db.begin().unwrap();
    tx.query("UNWIND range(1, 50) AS i CREATE (:a {i: i})", NONE).unwrap();
    let all = "MATCH (a:a) RETURN a";
    drop(tx.stream(all, NONE).unwrap());
    for row in tx.stream(all, NONE).unwrap() {
        let row = row.unwrap();
        tx.query("CREATE (:a {i: -$i})", row.properties(&row[0]).unwrap()).unwrap();
    }
    let late = tx.stream(all, NONE).unwrap();
    tx.commit().unwrap();
    assert_eq!(late.map(Result::unwrap).count(), 100);
    assert_eq!(answer(&db, "MATCH (a:a) RETURN sum(a.i)"), "0");

    let tx = db.begin().unwrap();
    let mut orphan = tx.stream(all, NONE).unwrap();
    drop(tx);
    assert_has(orphan.next().unwrap().unwrap_err().message(), "rolled back");
}
