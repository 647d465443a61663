//! Tells whether OCR works on this machine, and what it lacks.

use super::engine::{SPELLINGS, Wish};
use super::{Reader, languages, regions, tesseract};
use crate::home::settings::Settings;
use crate::privacy::Rules;
use crate::sources::screen::CaptureError;
use crate::sources::screen::picture::Gray;

/// Checks that the engine can read a line of known text, and names it and its languages. It does so
/// even if OCR is off in the settings.
pub(crate) fn check(settings: &Settings) -> Result<String, CaptureError> {
    let choice = Wish::new(settings).choose()?;
    let test_image = test_image();
    let (mut reader, mut line) =
        (Reader::default(), regions::pack(regions::cut(&test_image), &test_image));
    reader.queue(&mut line);
    reader.read(settings)?;
    let read = reader.recognition(&line, &Rules::default());
    if !read.is_some_and(|read| read.text.contains("147")) {
        return Err(choice.misreads());
    }
    choice
        .lack()
        .map_or(Ok(format!("{}, reading {}", choice.name(), choice.languages.join(", "))), Err)
}

/// Describes what OCR will lack in a recording with these settings, without reading anything.
pub(crate) fn shortcomings(settings: &Settings) -> Option<String> {
    match settings.ocr.then(|| Wish::new(settings).choose())? {
        Ok(choice) => Some(choice.lack()?.to_string()),
        Err(failure) => {
            Some(format!("windows that expose no text will be recorded without it: {failure}"))
        }
    }
}

/// Says what is wrong if one of the entries is neither a language nor data that tesseract has.
pub(crate) fn unknown_language(entries: &[String]) -> Option<String> {
    let is_installed = |name: &String| {
        tesseract::installed(std::slice::from_ref(name)).is_ok_and(|found| !found.is_empty())
    };
    let mut names = languages::wanted(entries).into_iter().filter(|name| !name.is_empty());
    let name = names.find(|name| languages::code(name).is_none() && !is_installed(name))?;
    Some(format!("`{name:.60}` is not a language that OCR knows; write {SPELLINGS}"))
}

/// Draws the digits 1472, which an engine can read with the data of any language.
fn test_image() -> Gray {
    const ROWS: [&str; 9] = [
        "                           ",
        "   #      #  #####  ###    ",
        "  ##     ##      # #   #   ",
        "   #    # #     #      #   ",
        "   #   #  #     #     #    ",
        "   #   #####   #     #     ",
        "   #      #    #    #      ",
        "  ###     #    #   #####   ",
        "                           ",
    ];
    let row = |row: &str| {
        row.bytes()
            .flat_map(|cell| [if cell == b'#' { 0 } else { 255 }; 2])
            .collect::<Vec<u8>>()
            .repeat(2)
    };
    Gray {
        width: ROWS[0].len() * 2,
        height: ROWS.len() * 2,
        bytes: ROWS.into_iter().flat_map(row).collect(),
    }
}
