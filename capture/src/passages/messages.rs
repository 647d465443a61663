//! Finds the messages that the user sent between two frames of a chat.
//!
//! A message is the user's if the previous frame showed it as a draft. The name on such a message
//! is remembered, and later messages with that name are the user's too.

use super::comparison::{Comparison, RemovedPieces};
use super::cutting;
use super::outline::Text;
use super::pieces::{Piece, Role, hash};

/// Chats show these words in place of the user's own name.
const SELF_NAMES: [&str; 9] = ["you", "me", "du", "ich", "tú", "yo", "vous", "moi", "我"];

/// A shorter draft could be the start of anyone's message.
const MIN_DRAFT_BYTES: usize = 6;

/// Returns the messages that the user sent. It also clears the speaker of any draft in `new`, adds
/// the drafts that were sent to `gone`, and stores the hash of the user's name in `user`.
pub fn sent(
    old: &[Piece],
    new: &mut [Piece],
    comparison: &Comparison,
    user: &mut Option<u32>,
    gone: &mut RemovedPieces,
) -> Vec<Text> {
    let is_byline = |piece: &Piece| piece.role == Role::Byline;
    let Some(last_byline) = old.iter().rposition(is_byline) else { return Vec::new() };
    // Only the messages after the last one of the old frame can have arrived since then.
    let Some(seen) = comparison.was.iter().position(|was| *was == Some(last_byline)) else {
        return Vec::new();
    };
    let drafts = last_byline + 2..old.len();

    // Text that replaces a placeholder such as "Message #general" is a draft that is being typed.
    let last = new.iter().rposition(is_byline).unwrap_or(seen);
    for hunk in comparison
        .hunks
        .iter()
        .filter(|hunk| !hunk.removed.is_empty() && hunk.added.start > last + 1)
    {
        new[hunk.added.clone()].iter_mut().for_each(|piece| piece.speaker = None);
    }

    let mut sent = Vec::new();
    for at in (seen + 2..new.len())
        .filter(|at| is_byline(&new[at - 1]) && comparison.was[at - 1].is_none())
    {
        let length = 1 + new[at + 1..].iter().take_while(|piece| !piece.starts_line()).count();
        let message = cutting::text(&new[at..at + length]);
        let Some(name) = new[at].speaker.filter(|_| new[at].role == Role::Text) else { continue };
        let begins = |draft: &usize| {
            // The draft may be shown as `label: value`, so the value is also tried alone.
            let whole = old[*draft].text;
            let mut forms =
                [whole, whole.split_once(": ").map_or(whole, |(_, value)| value)].into_iter();
            old[*draft].starts_line()
                && forms
                    .any(|draft| draft.len() >= MIN_DRAFT_BYTES && message.text.starts_with(draft))
        };
        let moved = |draft: &usize| {
            comparison.was[at] == Some(*draft) || !comparison.was.contains(&Some(*draft))
        };
        if let Some(draft) = drafts.clone().filter(moved).find(begins) {
            *user = Some(hash(name));
            let rest = old[draft + 1..].iter().take_while(|piece| !piece.starts_line()).count();
            gone.retain(|(at, _)| !(draft..=draft + rest).contains(at));
            gone.extend((draft..=draft + rest).map(|at| (at, None)));
        }
        if *user == Some(hash(name)) || SELF_NAMES.contains(&&*name.to_lowercase()) {
            sent.push(message);
        }
    }
    sent
}
