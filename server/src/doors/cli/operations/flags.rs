//! Turns an operation's parameters into a command's arguments, and what was typed back into JSON.

use clap::builder::{PossibleValuesParser, StringValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches};
use serde_json::{Map, Value, json};

use crate::ops::{Command, Operation, Param, ParamType, Validator};

/// Adds the positional arguments in their order, and then a flag for each other parameter.
pub fn add(
    parser: clap::Command,
    operation: &'static Operation,
    command: &Command,
) -> clap::Command {
    let positionals = command.positionals();
    let arg = |param: &'static Param| {
        let preset = entry(&command.presets, param);
        let arg = Arg::new(&*param.name).help(help(param, preset));
        if matches!(param.kind, ParamType::Boolean) {
            return preset.is_none().then(|| arg.long(&*param.name).action(ArgAction::SetTrue));
        }
        let mut arg =
            takes_value(arg.value_name(&*param.value_name), &param.kind).required(param.required);
        if let Some(validator) = entry(&command.validators, param) {
            arg = arg.value_parser(validated(*validator));
        }
        if let Some(others) = entry(&command.conflicts, param) {
            arg = arg.conflicts_with_all(*others);
        }
        Some(match positionals.iter().position(|it| it.name == param.name) {
            Some(index) if positionals[index].takes_words => {
                arg.index(index + 1).num_args(1..).action(ArgAction::Append)
            }
            Some(index) => arg.index(index + 1),
            None => {
                let item = if let ParamType::List(item) = &param.kind { item } else { &param.kind };
                let is_numeric = matches!(item, ParamType::Integer { .. });
                let is_named = param.value_name != param.name.to_uppercase();
                let arg = arg.long(entry(&command.flags, param).map_or(&*param.name, |flag| flag));
                if is_numeric && !is_named { arg.value_name("N") } else { arg }
            }
        })
    };
    let mut args: Vec<_> = operation.params().iter().filter_map(arg).collect();
    args.sort_by_key(Arg::get_index);
    let one_of = ArgGroup::new("one_of").args(command.one_of).required(true);
    parser.args(args).groups((!command.one_of.is_empty()).then_some(one_of))
}

fn entry<'a, T>(entries: &'a [(&str, T)], param: &Param) -> Option<&'a T> {
    entries.iter().find(|(name, _)| *name == param.name).map(|(_, value)| value)
}

fn validated(validator: Validator) -> ValueParser {
    ValueParser::new(move |text: &str| validator(text).map(|()| Value::from(text)))
}

/// Sets a parser that checks only the value's type. The operation checks its range, as it does for
/// every caller.
fn takes_value(arg: Arg, kind: &'static ParamType) -> Arg {
    let parser = match kind {
        ParamType::List(item) => {
            return takes_value(arg, item).action(ArgAction::Append).value_delimiter(',');
        }
        ParamType::Integer { min: ..0, .. } => clap::value_parser!(i64).map(Value::from).into(),
        ParamType::Integer { max, .. } if *max <= u32::MAX.into() => {
            clap::value_parser!(u32).map(Value::from).into()
        }
        ParamType::Integer { .. } => {
            clap::value_parser!(u64).map(|integer| json!(integer.min(i64::MAX as u64))).into()
        }
        // JSON has no NaN or infinity, so those go on as text, which the operation refuses.
        ParamType::Number { .. } => ValueParser::new(|text: &str| {
            text.parse()
                .map(|number: f64| if number.is_finite() { json!(number) } else { json!(text) })
        }),
        ParamType::Choice(choices) => {
            let choices = PossibleValuesParser::new(choices.iter().map(String::as_str));
            return arg.value_parser(choices.map(Value::from)).ignore_case(true);
        }
        ParamType::Text { .. } | ParamType::Boolean | ParamType::Object => {
            StringValueParser::new().map(Value::from).into()
        }
    };
    arg.value_parser(parser)
}

fn help(param: &Param, preset: Option<&Value>) -> String {
    let about = param.about.trim_end_matches('.');
    match preset.or(param.default.as_ref()) {
        Some(Value::String(default)) => format!("{about} [default: {default}]"),
        Some(Value::Number(default)) if default.as_u64() != Some(0) => {
            format!("{about} [default: {default}]")
        }
        _ => about.into(),
    }
}

/// Returns the operation's arguments that the user typed.
pub fn values(operation: &Operation, matches: &ArgMatches) -> Map<String, Value> {
    let value = |param: &Param| {
        if matches!(param.kind, ParamType::Boolean) {
            return matches
                .try_get_one::<bool>(&param.name)
                .ok()?
                .filter(|on| **on)
                .map(|_| json!(true));
        }
        let values: Vec<&Value> = matches.get_many(&param.name)?.collect();
        Some(match (&param.kind, &values[..]) {
            (ParamType::List(_), _) => json!(values),
            (_, [one]) => (*one).clone(),
            (_, words) => {
                words.iter().filter_map(|it| it.as_str()).collect::<Vec<_>>().join(" ").into()
            }
        })
    };
    operation
        .params()
        .iter()
        .filter_map(|param| Some((param.name.clone(), value(param)?)))
        .collect()
}
