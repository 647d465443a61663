//! Streams one large JSON document without holding all of it in memory.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::Error;

/// Longer strings are refused. The limit is far more than a record may hold.
const MAX_STRING_BYTES: usize = 32 << 20;

/// Says what a [`Reader`] wants from the value at some path.
pub enum Want {
    Nothing,
    /// The reader wants the value's entries or items, one at a time.
    Parts,
    Whole,
}

/// Chooses and receives values during a [`walk`]. A path lists the keys from the top of the
/// document, in lower case. An item of a list adds an empty key.
pub trait Reader {
    fn wants(&mut self, path: &[String]) -> Want;
    fn take(&mut self, path: &[String], value: Value) -> Result<(), Error>;
}

pub fn walk(file: impl Read, reader: &mut dyn Reader) -> Result<(), Error> {
    walk_documents(file, reader, false)
}

/// Works like [`walk`] on any number of documents, one after another.
pub fn walk_each(file: impl Read, reader: &mut dyn Reader) -> Result<(), Error> {
    walk_documents(file, reader, true)
}

fn walk_documents(file: impl Read, reader: &mut dyn Reader, several: bool) -> Result<(), Error> {
    let repaired =
        RepairingReader { file: BufReader::new(file), piece: Vec::new(), at: 0, string: None };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(repaired));
    let mut walk = Walk { reader, path: Vec::new(), failure: None };
    let error = loop {
        match (&mut walk).deserialize(&mut json).map(|()| json.end()) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) if several && error.is_syntax() => {}
            Ok(Err(error)) | Err(error) => break error,
        }
    };
    let place = format!("line {}, column {}", error.line(), error.column());
    Err(walk.failure.unwrap_or_else(|| {
        Error::Invalid(match error.classify() {
            serde_json::error::Category::Eof => format!("the file is cut short at {place}"),
            // serde_json's own message would quote the value, which has not been masked.
            serde_json::error::Category::Data => format!("expected an object or a list at {place}"),
            serde_json::error::Category::Syntax => format!("not valid JSON: {error}"),
            serde_json::error::Category::Io => error.to_string(),
        })
    }))
}

/// The fields of an object, with their keys in lower case. Any other value has no fields.
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn of(value: Value) -> Self {
        let object = if let Value::Object(object) = value { object } else { Map::new() };
        Self(object.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect())
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.0.remove(key).unwrap_or_default()
    }

    /// Takes a string field. Returns an empty string if the field is missing or has another type.
    pub fn text(&mut self, key: &str) -> String {
        if let Value::String(text) = self.take(key) { super::bounded(text) } else { String::new() }
    }
}

/// Reads a finite number, which may be written as a string.
pub fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.is_finite())
}

struct Walk<'r> {
    reader: &'r mut dyn Reader,
    path: Vec<String>,
    failure: Option<Error>,
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        match self.reader.wants(&self.path) {
            Want::Nothing => json.deserialize_ignored_any(IgnoredAny).map(drop),
            Want::Parts => json.deserialize_any(self),
            Want::Whole => {
                let value = de::Deserialize::deserialize(json)?;
                self.failure = self.reader.take(&self.path, value).err();
                if self.failure.is_some() { Err(de::Error::custom("stopped")) } else { Ok(()) }
            }
        }
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.path.push(key.to_lowercase());
            map.next_value_seed(&mut *self)?;
            self.path.pop();
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.path.push(String::new());
        while list.next_element_seed(&mut *self)?.is_some() {}
        self.path.pop();
        Ok(())
    }
}

/// A reader that repairs the invalid JSON that Python writes: `NaN` or `-Infinity` as a Whisper
/// score, and half of a surrogate pair where a title was cut inside an emoji. Each is overwritten
/// in place, so that it does not make the whole import fail.
struct RepairingReader<R> {
    file: R,
    /// The input up to the next comma. Nothing that needs repair contains a comma, so it never
    /// spans two pieces.
    piece: Vec<u8>,
    at: usize,
    /// The length of the current string so far, or `None` outside a string.
    string: Option<usize>,
}

impl<R: BufRead> RepairingReader<R> {
    fn next_piece(&mut self) -> io::Result<()> {
        let invalid = |why: &str| Err(io::Error::new(io::ErrorKind::InvalidData, why));
        self.piece.clear();
        self.at = 0;
        (&mut self.file).take(MAX_STRING_BYTES as u64).read_until(b',', &mut self.piece)?;
        if self.piece.len().max(self.string.unwrap_or(0)) >= MAX_STRING_BYTES {
            return invalid("a value is longer than 32 MiB");
        }
        if str::from_utf8(&self.piece).is_err() {
            return invalid("not UTF-8: save the file as UTF-8");
        }
        let mut at = 0;
        while let Some(rest @ [_, ..]) = self.piece.get_mut(at..) {
            let mut step = 1;
            match (self.string, rest[0]) {
                (None, b'"') => self.string = Some(0),
                (None, b'N') if rest.starts_with(b"NaN") => rest[..3].copy_from_slice(b"[] "),
                (None, b'-' | b'I') => {
                    let mut words = [&b"-Infinity"[..], b"Infinity"].into_iter();
                    if let Some(word) = words.find(|word| rest.starts_with(word)) {
                        rest[..word.len()].copy_from_slice(&b"[]       "[..word.len()]);
                    }
                }
                // Old Windows tools end a file with Ctrl-Z, and Markdown ends it with a fence.
                (None, 0x1a | b'`') => rest[0] = b' ',
                (Some(_), b'"') => self.string = None,
                (Some(_), b'\\') => {
                    step = match (escaped(rest), rest.get(6..).and_then(escaped)) {
                        (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
                        (Some(0xd800..=0xdfff), _) => {
                            rest[2..6].copy_from_slice(b"fffd");
                            6
                        }
                        _ => 2,
                    }
                }
                _ => {}
            }
            self.string = self.string.map(|length| length + step);
            at += step;
        }
        Ok(())
    }
}

/// Returns the code unit of the `\uXXXX` escape that `bytes` begins with, if any.
fn escaped(bytes: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(bytes.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
}

impl<R: BufRead> Read for RepairingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.piece.len() {
            self.next_piece()?;
        }
        let count = (&self.piece[self.at..]).read(buffer)?;
        self.at += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    impl Reader for Vec<Value> {
        fn wants(&mut self, path: &[String]) -> Want {
            if path.is_empty() { Want::Parts } else { Want::Whole }
        }

        fn take(&mut self, _: &[String], value: Value) -> Result<(), Error> {
            self.push(value);
            Ok(())
        }
    }

    fn items(json: &[u8]) -> Result<Value, String> {
        let mut items = Vec::new();
        walk(json, &mut items).map(|()| items.into()).map_err(|error| error.to_string())
    }

    #[test]
    fn only_what_is_not_json_is_repaired() {
        assert_eq!(
            items(br#"[NaN, -Infinity, -1, "a, NaN \" \ud83d", "\ud83d\ude00 \\ud83d \ude00"]"#),
            Ok(json!([[], [], -1, "a, NaN \" \u{fffd}", "😀 \\ud83d \u{fffd}"]))
        );
    }

    #[test]
    fn errors_name_the_place_and_quote_nothing() {
        assert_eq!(items(b"[1,\n2").unwrap_err(), "the file is cut short at line 2, column 1");
        assert!(items(b"[\"caf\xe9\"]").unwrap_err().contains("save the file as UTF-8"));
        assert!(!items(b"\"hunter2\"").unwrap_err().contains("hunter2"));
    }
}
