//! Encodes montages as the pages of one TIFF file. This is the only format in which tesseract
//! accepts several pictures through a pipe and then unpacks them one at a time.

use std::io::Cursor;

use tiff::TiffResult;
use tiff::encoder::{Compression, TiffEncoder, colortype};

use crate::sources::screen::picture::Gray;

/// Encodes the pages with PackBits, which costs little and shrinks a page that is mostly white.
/// The file states no resolution, because tesseract is told that on its command line.
pub(super) fn encode(pages: impl Iterator<Item = Gray>) -> TiffResult<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?.with_compression(Compression::Packbits);
    for Gray { width, height, bytes } in pages {
        encoder.write_image::<colortype::Gray8>(width.try_into()?, height.try_into()?, &bytes)?;
    }
    Ok(file.into_inner())
}

#[cfg(test)]
mod tests {
    use tiff::decoder::{Decoder, DecodingResult};

    use super::*;

    #[test]
    fn every_page_unpacks_to_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut page = |_| {
            let row: Vec<u8> = (0..random.usize(1..200))
                .flat_map(|_| vec![random.u8(..); [1, 1, 1, 2, 3, 129][random.usize(..6)]])
                .collect();
            Gray { width: row.len(), height: 2, bytes: row.repeat(2) }
        };
        let pages: Vec<Gray> = (0..200).map(&mut page).collect();
        let file = encode(pages.iter().cloned()).unwrap();
        let mut decoder = Decoder::new(Cursor::new(file)).unwrap();
        for (number, page) in pages.iter().enumerate() {
            decoder.seek_to_image(number).unwrap();
            let read = decoder.read_image().unwrap();
            assert!(matches!(read, DecodingResult::U8(bytes) if bytes == page.bytes), "{number}");
        }
        assert!(!decoder.more_images());
    }
}
