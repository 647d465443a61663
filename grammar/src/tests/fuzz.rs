//! Checks that the parser never breaks on texts generated from the grammar file, or on mutations of
//! them.
//!
//! `CHRONICLE_FUZZ_SECONDS` sets how long the run lasts, and `CHRONICLE_FUZZ_SEED` sets its first
//! seed.

use std::collections::HashMap;
use std::time::Instant;

use fastrand::Rng;
use pest_meta::ast::Expr;

use crate::{is_complete, keywords, parse, split_statements, tokenize};

const QUICK_CASES: u64 = 1500;

const FRAGMENTS: [&str; 33] = [
    "$(", "((", "){1,2}", "(", ")", "[", "]", "{", "}", "'", "\"", "`", "\\", "\\u", "/*", "*/",
    "//", "\n", ";", "|", ":", "::", "$", ".", "..", "-", "-->", "0x", "1e", "é", "\u{0}",
    "\u{FEFF}", "😀",
];

struct Generator {
    rules: HashMap<String, Expr>,
    rng: Rng,
    /// The number of choices left. Once it reaches zero, optional parts are left out.
    fuel: usize,
}

impl Generator {
    fn new() -> Self {
        use pest_meta::parser::{Rule, consume_rules, parse};
        let rules =
            consume_rules(parse(Rule::grammar_rules, include_str!("../cypher.pest")).unwrap());
        let rules = rules.unwrap().into_iter().map(|rule| (rule.name, rule.expr)).collect();
        Self { rules, rng: Rng::with_seed(0), fuel: 0 }
    }

    fn text(&mut self, seed: u64) -> String {
        self.rng.seed(seed);
        self.fuel = self.rng.usize(1..60);
        let mut text = String::new();
        let start = if self.rng.bool() { "query" } else { "whole_statement" };
        self.write(&Expr::Ident(start.into()), &mut text);
        text
    }

    /// Picks a token from a short list, because names made of random letters would never repeat or
    /// clash with a keyword.
    fn token(&mut self, rule: &str) -> Option<&'static str> {
        let choices: &[&str] = match rule {
            "name" | "variable" => &["a", "b", "n", "名", "`a b`", "end", "count", "case", "where"],
            "number" => &["0", "1", "1.5", ".5e-3", "0x1F", "9223372036854775807"],
            "lower" | "upper" => &["0", "2"],
            "string" => &["''", "\"a\"", r"'\u00e9\n;'"],
            "parameter" => &["$p", "$0"],
            "type_name" => &["LIST", "ANY", "INTEGER", "LOCAL TIME", "POINT", "ANY VALUE"],
            "operator" => &["+", "-", "*", "^", "=", "<", "AND", "OR", "IN", "ENDS WITH", "||"],
            "version" => &["5"],
            "setting" => &["runtime=slotted", "a = 1"],
            "normal_form" => &["NFC", "nfkd"],
            "list_word" => &["LIST"],
            "chain" if self.fuel == 0 => &["(a)", "(a)--(b)"],
            "SOI" | "EOI" => &[""],
            "atom" if self.fuel == 0 => &["1", "a"],
            "clause" if self.fuel == 0 => &["RETURN 1"],
            _ => return None,
        };
        self.rng.choice(choices).copied()
    }

    fn write(&mut self, expr: &Expr, out: &mut String) {
        match expr {
            Expr::Str(text) | Expr::Insens(text) => {
                out.push_str(text);
                out.push_str(if self.rng.u8(..30) == 0 { "/* c */" } else { " " });
            }
            Expr::Ident(rule) => match self.token(rule) {
                Some(token) => self.write(&Expr::Str(token.into()), out),
                None => self.write(&self.rules[rule].clone(), out),
            },
            Expr::Seq(first, second) => {
                self.write(first, out);
                self.write(second, out);
            }
            Expr::Choice(..) => {
                let (mut options, mut rest) = (Vec::new(), expr);
                while let Expr::Choice(earlier, last) = rest {
                    options.push(&**last);
                    rest = earlier;
                }
                options.push(rest);
                self.fuel = self.fuel.saturating_sub(1);
                let chosen = options[self.rng.usize(..options.len())];
                self.write(chosen, out);
            }
            Expr::Opt(inner) | Expr::Rep(inner) | Expr::RepOnce(inner) => {
                let mut required = matches!(expr, Expr::RepOnce(_));
                while std::mem::take(&mut required) || self.fuel > 0 && self.rng.u8(..3) == 0 {
                    self.write(inner, out);
                    if matches!(expr, Expr::Opt(_)) {
                        break;
                    }
                }
            }
            Expr::PosPred(_) | Expr::NegPred(_) => {}
            other => panic!("the generator does not know {other:?}"),
        }
    }

    fn mutate(&mut self, text: &str) -> String {
        let mut chars: Vec<char> = text.chars().collect();
        for _ in 0..self.rng.usize(1..4) {
            let from = self.rng.usize(..=chars.len());
            let to = (from + self.rng.usize(..12)).min(chars.len());
            let new: String = match self.rng.u8(..6) {
                0 => String::new(),
                1 => self.rng.choice(FRAGMENTS).unwrap().into(),
                2 => format!(" {} ", self.rng.choice(keywords()).unwrap()),
                3 => self.rng.char(..).into(),
                4 => chars[from..to].iter().filter(|c| **c != ' ').collect(),
                _ => chars[from..to].iter().collect::<String>().repeat(1 << self.rng.u8(..9)),
            };
            chars.splice(from..to, new.chars());
        }
        chars.into_iter().collect()
    }
}

/// Checks the parser's invariants on `text`, and returns whether it parsed.
fn check(text: &str) -> bool {
    let mut end = 0;
    for token in tokenize(text) {
        assert!(end <= token.span.start && !text[token.span.range()].is_empty());
        end = token.span.end;
    }
    let pieces = split_statements(text);
    match parse(text) {
        Ok(statement) => {
            assert!(is_complete(text) && pieces.len() == 1, "the tokenizer disagrees");
            let again = parse(&text[statement.span.range()]).expect("its span holds the statement");
            assert_eq!(again.kind, statement.kind);
            true
        }
        Err(error) => {
            assert!(text.get(error.span.range()).is_some(), "{error:?}");
            assert!(
                error.message.len() < 250 && !error.message.contains(char::is_control),
                "{error:?}"
            );
            // These messages come from `Cursor` and `Node`, and mean that the builder and the
            // grammar disagree.
            assert!(
                !["cannot stand here", "missing here"].iter().any(|m| error.message.ends_with(m))
            );
            false
        }
    }
}

#[test]
fn generated_and_mutated_texts_parse_or_are_refused() {
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse::<u64>().expect(name));
    let (first, seconds) = (setting("CHRONICLE_FUZZ_SEED"), setting("CHRONICLE_FUZZ_SECONDS"));
    let (start, mut generator) = (Instant::now(), Generator::new());
    let (mut cases, mut parsed, mut slowest) = (0, 0, Default::default());
    while cases < QUICK_CASES || start.elapsed().as_secs() < seconds {
        let seed = first + cases;
        let generated = generator.text(seed);
        for text in [generator.mutate(&generated), generated] {
            let began = Instant::now();
            let outcome = std::panic::catch_unwind(|| check(&text));
            parsed += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}: {text:?}")));
            slowest = std::cmp::max(slowest, (began.elapsed(), seed));
        }
        cases += 1;
    }
    println!("{} texts, {parsed} valid; the slowest and its seed: {slowest:?}", 2 * cases);
    assert!(parsed > cases / 4, "only {parsed} texts were valid");
}
