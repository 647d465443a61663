//! Chooses between the system's OCR engine and tesseract, and runs the chosen one.

use super::{Word, languages, system, tesseract};
use crate::home::settings::{OcrEngine, Settings};
use crate::sources::screen::CaptureError;
use crate::sources::screen::picture::Gray;

const HAS_SYSTEM_ENGINE: bool = cfg!(any(target_os = "macos", windows));
const SYSTEM_NAME: &str = if cfg!(windows) { "Windows OCR" } else { "Apple Vision" };
const ADD_TO_SYSTEM: &str = if cfg!(windows) {
    "add the language under Settings > Time & language > Language & region, or set `ocr_languages`"
} else {
    "set `ocr_languages`, or run `brew install tesseract tesseract-lang` for more languages"
};

pub(super) const SPELLINGS: &str = "a name such as German, or a code such as deu";

/// The engine and the languages that the settings ask for.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Wish {
    engine: OcrEngine,
    languages: Vec<String>,
}

impl Wish {
    pub fn new(settings: &Settings) -> Wish {
        let engine = match settings.ocr_engine {
            OcrEngine::Auto if !HAS_SYSTEM_ENGINE => OcrEngine::Tesseract,
            engine => engine,
        };
        Wish { engine, languages: languages::wanted(&settings.ocr_languages) }
    }

    /// Returns the best that this machine offers. It fails if none of the languages can be read.
    pub fn choose(&self) -> Result<Choice, CaptureError> {
        self.choose_among(system::installed, tesseract::installed)
    }

    fn choose_among(
        &self,
        system: impl Fn(&[String]) -> Result<Vec<String>, CaptureError>,
        tesseract: impl Fn(&[String]) -> Result<Vec<String>, CaptureError>,
    ) -> Result<Choice, CaptureError> {
        let system = || {
            let codes = self.codes(&[]);
            let tags = system(&languages::tags(&codes))?;
            Choice::new(true, codes, |name| {
                languages::tag(name).is_some_and(|tag| tags.contains(&tag))
            })
        };
        let tesseract = || {
            let mut all = self.codes(&[]);
            let typed: Vec<_> = self.languages.iter().filter(|it| !all.contains(it)).collect();
            all.extend(typed.into_iter().cloned());
            let names = tesseract(&all)?;
            Choice::new(false, self.codes(&names), |name| names.contains(name))
        };
        match self.engine {
            OcrEngine::System => system(),
            OcrEngine::Tesseract => tesseract(),
            OcrEngine::Auto => match system() {
                Ok(own) if own.missing.is_empty() => Ok(own),
                Ok(own) => {
                    let better = |other: &Choice| other.missing.len() < own.missing.len();
                    Ok(tesseract().ok().filter(better).unwrap_or(own))
                }
                // The system's failure is the one to report, because its fix needs no other program.
                Err(failure) => tesseract().map_err(|_| failure),
            },
        }
    }

    /// Returns tesseract's codes for the languages. A name that is `installed` stays as it is,
    /// because the data for a whole script has a name such as `Latin`.
    fn codes(&self, installed: &[String]) -> Vec<String> {
        let mut codes = Vec::new();
        for name in &self.languages {
            let code = languages::code(name).filter(|_| !installed.contains(name));
            let code = code.unwrap_or(name).to_owned();
            if !codes.contains(&code) {
                codes.push(code);
            }
        }
        codes
    }
}

/// An engine, with the wanted languages that it reads and those that it does not.
#[derive(Debug)]
pub(super) struct Choice {
    is_system: bool,
    pub languages: Vec<String>,
    missing: Vec<String>,
}

impl Choice {
    fn new(
        is_system: bool,
        wanted: Vec<String>,
        reads: impl Fn(&String) -> bool,
    ) -> Result<Choice, CaptureError> {
        let (languages, missing) = wanted.into_iter().partition(reads);
        let choice = Choice { is_system, languages, missing };
        choice.lack().filter(|_| choice.languages.is_empty()).map_or(Ok(choice), Err)
    }

