//! `text.*`: searching, comparing and quoting text.

mod duplicates;
mod figures;
pub(super) mod fulltext;
pub(super) mod keywords;
mod lines;
mod literal;
pub mod quoting;
mod ranking;

use crate::{Result, Value};
use chronicle_engine::text::{Hit, fold};
use chronicle_engine::{Graph, NodeId};

use super::arguments::{Fields, count, invalid, list, size, string};
use super::{Definition, Function, Rows};
use literal::{Leeway, Literal};
use ranking::{Haystack, Word};

pub(super) const PROCEDURES: &[Definition] = &[
    (
        "text.search(index :: STRING, text :: STRING, options :: MAP = {}) :: (node, score)",
        "Nodes of a full-text index that hold every word, punctuation included. Options: limit, \
         prefix, stems, partial, label, and by property equals, contains and between",
        search,
    ),
    (
        "text.weigh(text :: STRING, indexes :: LIST<STRING>, weak :: FLOAT = 0.2) :: (words)",
        "The keywords of a request as {word, prefix, weak, sense, share}. The shares add up to 1, \
         and go by rarity in the full-text indexes, times `weak` for a word such as \"write\"",
        weigh,
    ),
    (
        "text.rank(index :: STRING, words :: LIST<MAP>, options :: MAP = {}) :: (node, score)",
        "Nodes of a full-text index that hold any of the words from text.weigh, best first. A score \
         of 1 is all of them, once each. Options: limit, label, equals, contains and between",
        rank,
    ),
    (
        "text.rarity(index :: STRING, text :: STRING, options :: MAP = {}) :: (rarity)",
        "From 1 if a single node of a full-text index matches, down towards 0. Options: prefix, stems",
        rarity,
    ),
    (
        "text.fold(texts :: LIST<ANY>, threshold :: FLOAT = 0.8) :: (position, original)",
        "For each text, the position of the first that shares this much of its words with it",
        fold_duplicates,
    ),
    (
        "text.lines(texts :: LIST<ANY>, stems :: LIST<ANY> = []) \
         :: (document, position, line, words, matches, echoes, figures, byline, menu)",
        "The distinct lines of several texts, with signs of how much each says",
        distinct_lines,
    ),
];

