//! Reads text from pixels, for apps that expose none. Only regions that have not been seen before
//! are sent to tesseract.
//!
//! May use: `picture`, `error`.

#[cfg_attr(feature = "tesseract", path = "library.rs")]
#[cfg_attr(not(feature = "tesseract"), path = "program.rs")]
mod engine;
pub(crate) mod languages;
mod montage;
pub(crate) mod regions;
#[cfg(not(feature = "tesseract"))]
mod tiff;

use rustc_hash::FxHashMap;

use super::CaptureError;
use super::picture::Rect;
use crate::privacy::Rules;
use engine::Engine;
use montage::Montage;
use regions::Region;

const INSTALL: &str = if cfg!(target_os = "macos") {
    "run `brew install tesseract`, or `chronicle config ocr off`"
} else if cfg!(windows) {
    "run `winget install UB-Mannheim.TesseractOCR`, or `chronicle config ocr off`"
} else {
    "run `sudo apt install tesseract-ocr` (or `sudo dnf install tesseract`), or `chronicle config ocr off`"
};

/// The cache of texts holds this many recent regions, which is about a hundred screens. When it is
/// full, the older of its two generations is dropped.
const MAX_RECENT_TEXTS: usize = 4096;
/// One run of tesseract reads up to this many montages. Starting it costs as much as reading one
/// montage, but it holds the whole input of a run in memory.
const MONTAGES_PER_RUN: usize = 16;

/// Returns the languages in `wanted` that are installed, and an error that names any missing ones.
/// It fails if all are missing.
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

/// Collects unread regions, reads them in one batch, and caches their text.
#[derive(Default)]
pub(crate) struct Reader {
    /// The engine, with the languages that were wanted when it was created.
    engine: Option<(Vec<String>, Engine)>,
    unread: FxHashMap<u128, Region>,
    recent: FxHashMap<u128, String>,
    older: FxHashMap<u128, String>,
}

/// The result of OCR for one picture.
#[derive(Debug, Default)]
pub(crate) struct Recognition {
    pub text: String,
    /// The parts that contain a secret, and the parts that were not read and so may contain one.
    pub unsafe_parts: Vec<Rect>,
}

impl Reader {
    /// Queues the regions that are not in the cache, and takes the pixels out of all of `regions`.
    pub fn queue(&mut self, regions: &mut [Region]) {
        // Busy regions from earlier pictures are dropped. A photograph appears again in this
        // picture, and a frame of a video is not worth reading.
        self.unread.retain(|_, region| !region.busy);
        for region in regions {
            let packed = std::mem::take(&mut region.packed);
            if let Some(text) = self.older.remove(&region.id) {
                self.recent.insert(region.id, text);
            } else if !self.recent.contains_key(&region.id) {
                self.unread.entry(region.id).or_insert_with(|| region.clone()).packed = packed;
            }
        }
    }

    /// Returns how many bytes of pixels the queue holds.
    pub fn unread_bytes(&self) -> usize {
        self.unread.values().map(|region| region.packed.len()).sum()
    }

    /// Runs OCR on the whole queue. The queue is empty afterwards, even if OCR fails.
    pub fn read(&mut self, languages: &[String]) -> Result<(), CaptureError> {
        let unread = std::mem::take(&mut self.unread);
        let engine = match self.engine.take().filter(|(wanted, _)| wanted == languages) {
            Some(engine) => engine,
            None => (languages.to_vec(), Engine::new(&usable(languages)?.0.join("+"))?),
        };
        let (_, engine) = self.engine.insert(engine);
        let mut regions: Vec<&Region> = unread.values().collect();
        // Sorting by width wastes the least space in each montage.
        regions.sort_by_key(|region| (region.rect.width, region.id));
        let (mut rest, mut montages) = (&regions[..], Vec::new());
        while !rest.is_empty() {
            let montage = Montage::fill(rest);
            rest = &rest[montage.len()..];
            montages.push(montage);
        }
        for run in montages.chunks(MONTAGES_PER_RUN) {
            for (montage, tsv) in run.iter().zip(engine.read(run)?) {
                self.recent.extend(montage.texts(&tsv));
            }
        }
        Ok(())
    }

    /// Assembles a picture's text from the cache. Returns `None` if a region that is not busy has
    /// not been read.
    pub fn recognition(&self, regions: &[Region], rules: &Rules) -> Option<Recognition> {
        let mut recognition = Recognition::default();
        let mut spans = Vec::new();
        let mut new_line = false;
        for region in regions {
            new_line |= region.starts_line;
            match self.recent.get(&region.id) {
                None if region.busy => recognition.unsafe_parts.push(region.rect),
                None => return None,
                Some(text) if text.is_empty() => {}
                Some(text) => {
                    if !recognition.text.is_empty() {
                        recognition.text.push(if new_line { '\n' } else { ' ' });
                    }
                    new_line = false;
                    spans.push((
                        recognition.text.len()..recognition.text.len() + text.len(),
                        region.rect,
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

    /// Drops old texts to bound memory. Call it only when no picture is waiting for
    /// [`Reader::recognition`].
    pub fn forget_old(&mut self) {
        if self.recent.len() > MAX_RECENT_TEXTS {
            self.older = std::mem::take(&mut self.recent);
        }
    }
}
