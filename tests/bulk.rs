//! Tests `chronicle import --db` on plain CSV files and on those of neo4j-admin.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has, fails, succeeds};

const PEOPLE: &str = "\
id:ID,name,born:date,height:double,tags:string[],active:boolean,:LABEL
1,\"Ada, \"\"the first\"\"\",1815-12-10,1.65,maths;notes,true,Person;Author
007,张伟,,,,false,Person
";
const KNOWS: &str = ":START_ID,:END_ID,since:long,:TYPE\n1,007,1840,KNOWS\n1,007,,KNOWS\n";

fn rows(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["query", "--db", "db", "--format", "json", query])["rows"].take()
}

fn load(people: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("people.csv", people);
    sandbox.write("knows.csv", KNOWS);
    assert_has(
        &sandbox.ok(&["import", "--db", "db", "knows.csv", "people.csv"]),
        "2 nodes and 2 relationships",
    );
    rows(
        &sandbox,
        "MATCH (a:Author:Person)-[k:KNOWS]->(b) RETURN properties(a), a.born.year, k.since, properties(b) ORDER BY k.since",
    )
}

#[test]
fn typed_columns_load_and_ids_stay_strings() {
    let ada = json!({"id": "1", "name": "Ada, \"the first\"", "born": "1815-12-10", "height": 1.65, "tags": ["maths", "notes"], "active": true});
    let wei = json!({"id": "007", "name": "张伟", "active": false});
    assert_eq!(load(PEOPLE), json!([[ada, 1815, 1840, wei], [ada, 1815, null, wei]]));
}

#[test]
fn a_file_as_people_save_it_gives_the_same_graph() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let spreadsheet = "sep=;\r\nPeople;;;;;;;\r\n\r\n id:id ;name;born:Date;height:Double;tags:string[];active:boolean;:label;\r\n\
        1 ;\"Ada, \"\"the first\"\"\";1815/12/10;1,65;\"maths;notes\";TRUE;\"Person; Author\";\r\n;;;;;;;\r\n007;张伟;;;;no;Person;";
    let clean = load(PEOPLE);
    for variant in [
        format!("\u{feff}{PEOPLE}").into_bytes(),
        PEOPLE.replace('\n', "\r").into_bytes(),
        utf16(&format!("\u{feff}{}", PEOPLE.replace(',', "\t").replace("Ada\t", "Ada,"))),
        utf16(PEOPLE),
        PEOPLE.replace(",,,,", ",,NA,,").replace("1815-12-10", "10 Dec 1815").into_bytes(),
        PEOPLE
            .replace(',', "; ")
            .replace("Ada;  ", "Ada, ")
            .replace(';', "|")
            .replace("s|n", "s;n")
            .replace("n|A", "n;A")
            .into_bytes(),
        spreadsheet.into(),
    ] {
        assert_eq!(load(&variant), clean, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn id_spaces_keep_equal_ids_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "code:ID(a){label:A},x:IGNORE\n1,no\n");
    sandbox.write("b.csv", ":ID(b),:LABEL\n1,B\n");
    sandbox.write("r.csv", ":START_ID(a),:END_ID(b),:TYPE\n1,1,R\n");
    sandbox.ok(&["import", "--db", "db", "a.csv", "b.csv", "r.csv"]);
    assert_eq!(
        rows(&sandbox, "MATCH (a:A)-[:R]->(b:B) RETURN properties(a), b.id"),
        json!([[{"code": "1"}, "1"]])
    );
}

#[test]
fn a_fault_is_named_by_line_and_nothing_is_loaded() {
    let sandbox = Sandbox::new();
    sandbox.write("people.csv", PEOPLE);
    let faults: [(&[u8], &str); 12] = [
        (b"id:ID,n:int\r\na,1\r\n\r\nb,many\r\n", "line 4: column `n:int`: `many`"),
        (b"id:ID,text\na,\"two\nlines\"\n007,again\n", "line 4: another node has the id `007`"),
        (b":START_ID,:END_ID,:TYPE\n1,007,T\n1,8,T\n", "line 3: column `:END_ID`: no node"),
        (b"id:ID,name\na,\"open\nb,swallowed\n", "line 2: a quote opens"),
        (b"id:ID,name\na,b,c\n", "line 2: cell 3"),
        (b"id:ID,name\na\n", "line 2: the row has 1"),
        (b"id:ID,name\na,Ren\xe9e\n", "line 2: the text is not UTF-8"),
        (b"id:ID,on:date\na,01/02/2026\n", "line 2: column `on:date`"),
        (b"id:ID;n:double\na;1,234\n", "one reading"),
        (b"id:ID,at:place\n", "line 1: column `at:place`: unknown type"),
        (b"id:ID,n:int,:LABEL\na,1,A\nTotal,1,\n", "line 3: this looks like a row of totals"),
        (b"", "no header"),
    ];
    for (content, message) in faults {
        sandbox.write("bad.csv", content);
        let error = sandbox.fails(&["import", "--db", "db", "people.csv", "bad.csv"]);
        assert_has(&error, "bad.csv");
        assert_has(&error, message);
        assert_eq!(rows(&sandbox, "MATCH (n) RETURN count(n)"), json!([[0]]));
    }
    assert_has(&sandbox.fails(&["import", "people.csv"]), "--db");
}