pub(super) const FUNCTIONS: &[Function] = &[
    // The words of a request that are worth searching for, as {stem, prefix, weak}.
    ("text.keywords(text :: STRING) :: LIST<MAP>", |arguments| {
        let entry = |keyword: keywords::Keyword| {
            let keywords::Keyword { stem, prefix, weak, .. } = keyword;
            Value::map([("stem", stem.into()), ("prefix", prefix.into()), ("weak", weak.into())])
        };
        Ok(keywords::keywords(string(&arguments[0])).into_iter().map(entry).collect())
    }),
    // Those of the words from text.weigh that the text holds in some form.
    ("text.cover(text :: STRING, words :: LIST<MAP>) :: LIST<MAP>", |arguments| {
        let (text, mut held) = (Haystack::new(string(&arguments[0])), Vec::new());
        for value in list(&arguments[1]) {
            held.extend(text.holds(weighed(value)?.0).then(|| value.clone()));
        }
        Ok(held.into_iter().collect())
    }),
    // The sum of the shares of some words from text.weigh.
    ("text.share(words :: LIST<MAP>) :: FLOAT", |arguments| {
        let shares = list(&arguments[0]).iter().map(|value| Ok(weighed(value)?.1));
        Ok(shares.sum::<Result<f64>>()?.abs().into())
    }),
    // Whether a word of the text starts with the stem, or holds a long one, in any case.
    ("text.mentions(text :: STRING, stem :: STRING) :: BOOLEAN", |arguments| {
        let [text, stem] = [0, 1].map(|i| fold(string(&arguments[i])));
        Ok(keywords::mentions(&text, &stem).into())
    }),
    // Whether the text holds every word of a query, as text.search means it.
    ("text.holds(text :: STRING, query :: STRING) :: BOOLEAN", |arguments| {
        Ok(Literal::new(string(&arguments[1])).is_in(string(&arguments[0])).into())
    }),
    // Each word of a query as {word, found}: the form in which the text holds it, or null.
    ("text.matches(text :: STRING, query :: STRING) :: LIST<MAP>", |arguments| {
        let entry = |(word, found): (&str, Option<&str>)| {
            Value::map([("word", word.into()), ("found", found.into())])
        };
        Ok(Literal::new(string(&arguments[1])).matches(string(&arguments[0])).map(entry).collect())
    }),
    // The numbers of a text, without those that only tell the time.
    ("text.figures(text :: STRING) :: LIST<STRING>", |arguments| {
        Ok(figures::figures(string(&arguments[0])).into_iter().map(Value::from).collect())
    }),
    // The part of the text that best shows the query's words, or null if it has none.
    (
        "text.snippet(text :: STRING, query :: STRING, bytes :: INTEGER = 200) :: STRING",
        |arguments| {
            let query = Literal::new(string(&arguments[1]));
            Ok(query.snippet(string(&arguments[0]), size(&arguments[2])).into())
        },
    ),
    // The text on one line, cut to a length, without control or invisible characters.
    ("text.plain(text :: STRING, bytes :: INTEGER = 200) :: STRING", |arguments| {
        Ok(quoting::plain(string(&arguments[0]), size(&arguments[1])).into())
    }),
    // text.plain as a Markdown code span that the text cannot end.
    ("text.code(text :: STRING, bytes :: INTEGER = 200) :: STRING", |arguments| {
        Ok(quoting::code(string(&arguments[0]), size(&arguments[1])).into())
    }),
    // text.plain as a Markdown block quote.
    ("text.quote(text :: STRING, bytes :: INTEGER = 200) :: STRING", |arguments| {
        Ok(quoting::quote(string(&arguments[0]), size(&arguments[1])).into())
    }),
    // Each line of the text as text.quote gives it, with its indentation. Null if all are blank.
    ("text.block(text :: STRING, bytes :: INTEGER = 1200) :: STRING", |arguments| {
        Ok(quoting::block(string(&arguments[0]), size(&arguments[1])).into())
    }),
    // Strings and integers with a separator between them; nulls are left out.
    ("text.join(parts :: LIST<ANY>, separator :: STRING = '') :: STRING", |arguments| {
        let parts =
            list(&arguments[0]).iter().filter(|part| !part.is_null()).map(|part| match part {
                Value::Str(text) => Ok(text.to_string()),
                Value::Int(number) => Ok(number.to_string()),
                other => Err(invalid(format!("text.join cannot join a {}", other.type_name()))),
            });
        Ok(parts.collect::<Result<Vec<_>>>()?.join(string(&arguments[1])).into())
    }),
];

/// What the options `label`, `equals`, `contains` and `between` ask of a node.
fn filter<'a>(
    graph: &'a dyn Graph,
    options: Fields<'a>,
) -> Result<impl Fn(NodeId) -> chronicle_engine::Result<bool> + 'a> {
    let label = options.string("label")?.map(|label| graph.catalog().find(label));
    let equals = options.entries("equals")?;
    let contains = options.entries("contains")?.into_iter();
    let contains: Vec<_> = contains.map(|(key, part)| (key, fold(string(part)))).collect();
    let mut between = Vec::new();
    for (key, bounds) in options.entries("between")? {
        match list(bounds) {
            [Value::Null, Value::Null] => {}
            [from, to] => between.push((key, from, to)),
            _ => {
                return Err(invalid(format!(
                    "`between.{key}` must be [from, to]; either may be null"
                )));
            }
        }
    }
    Ok(move |node: NodeId| {
        let get = |key| graph.get(node.into(), key);
        let mut kept = match label {
            Some(label) => label.map_or(Ok(false), |label| graph.has_label(node, label))?,
            None => true,
        };
        for (key, wanted) in &equals {
            kept = kept && get(key)? == **wanted;
        }
        for (key, part) in &contains {
            kept = kept && get(key)?.as_str().is_some_and(|text| fold(text).contains(part));
        }
        for (key, from, to) in &between {
            // Null sorts last, so it is no upper bound, and a missing property is out of range.
            let value = get(key)?;
            kept = kept && (from.is_null() || value >= **from) && value < **to;
        }
        Ok(kept)
    })
}

