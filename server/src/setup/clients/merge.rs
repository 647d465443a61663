//! Adds Chronicle to the text of a configuration file, leaving every other byte as it was.
//!
//! The file is written back, so it is not decoded as other files are. It must be UTF-8, and it keeps
//! its byte-order mark.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};

use super::{Layout, Machine, SERVER, System, arguments};

const BOM: &str = "\u{feff}";

/// Codex starts servers with an almost empty environment. Without these variables, Chronicle cannot
/// reach a Linux desktop.
const DESKTOP_VARIABLES: [&str; 7] = [
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "SWAYSOCK",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "DBUS_SESSION_BUS_ADDRESS",
];

/// Returns `text` with an entry that starts this program. An existing entry keeps the user's own
/// flags and variables. Fails if the text does not parse or has an unexpected structure.
pub(super) fn merge(layout: Layout, text: &str, machine: &Machine) -> Result<String> {
    let body = text.trim_start_matches(BOM);
    let merged = match layout {
        Layout::Json { section, typed } => merge_json(body, section, typed, machine)?,
        Layout::CodexToml => merge_toml(body, machine)?,
    };
    Ok(format!("{}{merged}", &text[..text.len() - body.len()]))
}

/// Returns the text of Chronicle's entry in `text`, if there is one.
pub(super) fn entry(layout: Layout, text: &str) -> Option<String> {
    let text = text.trim_start_matches(BOM);
    match layout {
        Layout::Json { section, .. } => {
            let root = parse_json(text).ok()?;
            Some(root.object_value()?.object_value(section)?.object_value(SERVER)?.to_string())
        }
        Layout::CodexToml => {
            Some(text.parse::<DocumentMut>().ok()?.get("mcp_servers")?.get(SERVER)?.to_string())
        }
    }
}

/// Returns the profile with which Chronicle's entry in `text` starts it.
pub(super) fn profile(layout: Layout, text: &str) -> Option<String> {
    let text = text.trim_start_matches(BOM);
    let words = match layout {
        Layout::Json { section, .. } => {
            let root = parse_json(text).ok()?;
            json_arguments(&root.object_value()?.object_value(section)?.object_value(SERVER)?)
        }
        Layout::CodexToml => {
            let document = text.parse::<DocumentMut>().ok()?;
            toml_arguments(document.get("mcp_servers")?.get(SERVER)?.get("args"))
        }
    };
    arguments::split(&words).1
}

fn json_arguments(entry: &CstObject) -> Vec<String> {
    let words =
        entry.get("args").and_then(|args| args.value()?.to_serde_value()).unwrap_or_default();
    words.as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect()
}

fn toml_arguments(args: Option<&Item>) -> Vec<String> {
    let words = args.and_then(Item::as_array).into_iter().flatten();
    words.filter_map(|word| word.as_str()).map(Into::into).collect()
}

/// Parses JSON with comments and trailing commas, as the clients do. The parser's other extensions
/// are turned off.
fn parse_json(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    Ok(CstRootNode::parse(text, &options)?)
}

fn merge_json(text: &str, section: &str, typed: bool, machine: &Machine) -> Result<String> {
    let child = |parent: &CstObject, name: &str| {
        parent.object_value_or_create(name).with_context(|| format!("`{name}` is not an object"))
    };
    let current = |object: &CstObject, name: &str| object.get(name)?.value()?.to_serde_value();
    let set = |object: &CstObject, name: &str, value: CstInputValue| match object.get(name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    };
    let set_text = |object: &CstObject, name: &str, text: &str| {
        if current(object, name) != Some(json!(text)) {
            set(object, name, CstInputValue::String(text.to_owned()));
        }
    };

    let root = parse_json(text)?;
    let top = root.object_value_or_create().context("it does not hold an object")?;
    let entry = child(&child(&top, section)?, SERVER)?;
    if typed {
        set_text(&entry, "type", "stdio");
    }
    set_text(&entry, "command", &machine.program);
    let old = json_arguments(&entry);
    let new = machine.profile.arguments(&old);
    if new != old {
        set(
            &entry,
            "args",
            CstInputValue::Array(new.into_iter().map(CstInputValue::String).collect()),
        );
    }
    for (name, text) in machine.server_variables() {
        set_text(&child(&entry, "env")?, name, &text);
    }
    Ok(root.to_string())
}

fn merge_toml(text: &str, machine: &Machine) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let before = document.to_string();
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit));
    let empty =
        if servers.is_inline_table() { value(InlineTable::new()) } else { toml_edit::table() };
    let servers = servers.as_table_like_mut().context("`mcp_servers` is not a table")?;
    let entry = servers.entry(SERVER).or_insert(empty);
    let entry = entry.as_table_like_mut().context("`mcp_servers.chronicle` is not a table")?;

    if entry.get("command").and_then(Item::as_str) != Some(&machine.program) {
        entry.insert("command", value(&machine.program));
    }
    let old = toml_arguments(entry.get("args"));
    let new = machine.profile.arguments(&old);
    if new != old {
        entry.insert("args", value(Array::from_iter(new)));
    }
    if machine.system == System::Linux && !entry.contains_key("env_vars") {
        entry.insert("env_vars", value(Array::from_iter(DESKTOP_VARIABLES)));
    }
    for (name, text) in machine.server_variables() {
        let variables = entry.entry("env").or_insert(value(InlineTable::new()));
        let variables = variables.as_table_like_mut().context("`env` is not a table")?;
        if variables.get(name).and_then(Item::as_str) != Some(&text) {
            variables.insert(name, value(text));
        }
    }

    // `toml_edit` always writes LF line endings, so CRLF is restored if the file had it.
    Ok(match document.to_string() {
        after if after == before => text.to_owned(),
        after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        after => after,
    })
}
