//! Detects a file's format from its first bytes. The file's name is ignored.

use std::io::{self, BufReader, Cursor, Read};

use chronicle_engine::encoding;
use serde::Deserializer;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};

use super::Format;

/// This is enough for any header and for the first cue of a transcript.
const HEAD_BYTES: u64 = 8 << 10;

/// Whisper writes its whole text before the key that identifies the format. This limit allows for
/// about 300 hours of speech.
const JSON_HEAD_BYTES: u64 = 32 << 20;

/// Returns the format, and a reader that gives the whole file as UTF-8. A file that matches no
/// other format is treated as JSON Lines, because that importer gives the best error messages.
pub fn detect<'f>(file: impl Read + 'f) -> io::Result<(Format, Box<dyn Read + 'f>)> {
    let mut file = encoding::decode(file)?;
    let mut seen = head(&mut file)?;
    let text = String::from_utf8_lossy(&seen).into_owned();
    let format = if text.trim_start().starts_with('{') {
        let rest = CopyingReader { from: (&mut file).take(JSON_HEAD_BYTES), to: &mut seen };
        by_keys(text.trim_start().as_bytes().chain(rest))
    } else {
        Format::by_beginning(&text).unwrap_or(Format::Jsonl)
    };
    Ok((format, Box::new(Cursor::new(seen).chain(file))))
}

fn head(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// Reads the first JSON object until it finds a key that only one format has.
fn by_keys(json: impl Read) -> Format {
    struct Keys<'f>(&'f mut Format);

    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                if let Some(format) = Format::by_json_key(&key.to_lowercase()) {
                    *self.0 = format;
                    return Err(de::Error::custom("seen enough"));
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut format = Format::Jsonl;
    // Errors are ignored here, because the format's own importer reports them.
    _ = serde_json::Deserializer::from_reader(BufReader::new(json))
        .deserialize_map(Keys(&mut format));
    format
}

/// A reader that keeps a copy of what it reads, since a pipe cannot be read twice.
struct CopyingReader<'b, R> {
    from: R,
    to: &'b mut Vec<u8>,
}

impl<R: Read> Read for CopyingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.from.read(buffer)?;
        self.to.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_found_and_no_byte_is_lost() {
        let long = "导出 ".repeat(9000);
        for (text, expected) in [
            (format!("\n {{\"text\": \"{long}\", \"segments\": []}}"), Format::Whisper),
            (format!("{{\"text\": \"{long}\", \"type\": \"event\"}}\n{{}}"), Format::Jsonl),
            ("{\"buckets\": {}}".into(), Format::ActivityWatch),
            ("WEBVTT\n".into(), Format::WebVtt),
            ("1\r00:00:01,000 --> 00:00:02,000\rhi".into(), Format::Srt),
            ("{\"type\":\"event\",\"text\":\"0:01.000 --> 0:02.000\"}".into(), Format::Jsonl),
            (String::new(), Format::Jsonl),
        ] {
            let unmarked_utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.as_bytes(), &unmarked_utf16] {
                let (format, file) = detect(bytes).unwrap();
                assert_eq!((format, io::read_to_string(file).unwrap()), (expected, text.clone()));
            }
        }
    }
}
