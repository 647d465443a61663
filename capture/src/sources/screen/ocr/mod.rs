//! Reads text from pixels, for apps that expose none. Only regions that have not been seen before
//! are sent to the engine, which is the system's own or tesseract.
//!
//! May use: `picture`, `error`.

mod batch;
mod edges;
mod engine;
mod health;
mod languages;
mod layout;
mod line;
mod montage;
mod recognition;
pub(crate) mod regions;
mod spelling;
#[cfg_attr(target_os = "macos", path = "vision.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "absent.rs")]
mod system;
#[cfg_attr(feature = "tesseract", path = "library.rs")]
#[cfg_attr(not(feature = "tesseract"), path = "program.rs")]
mod tesseract;
#[cfg(not(feature = "tesseract"))]
mod tiff;
mod tsv;
#[cfg(any(test, target_os = "macos"))]
mod vision_results;

use rustc_hash::FxHashMap;

use super::CaptureError;
use super::picture::Rect;
use crate::home::settings::Settings;
use crate::privacy::Rules;
use engine::{Engine, Wish};
pub(crate) use health::{check, shortcomings, unknown_language};
use recognition::{Piece, Recognition};
use regions::Region;
use spelling::Speller;

/// The fix for a tesseract that is missing or broken.
const INSTALL: &str = if cfg!(target_os = "macos") {
    "run `brew install tesseract`, or `chronicle config ocr_engine system`"
} else if cfg!(windows) {
    "run `winget install UB-Mannheim.TesseractOCR`, or `chronicle config ocr_engine system`"
} else {
    "run `sudo apt install tesseract-ocr` (or `sudo dnf install tesseract`), or `chronicle config ocr off`"
};

/// The cache of texts holds this many recent regions, which is about a hundred screens. When it is
/// full, the older of its two generations is dropped.
const MAX_RECENT_TEXTS: usize = 4096;

/// A word that an engine has read on a page. An engine returns words in reading order.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Word {
    /// A number that the words of one line share.
    line: u32,
    /// The word's place, in pixels from the top left of the page.
    rect: Rect,
    /// How sure the engine is, from 0 to 100.
    confidence: f32,
    text: String,
}

/// Collects unread regions, reads them in one batch, and caches their text.
#[derive(Default)]
pub(crate) struct Reader {
    /// The engine, with what the settings asked for when it was started.
    engine: Option<(Wish, Engine)>,
    speller: Speller,
    unread: FxHashMap<u128, Region>,
    recent: FxHashMap<u128, String>,
    older: FxHashMap<u128, String>,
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
    pub fn read(&mut self, settings: &Settings) -> Result<(), CaptureError> {
        let unread = std::mem::take(&mut self.unread);
        let wish = Wish::new(settings);
        let engine = match self.engine.take().filter(|(earlier, _)| *earlier == wish) {
            Some((_, engine)) => engine,
            None => {
                self.speller = Speller::default();
                wish.choose()?.start()?
            }
        };
        let (_, engine) = self.engine.insert((wish, engine));
        self.recent.extend(batch::read(unread.values().collect(), engine, &mut self.speller)?);
        Ok(())
    }

    /// Assembles a picture's text from the cache. Returns `None` if a region that is not busy has
    /// not been read.
    pub fn recognition(&self, regions: &[Region], rules: &Rules) -> Option<Recognition> {
        let (mut pieces, mut unread, mut new_line) = (Vec::new(), Vec::new(), true);
        for region in regions {
            new_line |= region.starts_line;
            match self.recent.get(&region.id) {
                None if region.busy => unread.push(region.rect),
                None => return None,
                Some(text) if text.is_empty() => {}
                Some(text) => {
                    let starts_line = std::mem::take(&mut new_line);
                    pieces.push(Piece { text, rect: region.rect, starts_line });
                }
            }
        }
        let mut recognition = recognition::assemble(&pieces, rules);
        recognition.unsafe_parts.extend(unread);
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