fn weigh(graph: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let indexes: Vec<&str> = list(&arguments[1]).iter().map(string).collect();
    let (keywords, mut words) = (keywords::keywords(string(&arguments[0])), Vec::new());
    for keyword in &keywords {
        let prefix = keyword.is_long();
        let word = Word { text: if prefix { &keyword.stem } else { &keyword.word }, prefix };
        let factor = arguments[2].as_float().filter(|_| keyword.weak).unwrap_or(1.0);
        words.push((keyword, word, word.rarity(graph, &indexes)? * factor.max(0.0)));
    }
    let total = words.iter().map(|(.., weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
    let words = words.into_iter().map(|(keyword, word, weight)| {
        Value::map([
            ("word", word.text.into()),
            ("prefix", word.prefix.into()),
            ("weak", keyword.weak.into()),
            // Not null, since a map that holds one equals no map.
            ("sense", keyword.sense.unwrap_or("").into()),
            ("share", (weight / total).into()),
        ])
    });
    Ok(vec![vec![words.collect()]])
}

/// A word as `text.weigh` gives it, and its share.
fn weighed(value: &Value) -> Result<(Word<'_>, f64)> {
    let fields = Fields(value);
    let text = fields.string("word")?.ok_or_else(|| invalid("a word must be {word, share}"))?;
    let in_range = |share: &Value| share.as_float().filter(|share| (0.0..=1.0).contains(share));
    let share = fields.get("share", "a number from 0 to 1", in_range)?.unwrap_or(1.0);
    Ok((Word { text, prefix: fields.flag("prefix")? }, share))
}

fn rank(graph: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let options =
        Fields::only(&arguments[2], &["limit", "label", "equals", "contains", "between"])?;
    let words = list(&arguments[1]).iter().map(weighed).collect::<Result<Vec<_>>>()?;
    let (limit, keep) = (options.size("limit")?.unwrap_or(100), filter(graph, options)?);
    Ok(scored(ranking::rank(graph, string(&arguments[0]), &words, limit, &keep)?))
}

fn scored(hits: Vec<Hit>) -> Rows {
    hits.into_iter().map(|hit| vec![hit.node.into(), f64::from(hit.score).into()]).collect()
}

fn search(graph: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let known = ["limit", "prefix", "stems", "partial", "label", "equals", "contains", "between"];
    let options = Fields::only(&arguments[2], &known)?;
    let keep = filter(graph, options)?;
    let (index, text) = (string(&arguments[0]), Literal::new(string(&arguments[1])));
    let limit = options.size("limit")?.unwrap_or(100);
    Ok(scored(text.search(graph, index, leeway(options)?, limit, &keep)?))
}

fn leeway(options: Fields) -> Result<Leeway> {
    let [prefix, stems, partial] = ["prefix", "stems", "partial"].map(|key| options.flag(key));
    Ok(Leeway { prefix: prefix?, stems: stems?, partial: partial? })
}

fn rarity(graph: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let options = Fields::only(&arguments[2], &["prefix", "stems"])?;
    let query = Literal::new(string(&arguments[1])).query(leeway(options)?);
    let (matching, all) = graph.frequency(string(&arguments[0]), &query)?;
    let (matching, all) = (matching.max(1) as f64, all.max(1) as f64);
    Ok(vec![vec![((all / matching).ln_1p() / all.ln_1p()).into()]])
}

fn strings(value: &Value) -> Vec<&str> {
    list(value).iter().map(string).collect()
}

fn fold_duplicates(_: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let threshold = arguments[1].as_float().unwrap_or(1.0);
    let originals = duplicates::originals(&strings(&arguments[0]), threshold).into_iter();
    Ok(originals.enumerate().map(|(position, first)| vec![count(position), count(first)]).collect())
}

fn distinct_lines(_: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let row = |line: lines::Line| {
        let mut row = vec![count(line.document), count(line.position), line.text.into()];
        row.extend([line.words, line.matches, line.echoes, line.figures].map(count));
        row.extend([line.byline.map(count).into(), line.menu.into()]);
        row
    };
    Ok(lines::lines(&strings(&arguments[0]), &strings(&arguments[1]))
        .into_iter()
        .map(row)
        .collect())
}
