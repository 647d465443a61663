//! Names the types of values as Neo4j's schema procedures and APOC do.

use crate::Value;

/// Each row gives a type's name in Cypher, in `db.schema.*` and in APOC.
const NAMES: [[&str; 3]; 11] = [
    ["BOOLEAN", "Boolean", "BOOLEAN"],
    ["STRING", "String", "STRING"],
    ["INTEGER", "Long", "INTEGER"],
    ["FLOAT", "Double", "FLOAT"],
    ["DATE", "Date", "DATE"],
    ["LOCAL TIME", "LocalTime", "LOCAL_TIME"],
    ["TIME", "Time", "TIME"],
    ["LOCAL DATETIME", "LocalDateTime", "LOCAL_DATE_TIME"],
    ["DATETIME", "DateTime", "DATE_TIME"],
    ["DURATION", "Duration", "DURATION"],
    ["POINT", "Point", "POINT"],
];

/// The type of a value, or of the items of a list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeName {
    pub is_list: bool,
    /// The name in Cypher. It is `ANY` for a list that is empty or mixed.
    cypher: &'static str,
}

impl TypeName {
    pub fn of(value: &Value) -> Self {
        let mut names =
            value.as_list().unwrap_or(std::slice::from_ref(value)).iter().map(Value::type_name);
        let common = names.next().filter(|first| names.all(|name| name == *first));
        Self { is_list: value.as_list().is_some(), cypher: common.unwrap_or("ANY") }
    }

    fn row(self) -> Option<[&'static str; 3]> {
        NAMES.into_iter().find(|row| row[0] == self.cypher)
    }

    /// Returns a name such as `Long` or `StringArray`.
    pub(super) fn in_neo4j(self) -> String {
        let name = self.row().map_or("Any", |row| row[1]);
        format!("{name}{}", if self.is_list { "Array" } else { "" })
    }

    /// Returns a name such as `DATE_TIME`. For a list, it is that of the items.
    pub fn in_apoc(self) -> &'static str {
        self.row().map_or(self.cypher, |row| row[2])
    }
}
