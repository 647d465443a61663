//! Turns the bytes of a text file into UTF-8. Every reader of a user's file goes through here,
//! unless it must write the same bytes back.
//!
//! It is in this crate because this is the only one that the language, the recorder and the server
//! all depend on.
//!
//! May use: nothing else in this crate.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Wraps a reader so that it gives UTF-8 with no byte-order mark.
///
/// UTF-16 is converted. Any other bytes pass through unchanged, so the caller can report invalid
/// UTF-8 with its own line number.
pub fn decode<R: Read>(mut bytes: R) -> io::Result<impl Read + use<R>> {
    // Release 0.1.0 reads UTF-16 that has no mark. Such a file shows itself by the zero half of
    // its first letter, and we put the missing mark in front of it.
    let mut first = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut first)?;
    let mark: &[u8] = match first[..] {
        [1..=255, 0] => b"\xff\xfe",
        [0, 1..=255] => b"\xfe\xff",
        _ => b"",
    };
    let marked = mark.chain(Cursor::new(first)).chain(bytes);
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(marked))
}

/// Reads a whole text file. It fails if the file is neither UTF-8 nor UTF-16.
pub fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(decode(File::open(path)?)?)
}

/// Whether a character takes no room on the screen, such as a mark of direction or a zero-width
/// space. The two joiners (U+200C and U+200D) do not count, because Persian and emoji need them.
pub fn is_invisible(character: char) -> bool {
    matches!(u32::from(character),
        0xAD | 0x61C | 0x200B | 0x200E | 0x200F | 0x202A..=0x202E | 0x2060..=0x206F | 0xFE00..=0xFE0F
        | 0xFEFF | 0xFFF9..=0xFFFC | 0xE0000..=0xE01EF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_a_text_reads_the_same() {
        let text = "name,城市\r\nZoë,北京\r\n";
        let marked = format!("\u{feff}{text}");
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(bytes).collect()
        };
        for saved in [text, &marked] {
            let files =
                [saved.into(), utf16(saved, u16::to_le_bytes), utf16(saved, u16::to_be_bytes)];
            for file in files {
                assert_eq!(io::read_to_string(decode(&file[..]).unwrap()).unwrap(), text);
            }
        }
    }

    #[test]
    fn other_bytes_are_left_for_the_caller_to_report() {
        for bytes in [&b""[..], b"a", b"caf\xe9"] {
            let mut read = Vec::new();
            decode(bytes).unwrap().read_to_end(&mut read).unwrap();
            assert_eq!(read, bytes);
        }
    }
}
