//! Finds secrets in text, in time that is linear in its length.
//!
//! | File | The secrets that it finds |
//! |---|---|
//! | `shapes` | Those that their own form gives away, such as email addresses and vendors' keys |
//! | `numbers` | Cards and IBANs |
//! | `commands` | The passwords among the arguments of known programs |
//! | `labelled` | The values of labels. `labels` finds the label, `links` the place of its value, and `groups` reads codes and ids |
//!
//! `values` tells secrets from harmless look-alikes. That matters because code, hashes and ticket
//! numbers are what people read a history for.
//!
//! May use: no sibling module.

mod commands;
mod groups;
mod labelled;
mod labels;
mod links;
mod numbers;
mod shapes;
#[cfg(test)]
mod tests;
mod text;
mod values;

use std::ops::Range;

pub(super) use values::{distinctive, is_lone_password};

pub(super) const EMAIL: &str = "[email]";
pub(super) const KEY: &str = "[key]";
pub(super) const TOKEN: &str = "[token]";
pub(super) const PASSWORD: &str = "[password]";
pub(super) const PRIVATE_KEY: &str = "[private key]";
pub(super) const CARD: &str = "[card]";
pub(super) const CUSTOM: &str = "[masked]";

/// The position of a secret in a text, and the placeholder that replaces it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    pub range: Range<usize>,
    pub mask: &'static str,
}

/// The placeholders that replace secrets in stored text.
pub const MASKS: [&str; 7] = [EMAIL, KEY, TOKEN, PASSWORD, PRIVATE_KEY, CARD, CUSTOM];

/// Returns every secret that the built-in rules find in `text`. The results may overlap. `from_ocr`
/// says that OCR produced the text.
pub(super) fn find(text: &str, from_ocr: bool) -> Vec<Secret> {
    let mut secrets = Vec::new();
    shapes::find(text, from_ocr, &mut secrets);
    numbers::find(text, &mut secrets);
    commands::find(text, &mut secrets);
    let unlabelled = secrets.len();
    labelled::find(text, &mut secrets);
    let mut done = 0;
    for Secret { range, mask } in &mut secrets[unlabelled..] {
        if from_ocr && *mask == KEY && range.end > done {
            range.end += shapes::continuation_bytes(&text[range.end..]);
            done = range.end;
        }
    }
    secrets
}
