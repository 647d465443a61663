//! Tesseract linked in (the `tesseract` feature), which loads its models once rather than for every sheet.

use tesseract::{PageSegMode, Tesseract};

use super::INSTALL;
use super::sheet::Sheet;
use crate::sources::screen::Fault;
use crate::sources::screen::picture::Gray;

/// Those of `wanted` that are installed.
pub(super) fn installed(wanted: &[String]) -> Result<Vec<String>, Fault> {
    Ok(wanted.iter().filter(|name| load(name).is_ok()).cloned().collect())
}

pub(super) struct Engine {
    languages: String,
    /// Its methods take it by value, and lose it when they fail.
    loaded: Option<Tesseract>,
}

impl Engine {
    pub fn new(languages: &str) -> Result<Engine, Fault> {
        Ok(Engine { languages: languages.into(), loaded: Some(load(languages)?) })
    }

    /// The words of each sheet, as TSV.
    pub fn read(&mut self, sheets: &[Sheet]) -> Result<Vec<String>, Fault> {
        sheets.iter().map(|sheet| self.read_one(&sheet.draw())).collect()
    }

    fn read_one(&mut self, sheet: &Gray) -> Result<String, Fault> {
        let tesseract = self.loaded.take().map_or_else(|| load(&self.languages), Ok)?;
        let (width, height) = (sheet.width as i32, sheet.height as i32);
        let tesseract =
            tesseract.set_frame(&sheet.bytes, width, height, 1, width).map_err(failed)?;
        let tesseract =
            self.loaded.insert(tesseract.set_source_resolution(200).recognize().map_err(failed)?);
        tesseract.get_tsv_text(0).map_err(failed)
    }
}

fn load(languages: &str) -> Result<Tesseract, Fault> {
    let mut tesseract = Tesseract::new(None, Some(languages)).map_err(failed)?;
    tesseract.set_page_seg_mode(PageSegMode::PsmSingleBlock);
    Ok(tesseract)
}

fn failed(error: impl std::fmt::Display) -> Fault {
    Fault::new(format!("tesseract failed: {error}"), INSTALL)
}