fn import(sandbox: &Sandbox, arguments: &str) -> std::process::Output {
    let arguments: Vec<_> =
        ["import", "--db", "db"].into_iter().chain(arguments.split(' ')).collect();
    sandbox.command(&arguments).output().unwrap()
}

#[test]
fn a_plain_file_gives_nodes_that_are_labelled_after_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "City.csv",
        "\r\nname;size:int;at:point\r\nOslo;7;{latitude: 59.9, longitude: 10.7}\r\nOslo;;\r\n",
    );
    sandbox.write("words.csv", "word\nyes; no\nmaybe\n");
    succeeds(import(&sandbox, "City.csv --nodes=Word=words.csv"));
    assert_eq!(
        rows(
            &sandbox,
            "MATCH (n) RETURN labels(n)[0], coalesce(n.name, n.word), n.size, n.at.latitude"
        ),
        json!([
            ["City", "Oslo", 7, 59.9],
            ["City", "Oslo", null, null],
            ["Word", "yes; no", null, null],
            ["Word", "maybe", null, null]
        ])
    );
}

#[test]
fn the_flags_of_neo4j_admin_are_understood() {
    let sandbox = Sandbox::new();
    sandbox.write("head.csv", "id:ID(p)|name|tags:string[]|:LABEL\n");
    sandbox.write("one.csv", "1|' A|da '|a,b|X,Y\n");
    sandbox.write("two.csv", "02|''||\n1|Again||\n");
    sandbox.write("knows.csv", ":START_ID(p)|:END_ID(p)|:TYPE\n1|2|\n2|1|LIKES|more\n1|9|\n");
    let files = "--nodes=Person:Thing=head.csv,one.csv,two.csv --relationships KNOWS=knows.csv \
                 --delimiter | --array-delimiter=U+002C --quote ' --id-type=INTEGER";
    assert_has(&fails(import(&sandbox, files)), "two.csv, line 2: another node has the id `1`");
    let leniency = "--skip-duplicate-nodes --skip-bad-relationships=true --ignore-extra-columns \
                    --trim-strings --ignore-empty-strings=false --multiline-fields=true";
    let report = succeeds(import(&sandbox, &format!("{files} {leniency}")));
    assert_has(&report, "Skipped 1 node with the id of an earlier one.\nSkipped 1 relationship");
    let (ada, other) =
        (json!({"id": 1, "name": "A|da", "tags": ["a", "b"]}), json!({"id": 2, "name": ""}));
    assert_eq!(
        rows(
            &sandbox,
            "MATCH (a:Person:Thing)-[r]->() RETURN properties(a), a:X:Y, type(r) ORDER BY a.id"
        ),
        json!([[ada, true, "KNOWS"], [other, false, "LIKES"]])
    );
}

#[test]
fn a_header_may_have_a_file_of_its_own_but_is_never_guessed() {
    let sandbox = Sandbox::new();
    sandbox.write("head.csv", "id:ID,name\n");
    sandbox.write("first.csv", "id:ID,name\na,Ada\n");
    sandbox.write("rest.csv", "b,Bo\nc,Cy\n");
    sandbox.write("numbers.csv", "1,2\n3,4\n");
    sandbox.write("pairs.csv", ":START_ID,:END_ID\nb,c\n");
    sandbox.write("titled.csv", "People\nname;age\nAda;36\n");
    for (arguments, message) in [
        ("first.csv rest.csv", "could be a header, or more data"),
        ("numbers.csv", "no header"),
        ("titled.csv", "title above a plain header"),
        ("pairs.csv", "--relationships=TYPE=FILE"),
        ("--relationships=T=rest.csv", ":START_ID and :END_ID"),
        (
            "--nodes=first.csv --id-type=integer",
            "line 2: column `id:ID`: `a` is not a 64-bit integer",
        ),
        ("--nodes=A=", "lacks the name of a file"),
        ("--nodes=A=first.csv,none.csv", "none.csv"),
        ("first.csv --delimiter=§", "ASCII"),
    ] {
        assert_has(&fails(import(&sandbox, arguments)), message);
    }
    assert_has(&sandbox.fails(&["import", "--nodes=first.csv"]), "--db");
    let report = succeeds(import(&sandbox, "head.csv rest.csv --relationships=T=pairs.csv"));
    assert_has(&report, "2 nodes and 1 relationship");
}

#[test]
fn an_accent_gives_one_name_however_it_is_written() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["query", "--db", "db", "CREATE (:`The\u{301}`)"]);
    sandbox.write("a.csv", ":ID,anne\u{301}e,:LABEL\n1,x,Caf\u{e9}\n2,x,Cafe\u{301};Th\u{e9}\n");
    succeeds(import(&sandbox, "--nodes=Cafe\u{301}=a.csv"));
    assert_eq!(rows(&sandbox, "CALL db.labels() YIELD label RETURN count(*)"), json!([[2]]));
    assert_eq!(rows(&sandbox, "MATCH (n:Caf\u{e9}) RETURN count(n.ann\u{e9}e)"), json!([[2]]));
}
