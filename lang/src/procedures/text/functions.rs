//! The functions `text.*`.

use super::literal::Literal;
use super::metered::normalize;
use super::ranking::Haystack;
use super::{figures, keywords, quoting, weighed};
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{invalid, list, size, string};
use crate::{Result, Value};

pub const FUNCTIONS: &[FunctionDefinition] = &[
    // The words of a request that are worth searching for, as {stem, prefix, weak}.
    ("text.keywords(text :: STRING) :: LIST<MAP>", |meter, arguments| {
        let entry = |keyword: keywords::Keyword| {
            let keywords::Keyword { stem, prefix, weak, .. } = keyword;
            Value::map([("stem", stem.into()), ("prefix", prefix.into()), ("weak", weak.into())])
        };
        meter.list(keywords::keywords(string(&arguments[0]), meter)?.into_iter().map(entry).map(Ok))
    }),
    // Those of the words from text.weigh that the text holds in some form.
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
    // The sum of the shares of some words from text.weigh.
    ("text.share(words :: LIST<MAP>) :: FLOAT", |meter, arguments| {
        let shares = list(&arguments[0])
            .iter()
            .map(|value| meter.tick(1).and_then(|()| Ok(weighed(value)?.1)));
        Ok(shares.sum::<Result<f64>>()?.abs().into())
    }),
    // Whether a word of the text starts with the stem, or holds a long one, in any case.
    ("text.mentions(text :: STRING, stem :: STRING) :: BOOLEAN", |meter, arguments| {
        let [text, stem] = [0, 1].map(|i| normalize(string(&arguments[i]), meter));
        Ok(keywords::mentions(&text?, &stem?, meter)?.into())
    }),
    // Whether the text holds every word of a query, as text.search means it.
    ("text.holds(text :: STRING, query :: STRING) :: BOOLEAN", |meter, arguments| {
        Ok(Literal::new(string(&arguments[1]), meter)?.is_in(string(&arguments[0]))?.into())
    }),
    // Each word of a query as {word, found}: the form in which the text holds it, or null.
    ("text.matches(text :: STRING, query :: STRING) :: LIST<MAP>", |meter, arguments| {
        let entry = |(word, found): (&str, Option<&str>)| {
            Value::map([("word", word.into()), ("found", found.into())])
        };
        let query = Literal::new(string(&arguments[1]), meter)?;
        meter.list(query.matches(string(&arguments[0])).map(|found| found.map(entry)))
    }),
    // The numbers of a text, without those that only tell the time.
    ("text.figures(text :: STRING) :: LIST<STRING>", |meter, arguments| {
        let figures = figures::figures(string(&arguments[0]), meter)?;
        meter.list(figures.into_iter().map(|figure| Ok(figure.into())))
    }),
    // The part of the text that best shows the query's words, or null if it has none.
    (
        "text.snippet(text :: STRING, query :: STRING, bytes :: INTEGER = 200) :: STRING",
        |meter, arguments| {
            let query = Literal::new(string(&arguments[1]), meter)?;
            Ok(query.snippet(string(&arguments[0]), size(&arguments[2]))?.into())
        },
    ),
    // The text on one line, cut to a length, without control or invisible characters.
    ("text.plain(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_plain(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // text.plain as a Markdown code span that the text cannot end.
    ("text.code(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_code(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // text.plain as a Markdown block quote.
    ("text.quote(text :: STRING, bytes :: INTEGER = 200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_quote(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Each line of the text as text.quote gives it, with its indentation. Null if all are blank.
    ("text.block(text :: STRING, bytes :: INTEGER = 1200) :: STRING", |meter, arguments| {
        Ok(quoting::metered_block(string(&arguments[0]), size(&arguments[1]), meter)?.into())
    }),
    // Strings and integers with a separator between them; nulls are left out.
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
