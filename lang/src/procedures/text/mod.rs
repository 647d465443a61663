//! Defines the procedures and functions `text.*`, which search, compare and quote text. It also has
//! Neo4j's procedures for full-text search.
//!
//! This file holds the procedures, and `functions` holds the functions. `metered` puts the engine's
//! operations on text under the query's budget. `filter` reads the options that narrow a search.
//! Each other file is one algorithm.
//!
//! May use: `arguments`.

mod duplicates;
mod figures;
pub(super) mod filter;
mod fulltext;
mod functions;
pub(super) mod keywords;
mod lines;
mod literal;
mod metered;
pub mod quoting;
mod ranking;

use crate::{Result, Value};
use chronicle_engine::text::Hit;

use super::ProcedureRows;
use super::arguments::{Fields, count, invalid, list, string};
use crate::host::{Context, ProcedureDefinition};
use filter::filter;
use literal::{Literal, MatchOptions};
use ranking::Word;

pub(super) use functions::FUNCTIONS;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "db.index.fulltext.queryNodes(index :: STRING NOT NULL, query :: STRING, options :: MAP = {}) \
         :: (node :: NODE, score :: FLOAT)",
        "Searches a full-text index, best match first. Options: limit, skip.",
        fulltext::query_nodes,
    ),
    (
        "db.index.fulltext.queryRelationships(index :: STRING NOT NULL, query :: STRING, \
         options :: MAP = {}) :: (relationship :: RELATIONSHIP, score :: FLOAT)",
        "Searches a full-text index of relationships, best match first. Options: limit, skip.",
        fulltext::query_relationships,
    ),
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
        near_duplicates,
    ),
    (
        "text.lines(texts :: LIST<ANY>, stems :: LIST<ANY> = []) \
         :: (document, position, line, words, matches, echoes, figures, byline, menu)",
        "The distinct lines of several texts, with signs of how much each says",
        distinct_lines,
    ),
];

fn weigh(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let indexes = strings(context, &arguments[1])?;
    let (keywords, mut words) =
        (keywords::keywords(string(&arguments[0]), context.meter)?, Vec::new());
    for keyword in &keywords {
        let prefix = keyword.is_long();
        let word = Word { text: if prefix { &keyword.stem } else { &keyword.word }, prefix };
        let factor = arguments[2].as_float().filter(|_| keyword.weak).unwrap_or(1.0);
        words.push((keyword, word, word.rarity(context, &indexes)? * factor.max(0.0)));
    }
    let total = words.iter().map(|(.., weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
    let words = words.into_iter().map(|(keyword, word, weight)| {
        Value::map([
            ("word", word.text.into()),
            ("prefix", word.prefix.into()),
            ("weak", keyword.weak.into()),
            // A missing sense is an empty string, because a map that contains null is not equal to
            // any map, even itself.
            ("sense", keyword.sense.unwrap_or("").into()),
            ("share", (weight / total).into()),
        ])
    });
    context.meter.rows([vec![words.collect()]])
}

/// Reads one of the maps that `text.weigh` returns, as a word and its share.
fn weighed(value: &Value) -> Result<(Word<'_>, f64)> {
    let fields = Fields(value);
    let text = fields.string("word")?.ok_or_else(|| invalid("a word must be {word, share}"))?;
    let in_range = |share: &Value| share.as_float().filter(|share| (0.0..=1.0).contains(share));
    let share = fields.get("share", "a number from 0 to 1", in_range)?.unwrap_or(1.0);
    Ok((Word { text, prefix: fields.flag("prefix")? }, share))
}

fn rank(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options =
        Fields::only(&arguments[2], &["limit", "label", "equals", "contains", "between"])?;
    let words = context.meter.collect(list(&arguments[1]).iter().map(weighed))?;
    let (limit, keep) = (options.size("limit")?.unwrap_or(100), filter(context, options)?);
    scored(context, &ranking::rank(context, string(&arguments[0]), &words, limit, &keep)?)
}

fn scored(context: &Context, hits: &[Hit]) -> Result<ProcedureRows> {
    context.meter.rows(hits.iter().map(|hit| vec![hit.node.into(), f64::from(hit.score).into()]))
}

fn search(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let known = ["limit", "prefix", "stems", "partial", "label", "equals", "contains", "between"];
    let options = Fields::only(&arguments[2], &known)?;
    let keep = filter(context, options)?;
    let (index, text) =
        (string(&arguments[0]), Literal::new(string(&arguments[1]), context.meter)?);
    let limit = options.size("limit")?.unwrap_or(100);
    scored(context, &text.search(context, index, match_options(options)?, limit, &keep)?)
}

fn match_options(options: Fields) -> Result<MatchOptions> {
    let [prefix, stems, partial] = ["prefix", "stems", "partial"].map(|key| options.flag(key));
    Ok(MatchOptions { prefix: prefix?, stems: stems?, partial: partial? })
}

fn rarity(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options = Fields::only(&arguments[2], &["prefix", "stems"])?;
    let query =
        Literal::new(string(&arguments[1]), context.meter)?.query(match_options(options)?)?;
    let (matching, all) = metered::frequency(context, string(&arguments[0]), &query)?;
    let (matching, all) = (matching.max(1) as f64, all.max(1) as f64);
    Ok(vec![vec![((all / matching).ln_1p() / all.ln_1p()).into()]])
}

fn strings<'v>(context: &Context, value: &'v Value) -> Result<Vec<&'v str>> {
    context.meter.collect(list(value).iter().map(|item| Ok(string(item))))
}

fn near_duplicates(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let threshold = arguments[1].as_float().unwrap_or(1.0);
    let texts = strings(context, &arguments[0])?;
    let originals =
        duplicates::originals(&texts, threshold, context.meter)?.into_iter().enumerate();
    context.meter.rows(originals.map(|(position, first)| vec![count(position), count(first)]))
}

fn distinct_lines(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let row = |line: lines::Line| {
        let mut row = vec![count(line.document), count(line.position), line.text.into()];
        row.extend([line.words, line.matches, line.echoes, line.figures].map(count));
        row.extend([line.byline.map(count).into(), line.menu.into()]);
        row
    };
    let (texts, stems) = (strings(context, &arguments[0])?, strings(context, &arguments[1])?);
    context.meter.rows(lines::lines(&texts, &stems, context.meter)?.into_iter().map(row))
}
