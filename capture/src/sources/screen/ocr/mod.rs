//! Text from pixels, for apps that expose none. Only pieces never seen before reach tesseract.

#[cfg_attr(feature = "tesseract", path = "library.rs")]
#[cfg_attr(not(feature = "tesseract"), path = "program.rs")]
mod engine;
pub(crate) mod languages;
mod montage;
pub(crate) mod pieces;
#[cfg(not(feature = "tesseract"))]
mod tiff;

use rustc_hash::FxHashMap;

use super::CaptureError;
use super::picture::Rect;
use crate::privacy::Rules;
use engine::Engine;
use montage::Montage;
use pieces::Piece;

const INSTALL: &str = if cfg!(target_os = "macos") {
    "run `brew install tesseract`, or `chronicle config ocr off`"
} else if cfg!(windows) {
    "run `winget install UB-Mannheim.TesseractOCR`, or `chronicle config ocr off`"
} else {
    "run `sudo apt install tesseract-ocr` (or `sudo dnf install tesseract`), or `chronicle config ocr off`"
};

/// How many pieces' texts are kept before the older half is forgotten: some hundred screens.
const REMEMBERED: usize = 4096;
/// Starting tesseract costs as much as reading one montage, and it holds all of a run's input.
const MONTAGES_A_RUN: usize = 16;

/// The languages that will be read, and a failure for those of `wanted` that cannot be.
pub(crate) fn usable(
    wanted: &[String],
) -> Result<(Vec<String>, Option<CaptureError>), CaptureError> {
    let installed = engine::installed(wanted)?;
    let missing: Vec<_> =
        wanted.iter().filter(|name| !installed.contains(name)).map(String::as_str).collect();
    let failure = missing.first().map(|first| {
        let package = first.replace('_', "-");
        CaptureError::new(
            format!("tesseract has no data for {}", missing.join(", ")),
            format!("run `sudo apt install tesseract-ocr-{package}` or `brew install tesseract-lang`, or set `ocr_languages`"),
        )
    });
    match failure {
        Some(failure) if installed.is_empty() => Err(failure),
        failure => Ok((installed, failure)),
    }
}

/// Collects unread pieces, reads them in one go, and remembers what they said.
#[derive(Default)]
pub(crate) struct Reader {
    /// With the languages that were wanted when it was made.
    engine: Option<(Vec<String>, Engine)>,
    unread: FxHashMap<u128, Piece>,
    recent: FxHashMap<u128, String>,
    older: FxHashMap<u128, String>,
}

/// What a picture says.
#[derive(Debug, Default)]
pub(crate) struct Recognition {
    pub text: String,
    /// The parts that hold a secret, or that were not read and so may.
    pub unsafe_parts: Vec<Rect>,
}

impl Reader {
    /// Queues those of a picture's pieces that are new, and takes the pixels out of all of them.
    pub fn queue(&mut self, pieces: &mut [Piece]) {
        // A photograph is still there in the next picture; a video's frame is not worth reading.
        self.unread.retain(|_, piece| !piece.busy);
        for piece in pieces {
            let packed = std::mem::take(&mut piece.packed);
            if let Some(text) = self.older.remove(&piece.id) {
                self.recent.insert(piece.id, text);
            } else if !self.recent.contains_key(&piece.id) {
                self.unread.entry(piece.id).or_insert_with(|| piece.clone()).packed = packed;
            }
        }
    }

    /// The memory that the queue holds.
    pub fn unread_bytes(&self) -> usize {
        self.unread.values().map(|piece| piece.packed.len()).sum()
    }

    /// Reads the whole queue, which is empty afterwards even if that fails.
    pub fn read(&mut self, languages: &[String]) -> Result<(), CaptureError> {
        let unread = std::mem::take(&mut self.unread);
        let engine = match self.engine.take().filter(|(wanted, _)| wanted == languages) {
            Some(engine) => engine,
            None => (languages.to_vec(), Engine::new(&usable(languages)?.0.join("+"))?),
        };
        let (_, engine) = self.engine.insert(engine);
        let mut pieces: Vec<&Piece> = unread.values().collect();
        // Pieces of like width waste the least of a montage.
        pieces.sort_by_key(|piece| (piece.rect.width, piece.id));
        let (mut rest, mut montages) = (&pieces[..], Vec::new());
        while !rest.is_empty() {
            let montage = Montage::fill(rest);
            rest = &rest[montage.len()..];
            montages.push(montage);
        }
        for run in montages.chunks(MONTAGES_A_RUN) {
            for (montage, tsv) in run.iter().zip(engine.read(run)?) {
                self.recent.extend(montage.texts(&tsv));
            }
        }
        Ok(())
    }

    /// Puts a picture's text together; `None` if none of it could be read.
    pub fn recognition(&self, pieces: &[Piece], rules: &Rules) -> Option<Recognition> {
        let mut recognition = Recognition::default();
        let mut spans = Vec::new();
        let mut new_line = false;
        for piece in pieces {
            new_line |= piece.starts_line;
            match self.recent.get(&piece.id) {
                None if piece.busy => recognition.unsafe_parts.push(piece.rect),
                None => return None,
                Some(text) if text.is_empty() => {}
                Some(text) => {
                    if !recognition.text.is_empty() {
                        recognition.text.push(if new_line { '\n' } else { ' ' });
                    }
                    new_line = false;
                    spans.push((
                        recognition.text.len()..recognition.text.len() + text.len(),
                        piece.rect,
                    ));
                    recognition.text.push_str(text);
                }
            }
        }
        for secret in rules.secrets(&recognition.text, true) {
            let touched = spans
                .iter()
                .filter(|(span, _)| span.start < secret.range.end && secret.range.start < span.end);
            recognition.unsafe_parts.extend(touched.map(|(_, rect)| *rect));
        }
        Some(recognition)
    }

    /// Bounds memory. Call it only when no picture is waiting for its reading.
    pub fn forget_old(&mut self) {
        if self.recent.len() > REMEMBERED {
            self.older = std::mem::take(&mut self.recent);
        }
    }
}
