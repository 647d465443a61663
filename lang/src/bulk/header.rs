//! Parses the header of a neo4j-admin CSV file, with columns such as `id:ID(people)`, `born:date`,
//! `tags:string[]` and `:LABEL`.

use chronicle_engine::Crs;
use unicode_normalization::UnicodeNormalization;

use super::Content;
use super::cell::Scalar;

/// Says what a column holds. A `space` names an id space, within which each id must be unique.
#[derive(Debug, PartialEq)]
pub(super) enum Column {
    Id {
        key: String,
        space: String,
        label: Option<String>,
    },
    Labels,
    Start {
        space: String,
    },
    End {
        space: String,
    },
    Type,
    Property {
        key: String,
        scalar: Scalar,
        list: bool,
    },
    Ignored,
    /// The column has no title, as when a spreadsheet pads a table. Its cells must be empty.
    Unnamed,
}

/// Returns whether this row has an id column. That makes it the header, even if other cells are
/// invalid.
pub(super) fn is_header<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    cells.any(|cell| {
        matches!(column(cell), Ok(Column::Id { .. } | Column::Start { .. } | Column::End { .. }))
    })
}

/// Parses the header of a node file or a relationship file.
pub(super) fn parse<'a>(cells: impl Iterator<Item = &'a str>) -> Result<Vec<Column>, String> {
    let mut columns: Vec<Column> = cells.map(column).collect::<Result<_, _>>()?;
    // pandas and R write the numbers of the rows in a first column that has no title.
    if let Some(first @ Column::Unnamed) = columns.first_mut() {
        *first = Column::Ignored;
    }
    let mut keys = rustc_hash::FxHashSet::default();
    for column in &columns {
        if let Column::Id { key, .. } | Column::Property { key, .. } = column
            && !keys.insert(key.clone())
        {
            return Err(format!("two columns are named `{key}`"));
        }
    }
    // An `:ID` column without a name is stored as the property `id`, unless another column has that
    // name.
    for column in &mut columns {
        if let Column::Id { key, .. } = column
            && key.is_empty()
            && !keys.contains("id")
        {
            *key = "id".into();
        }
    }
    Ok(columns)
}

/// Returns whether these are the columns of nodes, or else of relationships. They must fit what the
/// files were said to hold.
pub(super) fn holds_nodes(columns: &[Column], content: &Content) -> Result<bool, String> {
    let count =
        |wanted: fn(&Column) -> bool| columns.iter().filter(|column| wanted(column)).count();
    let ids = count(|column| matches!(column, Column::Id { .. }));
    let labels = count(|column| matches!(column, Column::Labels));
    let starts = count(|column| matches!(column, Column::Start { .. }));
    let ends = count(|column| matches!(column, Column::End { .. }));
    let types = count(|column| matches!(column, Column::Type));
    let (is_nodes, has_type) = match content {
        Content::Either => (ids > 0 || starts + ends + types == 0, false),
        Content::Nodes(_) => (true, false),
        Content::Relationships(kind) => (false, kind.is_some()),
    };
    match (is_nodes, ids, labels, starts, ends, types) {
        (true, 0 | 1, _, 0, 0, 0) | (false, 0, 0, 1, 1, 1) => Ok(is_nodes),
        (false, 0, 0, 1, 1, 0) if has_type => Ok(false),
        (false, 0, 0, 1, 1, 0) => {
            Err("the relationships have no type; add a :TYPE column, or write \
                 `--relationships=TYPE=FILE`"
                .into())
        }
        (false, ..) => {
            Err("a relationship file has one each of :START_ID and :END_ID, at most one \
                            :TYPE, and no :ID or :LABEL"
                .into())
        }
        _ => {
            Err("a node file has at most one :ID column, and no :START_ID, :END_ID or :TYPE".into())
        }
    }
}

fn column(cell: &str) -> Result<Column, String> {
    let cell = &cell.trim().trim_matches('"').nfc().collect::<String>()[..];
    let (field, options) = bracketed(cell, '{', '}');
    let (typed, space) = bracketed(field, '(', ')');
    let Some((key, kind)) = typed.rsplit_once(':') else {
        let text = Column::Property { key: cell.into(), scalar: Scalar::String, list: false };
        return Ok(if cell.is_empty() { Column::Unnamed } else { text });
    };
    let (key, space, kind) =
        (key.trim().to_owned(), space.to_owned(), kind.trim().to_ascii_lowercase());

    let (mut label, mut crs) = (None, None);
    for option in options.split(',').filter(|option| !option.trim().is_empty()) {
        match option
            .split_once(':')
            .map(|(name, value)| (name.trim(), value.trim().trim_matches('\'')))
        {
            Some(("label", value)) if kind == "id" => label = Some(value.to_owned()),
            Some(("crs", value)) if kind.starts_with("point") => {
                let unknown = || format!("column `{cell}`: unknown coordinate system `{value}`");
                crs = Some(Crs::from_name(value).ok_or_else(unknown)?);
            }
            // This option is ignored, because one setting gives the type of all ids.
            Some(("id-type", _)) => {}
            _ => {
                return Err(format!(
                    "column `{cell}`: the option `{}` is not supported",
                    option.trim()
                ));
            }
        }
    }
    Ok(match kind.as_str() {
        "id" => Column::Id { key, space, label },
        "label" => Column::Labels,
        "start_id" => Column::Start { space },
        "end_id" => Column::End { space },
        "type" => Column::Type,
        "ignore" => Column::Ignored,
        _ => {
            let item = kind.strip_suffix("[]");
            let scalar = Scalar::named(item.unwrap_or(&kind)).ok_or_else(|| {
                format!(
                    "column `{cell}`: unknown type `{kind}`; use string, long, double, boolean, date, \
                     datetime, localdatetime, time, localtime, duration or point, with [] for a list; \
                     to keep the colon in the name, write `{cell}:string`"
                )
            })?;
            if key.is_empty() {
                return Err(format!("column `{cell}` needs a name before the colon"));
            }
            let scalar = if crs.is_some() { Scalar::Point(crs) } else { scalar };
            Column::Property { key, scalar, list: item.is_some() }
        }
    })
}

/// Splits `a(b)` into `a` and `b`.
fn bracketed(text: &str, open: char, close: char) -> (&str, &str) {
    let parts = text.strip_suffix(close).and_then(|text| text.rsplit_once(open));
    parts.map_or((text, ""), |(before, inside)| (before.trim_end(), inside.trim()))
}
