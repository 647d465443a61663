//! Holds the word lists, which may mix any languages. `tables/words.toml` and `tables/names.toml`
//! say what each list is for.

use rustc_hash::FxHashSet;

use super::text::{is_spaced, is_unspaced, lower, tail, words};

/// No Chinese or Japanese entry is longer, which bounds the search for a prefix or suffix.
const LONGEST_ENTRY_CHARS: usize = 8;

/// A set of words, compared in lower case.
#[derive(Debug, Default)]
pub struct Words(FxHashSet<Box<[u8]>>);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        // Most words are short and ASCII, so they are converted to lower case without allocating.
        let mut buffer = [0; 32];
        match buffer.get_mut(..word.len()).filter(|_| word.is_ascii()) {
            Some(lowered) => {
                lowered.copy_from_slice(word.as_bytes());
                lowered.make_ascii_lowercase();
                self.0.contains(&*lowered)
            }
            None => self.0.contains(lower(word).as_bytes()),
        }
    }

    pub fn has_char(&self, c: char) -> bool {
        self.0.contains(c.encode_utf8(&mut [0; 4]).as_bytes())
    }

    /// Returns the longest entry that `text` begins with. This is meant for text without spaces.
    pub fn prefix<'t>(&self, text: &'t str) -> Option<&'t str> {
        let ends = text.char_indices().take(LONGEST_ENTRY_CHARS).map(|(at, c)| at + c.len_utf8());
        ends.map(|end| &text[..end]).filter(|prefix| self.0.contains(prefix.as_bytes())).last()
    }

    /// Returns the longest entry that `text` ends with. This is meant for text without spaces.
    pub fn suffix<'t>(&self, text: &'t str) -> Option<&'t str> {
        let starts = text.char_indices().rev().take(LONGEST_ENTRY_CHARS);
        starts.map(|(at, _)| &text[at..]).filter(|suffix| self.0.contains(suffix.as_bytes())).last()
    }

    /// Returns whether the last word of `text` is in the set. Punctuation such as a colon may
    /// follow the word.
    pub fn ends(&self, text: &str) -> bool {
        let text = tail(text, 64)
            .trim_end_matches([' ', '\t', ':', '：', '.', '#', '[', '(', '（', '【', '@']);
        if text.ends_with(is_unspaced) {
            return self.suffix(text).is_some();
        }
        self.has(&text[text.trim_end_matches(is_spaced).len()..])
    }

    /// Returns whether `text` begins with a word in the set, after any spaces.
    pub fn begins(&self, text: &str) -> bool {
        let text = text.trim_start_matches(' ');
        if text.starts_with(is_unspaced) {
            return self.prefix(text).is_some();
        }
        text.starts_with(is_spaced) && words(text).next().is_some_and(|word| self.has(&text[word]))
    }
}

macro_rules! vocabulary {
    ($($list:ident),* $(,)?) => {
        /// All the word lists. Each field is named after its key in the `[words]` table.
        #[derive(Debug, Default)]
        pub struct Vocabulary {
            $(pub $list: Words,)*
        }

        impl Vocabulary {
            /// Adds `words`, which are separated by white space, to the list named `list`.
            pub fn extend(&mut self, list: &str, words: &str) -> Result<(), String> {
                let set = match list {
                    $(stringify!($list) => &mut self.$list,)*
                    _ => {
                        let lists = [$(stringify!($list)),*].join(", ");
                        return Err(format!("there is no word list `{list}`; the lists are {lists}"));
                    }
                };
                set.0.extend(words.split_whitespace().map(|word| lower(word).as_bytes().into()));
                Ok(())
            }
        }
    };
}

vocabulary! {
    stop, determiners, linking, vague, interface, tracking_parameters, search_parameters,
    code_extensions, document_extensions, office_extensions, ambiguous_extensions, bare_files, not_files, receivers, before_file,
    ticket_keys, not_ticket_keys, before_ticket, before_code,
    before_customer, before_project, legal_forms, organisations,
    given_names, surnames, surname_endings, name_characters, name_particles, not_names, not_name_endings,
    before_person, credits, addressing, recipients, before_by, jobs, sign_offs, after_person, honorifics, days,
}
