//! Writes a key as text. This is the recovery key, and also what a key file and the keychain hold.

use chronicle_engine::Key;

pub const RECOVERY_KEY_VARIABLE: &str = "CHRONICLE_RECOVERY_KEY";

/// Returns the key as 64 hexadecimal digits, in groups of eight.
pub fn recovery_key(key: &Key) -> String {
    key.as_bytes().chunks(4).map(hex::encode).collect::<Vec<_>>().join("-")
}

/// Reads a key in either letter case. Spaces, line breaks and any kind of dash are ignored.
pub(super) fn parse(text: &str) -> Option<Key> {
    let digits: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    let mut bytes = [0; 32];
    hex::decode_to_slice(digits, &mut bytes).ok().map(|()| Key::from_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_however_it_was_copied() {
        let key = Key::from_bytes(std::array::from_fn(|at| at as u8 * 8));
        let text = recovery_key(&key);
        let copies = [text.to_uppercase(), text.replace('-', " – "), format!(" {text}\r\n")];
        for copy in copies.iter().chain([&text, &text.replace('-', "")]) {
            assert_eq!(parse(copy).unwrap().as_bytes(), key.as_bytes(), "{copy}");
        }
        for other in ["", &text[1..], &format!("{text}0"), &text.replace('8', "g")] {
            assert!(parse(other).is_none(), "{other}");
        }
    }
}
