use std::fs;

use super::{NONE, answer, assert_has, database, refusal, text};
use crate::{Database, FileAccess, Options, Value};

/// Returns a database that may read only a folder with `a.csv` in it.
pub(super) fn with_file(content: impl AsRef<[u8]>) -> (Database, tempfile::TempDir) {
    let (mut db, folder) = (database(""), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("a.csv"), content).unwrap();
    db.set_file_access(FileAccess::Within(folder.path().into()));
    (db, folder)
}

const LISTS: &str = "LOAD CSV FROM 'a.csv' AS row RETURN row";
const MAPS: &str = "LOAD CSV WITH HEADERS FROM 'file:///a.csv' AS row RETURN linenumber(), row";

#[test]
fn cells_are_strings_and_empty_ones_are_null() {
    let content = "a,b,c\n1,,\"\"\n\n,,\n\"x\ny\",\"q\"\"\",\"C:\\\"\nshort\n\"5\\\" disk\",2,3\n";
    let expected = "2 {a: '1', b: null, c: ''}; 5 {a: 'x\\ny', b: 'q\"', c: 'C:\\\\'}; \
                    7 {a: 'short', b: null, c: null}; 8 {a: '5\" disk', b: '2', c: '3'}";
    let utf16 = format!("\u{feff}{content}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_ending = |ending| content.replace('\n', ending).replace(&format!("x{ending}"), "x\n");
    let texts =
        [content.into(), format!("\u{feff}{content}"), with_ending("\r\n"), with_ending("\r")];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(answer(&with_file(saved).0, MAPS), expected);
    }
}

#[test]
fn files_from_pandas_and_excel_load_without_a_warning() {
    for (content, expected) in [
        (",id\n0,a\n", "2 {id: 'a'}"),
        ("sep=,\r\nid,n\r\na,1\r\n", "3 {id: 'a', n: '1'}"),
        ("id\n\"\"\n\na\n", "2 {id: ''}; 4 {id: 'a'}"),
    ] {
        let (db, _folder) = with_file(content);
        assert_eq!(answer(&db, MAPS), expected);
        assert_eq!(db.query(MAPS, NONE).unwrap().warnings, []);
    }
    let query = "LOAD CSV WITH HEADERS FROM 'a.csv' AS r RETURN r.pr\u{e9}nom";
    assert_eq!(answer(&with_file("pre\u{301}nom\nAda\n").0, query), "'Ada'");
}

#[test]
fn any_table_is_read_back_as_it_was_written() {
    let mut random = fastrand::Rng::with_seed(11);
    let parts = ["a", "é", ",", "\"", "\n", "\r\n", " ", ";", "'", "long text of many words"];
    let (mut content, mut expected) = (String::new(), Vec::new());
    // The file is several times as long as the reader's buffer.
    for number in 0..6000 {
        let (mut cells, mut values) = (vec![number.to_string()], vec![number.to_string().into()]);
        for _ in 0..random.usize(..5) {
            let cell: String = (0..random.usize(..6)).map(|_| parts[random.usize(..10)]).collect();
            let is_quoted = cell.contains([',', '"', '\n']) || random.bool();
            values.push(if cell.is_empty() && !is_quoted {
                Value::Null
            } else {
                cell.as_str().into()
            });
            cells.push(if is_quoted { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell });
        }
        content += &(cells.join(",") + ["\n", "\r\n", "\n\n"][random.usize(..3)]);
        expected.push(vec![Value::from(values)]);
    }
    assert!(with_file(content).0.query(LISTS, NONE).unwrap().rows == expected);
}

#[test]
fn a_fault_names_its_line_and_a_doubt_is_a_warning() {
    for (content, message) in [
        (&b"a,b\n1,2\n\n\"open,3\n4,5\n"[..], "line 4: a quote opens"),
        (b"a\nRen\xe9e\n", "line 2: the text is not UTF-8"),
        (b"a,b,a\n", "two columns are named `a`"),
        (b"\x1f\x8b\x08", "unpack it"),
    ] {
        assert_has(&refusal(&with_file(content).0, MAPS), message);
    }
    for (content, message) in [
        ("a;b\n1;2\n", "FIELDTERMINATOR ';'"),
        ("a,b\n1,2\n1,2,3\n", "line 3: cells that the header does not name"),
        ("Title,\na,b\n", "line 2: cells that the header does not name"),
        ("a, b\n1, 2\n", "` b` includes spaces"),
    ] {
        assert_has(
            &with_file(content).0.query(MAPS, NONE).unwrap().warnings[0].to_string(),
            message,
        );
    }
    let (db, _folder) = with_file(format!("a\n\"{}", "open\n".repeat(400_000)));
    let error = db.query_with(MAPS, NONE, &super::small_memory()).unwrap_err();
    assert_has(error.message(), "line 2: the row is too long");
}

#[test]
fn only_permitted_local_files_are_read() {
    let (mut db, folder) = with_file("1");
    let (inner, outside) = (folder.path().join("in side"), folder.path().join("a.csv"));
    fs::create_dir(&inner).unwrap();
    fs::write(inner.join("b.csv"), "2").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, inner.join("link.csv")).unwrap();
    let load = |db: &Database, address: &str, read_only| {
        let (query, given) =
            ("LOAD CSV FROM $a AS row RETURN row[0]", [("a".into(), address.into())]);
        let rows =
            db.query_with(query, &given.into(), &Options { read_only, ..Options::default() });
        rows.map_or_else(|error| error.render(query), |rows| text(&rows))
    };
    let outside = outside.to_str().unwrap();
    assert_eq!(load(&db, "file:///in%20side/b.csv", true), "'2'");
    assert_has(&load(&db, "in side", false), "not a regular file");
    assert_has(&load(&db, "https://files.invalid/a.csv", false), "download the file first");

    db.set_file_access(FileAccess::Within(inner));
    for address in
        [outside, &format!("file://{outside}"), "../a.csv", "file:///%2e%2e/a.csv", "link.csv"]
    {
        assert_has(&load(&db, address, false), "no such file in the folder");
    }
    db.set_file_access(FileAccess::Denied);
    assert_has(&load(&db, outside, false), "may not read files");

    assert_eq!(load(&database(""), outside, false), "'1'");
    assert_has(&load(&database(""), outside, true), "may not read files");
}
