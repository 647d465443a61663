//! Sets up the line editor: its keys, its syntax colouring and its test for complete input.

use std::borrow::Cow;

use anyhow::{Context, Result};
use chronicle_grammar::{TokenKind, is_complete, tokenize};
use nu_ansi_term::{Color, Style};
use reedline::{
    ColumnarMenu, EditCommand, Emacs, FileBackedHistory, Highlighter, History, HistoryItem,
    KeyCode, KeyModifiers, MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline,
    ReedlineEvent, ReedlineMenu, StyledText, ValidationResult, Validator,
};

use super::complete::Completions;
use crate::app::repl_history::{self, MAX_ENTRIES};
use crate::doors::query::Target;

const MENU: &str = "completions";

/// Loads the lines that were typed before. Those of a home may be encrypted, so the editor holds
/// them only in memory.
fn history(target: &Target) -> Result<FileBackedHistory> {
    if let Some(file) = target.repl_history_file() {
        return Ok(FileBackedHistory::with_file(MAX_ENTRIES, file)?);
    }
    let mut history = FileBackedHistory::new(MAX_ENTRIES)?;
    for entry in target.home().map(repl_history::entries).transpose()?.unwrap_or_default() {
        history.save(HistoryItem::from_command_line(entry))?;
    }
    Ok(history)
}

pub(super) fn open(target: &Target, completions: Completions) -> Result<Reedline> {
    let mut keys = reedline::default_emacs_keybindings();
    let complete = vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext];
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, ReedlineEvent::UntilFound(complete));
    keys.add_binding(
        KeyModifiers::ALT,
        KeyCode::Enter,
        ReedlineEvent::Edit(vec![EditCommand::InsertNewline]),
    );
    Ok(Reedline::create()
        .with_history(Box::new(history(target).context("cannot open the REPL's history")?))
        .with_history_exclusion_prefix(Some(" ".into()))
        .with_validator(Box::new(Cypher))
        .with_highlighter(Box::new(Cypher))
        .with_completer(Box::new(completions))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(ColumnarMenu::default().with_name(MENU))))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_ansi_colors(std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
        .use_bracketed_paste(true))
}

/// Returns whether Enter should run `input` rather than start a new line. It runs a command, a
/// statement that ends in a semicolon, or anything followed by an empty line.
pub(super) fn is_finished(input: &str) -> bool {
    let last = tokenize(input).filter(|token| token.kind != TokenKind::Comment).last();
    let terminated = last.is_none_or(|token| &input[token.span.range()] == ";");
    let in_text = tokenize(input).any(|token| !token.closed);
    super::is_command(input) && is_complete(input)
        || !in_text && (terminated || input.ends_with('\n'))
}

struct Cypher;

impl Validator for Cypher {
    fn validate(&self, input: &str) -> ValidationResult {
        if is_finished(input) { ValidationResult::Complete } else { ValidationResult::Incomplete }
    }
}

impl Highlighter for Cypher {
    fn highlight(&self, input: &str, _cursor: usize) -> StyledText {
        let (mut styled, mut done) = (StyledText::new(), 0);
        for token in tokenize(input) {
            let style = match token.kind {
                TokenKind::Keyword => Color::Blue.bold(),
                TokenKind::Label => Color::Yellow.normal(),
                TokenKind::Function => Color::Cyan.normal(),
                TokenKind::String => Color::Green.normal(),
                TokenKind::Number | TokenKind::Parameter => Color::Magenta.normal(),
                TokenKind::Comment => Style::new().dimmed(),
                TokenKind::Name | TokenKind::Property | TokenKind::Symbol => continue,
            };
            styled.push((Style::new(), input[done..token.span.start].into()));
            styled.push((style, input[token.span.range()].into()));
            done = token.span.end;
        }
        styled.push((Style::new(), input[done..].into()));
        styled
    }
}

pub(super) struct Prompt(pub &'static str);

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        self.0.into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _mode: PromptEditMode) -> Cow<'_, str> {
        "> ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "      ...> ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!(" (search: {}) ", search.term).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enter_runs_only_what_is_finished() {
        for input in ["", ":help", "RETURN 1; // done", "RETURN (1;", "RETURN 1\n"] {
            assert!(is_finished(input), "{input:?}");
        }
        for input in ["RETURN 1", "RETURN ';", "RETURN 'a\n", "RETURN 1 // ;", ":param a => [1,"] {
            assert!(!is_finished(input), "{input:?}");
        }
    }
}