    pub fn name(&self) -> &'static str {
        if self.is_system { SYSTEM_NAME } else { "tesseract" }
    }

    /// Returns an error that names the missing languages, if there are any.
    pub fn lack(&self) -> Option<CaptureError> {
        let first = self.missing.first()?;
        let fix = match first.replace('_', "-") {
            _ if languages::code(first).is_none() => {
                format!("replace `{first}` in `ocr_languages` with {SPELLINGS}")
            }
            _ if self.is_system => ADD_TO_SYSTEM.into(),
            _ if cfg!(target_os = "macos") => {
                "run `brew install tesseract-lang`, or set `ocr_languages`".into()
            }
            _ if cfg!(windows) => {
                "add the language with tesseract's installer, or set `ocr_languages`".into()
            }
            package => {
                format!("run `sudo apt install tesseract-ocr-{package}`, or set `ocr_languages`")
            }
        };
        let cause = format!("{} has no data for {}", self.name(), self.missing.join(", "));
        Some(CaptureError::new(cause, fix))
    }

    /// Returns the error for an engine that runs, but does not read what it is shown.
    pub fn misreads(&self) -> CaptureError {
        let fix = if self.is_system {
            "install tesseract, and run `chronicle config ocr_engine tesseract`"
        } else {
            "install it and its language data again"
        };
        CaptureError::new(format!("{} could not read a test line", self.name()), fix)
    }

    pub fn start(&self) -> Result<Engine, CaptureError> {
        Ok(if self.is_system {
            Engine::System { tags: languages::tags(&self.languages) }
        } else {
            Engine::Tesseract(tesseract::Engine::new(&self.languages.join("+"))?)
        })
    }
}

pub(super) enum Engine {
    System { tags: Vec<String> },
    Tesseract(tesseract::Engine),
}

impl Engine {
    /// Returns the words of each page. The pages are drawn one at a time, to save memory.
    pub fn read(
        &mut self,
        pages: impl ExactSizeIterator<Item = Gray>,
    ) -> Result<Vec<Vec<Word>>, CaptureError> {
        match self {
            Engine::System { tags } => pages.map(|page| system::read(&page, tags)).collect(),
            Engine::Tesseract(tesseract) => tesseract.read(pages),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns an engine that reads the given languages, or one that is missing.
    fn reading(has: Option<&str>) -> impl Fn(&[String]) -> Result<Vec<String>, CaptureError> {
        move |wanted| {
            let has = has.ok_or_else(|| CaptureError::new("missing", ""))?;
            Ok(wanted.iter().filter(|it| has.split(' ').any(|has| has == *it)).cloned().collect())
        }
    }

    #[test]
    fn tesseract_is_chosen_only_if_it_is_asked_for_or_reads_more() {
        use OcrEngine::{Auto, System, Tesseract};
        for (engine, system, tesseract, expected) in [
            (Auto, Some("zh-Hans en"), Some("chi_sim eng"), Some((true, 2))),
            (Auto, Some("en"), Some("chi_sim eng"), Some((false, 2))),
            (Auto, Some("en"), Some("eng"), Some((true, 1))),
            (Auto, Some("en"), None, Some((true, 1))),
            (Auto, None, Some("eng"), Some((false, 1))),
            (Auto, Some("de"), None, None),
            (System, None, Some("chi_sim eng"), None),
            (Tesseract, Some("zh-Hans en"), Some("eng"), Some((false, 1))),
        ] {
            let wish = Wish { engine, languages: vec!["chi_sim".into(), "eng".into()] };
            let choice = wish.choose_among(reading(system), reading(tesseract)).ok();
            let found = choice.map(|choice| (choice.is_system, choice.languages.len()));
            assert_eq!(found, expected, "{engine:?} {system:?} {tesseract:?}");
        }
    }
}
