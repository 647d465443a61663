//! Defines the functions `text.*`.

use super::literal::Literal;
use super::metered::normalize;
use super::ranking::Haystack;
use super::{figures, keywords, quoting, weighed};
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{invalid, list, size, string};
use crate::{Result, Value};

pub const FUNCTIONS: &[FunctionDefinition] = &[
    // Returns the words of a request that are worth searching for, as `{stem, prefix, weak}`.
    ("text.keywords(text :: STRING) :: LIST<MAP>", |meter, arguments| {
        let entry = |keyword: keywords::Keyword| {
            let keywords::Keyword { stem, prefix, weak, .. } = keyword;
            Value::map([("stem", stem.into()), ("prefix", prefix.into()), ("weak", weak.into())])
        };
        meter.list(keywords::keywords(string(&arguments[0]), meter)?.into_iter().map(entry).map(Ok))
    }),
    // Takes words from `text.weigh`, and returns those that the text contains in some form.
    ("text.cover(text :: STRING, words :: LIST<MAP>) :: LIST<MAP>", |meter, arguments| {
        let (text, mut held) = (Haystack::new(string(&arguments[0]), meter)?, Vec::new());
        for value in list(&arguments[1]) {
            if text.holds(weighed(value)?.0, meter)? {
                meter.charge(size_of::<Value>())?;
                held.push(value.clone());
            }
        }
        Ok(held.into_iter().collect())
    }),
    // Adds up the shares of some words from `text.weigh`.
    ("text.share(words :: LIST<MAP>) :: FLOAT", |meter, arguments| {
        let shares = list(&arguments[0])
            .iter()
            .map(|value| meter.tick(1).and_then(|()| Ok(weighed(value)?.1)));
        Ok(shares.sum::<Result<f64>>()?.abs().into())
    }),
    // Returns whether a word of the text starts with the stem, ignoring case. A long stem may also
    // be inside a word.
    ("text.mentions(text :: STRING, stem :: STRING) :: BOOLEAN", |meter, arguments| {
        let [text, stem] = [0, 1].map(|i| normalize(string(&arguments[i]), meter));
        Ok(keywords::mentions(&text?, &stem?, meter)?.into())
    }),
    // Returns whether the text contains every word and quoted phrase of a `text.search` query.
    ("text.holds(text :: STRING, query :: STRING) :: BOOLEAN", |meter, arguments| {
        Ok(Literal::new(string(&arguments[1]), meter)?.is_in(string(&arguments[0]))?.into())
    }),
    // Returns `{word, found}` for each word of a query. `found` is the form of the word that the
    // text contains, or null.
    ("text.matches(text :: STRING, query :: STRING) :: LIST<MAP>", |meter, arguments| {
        let entry = |(word, found): (&str, Option<&str>)| {
            Value::map([("word", word.into()), ("found", found.into())])
        };
        let query = Literal::new(string(&arguments[1]), meter)?;
        meter.list(query.matches(string(&arguments[0])).map(|found| found.map(entry)))
    }),
    // Returns the numbers of a text, except times of day and ages such as "3 min ago".
    ("text.figures(text :: STRING) :: LIST<STRING>", |meter, arguments| {
        let figures = figures::figures(string(&arguments[0]), meter)?;
        meter.list(figures.into_iter().map(|figure| Ok(figure.into())))
    }),
    // Returns the part of the text that best shows the query's words, or null if it has none of
    // them.
    (
        "text.snippet(text :: STRING, query :: STRING, bytes :: INTEGER = 200) :: STRING",
        |meter, arguments| {
            let query = Literal::new(string(&arguments[1]), meter)?;
            Ok(query.snippet(string(&arguments[0]), size(&arguments[2]))?.into())
        },
    ),
    // Returns the text on one line, cut to a length and without control or invisible characters.
    ("text.plain(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_plain(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Returns the result of `text.plain` as a Markdown code span that the text cannot close.
    ("text.code(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_code(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Returns the result of `text.plain` as a Markdown block quote.
    ("text.quote(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_quote(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Quotes each line as `text.quote` does, and keeps its indentation. Returns null if all the
    // lines are blank.
    ("text.block(text :: STRING, bytes :: INTEGER = 1200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_block(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Joins strings and integers with a separator between them, and skips nulls.
    ("text.join(parts :: LIST<ANY>, separator :: STRING = '') :: STRING", join),
];

fn join(meter: &Meter, arguments: &[Value]) -> Result<Value> {
    let (mut joined, mut separator) = (String::new(), "");
    for part in list(&arguments[0]) {
        meter.tick(1)?;
        let part: &str = match part {
            Value::Null => continue,
            Value::Str(text) => text,
            Value::Int(number) => &number.to_string(),
            other => return Err(invalid(format!("text.join cannot join a {}", other.type_name()))),
        };
        meter.charge(separator.len() + part.len())?;
        joined.extend([separator, part]);
        separator = string(&arguments[1]);
    }
    Ok(joined.into())
}
