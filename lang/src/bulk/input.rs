//! Says what a load reads, and how. These mirror the flags of neo4j-admin.

use std::path::PathBuf;

/// Files that share one header, which is in the first of them.
#[doc(hidden)]
pub struct Group {
    pub content: Content,
    pub files: Vec<PathBuf>,
}

#[doc(hidden)]
#[derive(Clone, PartialEq)]
pub enum Content {
    /// The header says what the rows are.
    Either,
    /// Nodes, which all get these labels.
    Nodes(Vec<String>),
    /// Relationships, which get this type if their row names none.
    Relationships(Option<String>),
}

#[doc(hidden)]
#[derive(Clone)]
pub struct Settings {
    /// If this is `None`, each header shows its own separator.
    pub delimiter: Option<char>,
    pub array_delimiter: char,
    pub quote: char,
    pub integer_ids: bool,
    /// Whether a relationship is left out, and not an error, if one of its ends is unknown.
    pub skip_bad_relationships: bool,
    pub skip_duplicate_nodes: bool,
    pub ignore_extra_columns: bool,
    /// If this is false, a cell that is written `""` is stored as an empty string.
    pub ignore_empty_strings: bool,
    pub trim_strings: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            delimiter: None,
            array_delimiter: ';',
            quote: '"',
            integer_ids: false,
            skip_bad_relationships: false,
            skip_duplicate_nodes: false,
            ignore_extra_columns: false,
            ignore_empty_strings: true,
            trim_strings: false,
        }
    }
}
