//! Pastes pieces one below the other, dark on white, so that one run of tesseract reads them all.

use super::pieces::Piece;
use crate::live::picture::Gray;

/// Blank pixels around each piece.
const MARGIN: usize = 10;
/// Tesseract's memory grows with the sheet.
const MAX_PIXELS: usize = 2_400_000;
const MAX_HEIGHT: usize = 16_000;

pub(super) struct Sheet<'a> {
    pub pixels: Gray,
    /// Each piece with the row at which its share of the sheet ends.
    places: Vec<(&'a Piece, usize)>,
}

/// Tesseract reads small letters better at twice their size; larger ones only more slowly.
fn scale(piece: &Piece) -> usize {
    let height = piece.pixels.height;
    let small_line = height < 16;
    let block = height > 56 && !piece.busy && piece.pixels.bytes.len() * 4 <= MAX_PIXELS;
    if small_line || block { 2 } else { 1 }
}

impl<'a> Sheet<'a> {
    /// A sheet of as many of the first pieces as fit, and at least one.
    pub fn fill(pieces: &[&'a Piece]) -> Sheet<'a> {
        let (mut width, mut height) = (0, 0);
        let mut places = Vec::new();
        for piece in pieces {
            let wider = width.max(piece.pixels.width * scale(piece) + 2 * MARGIN);
            let higher = height + piece.pixels.height * scale(piece) + 2 * MARGIN;
            if !places.is_empty() && (wider * higher > MAX_PIXELS || higher > MAX_HEIGHT) {
                break;
            }
            (width, height) = (wider, higher);
            places.push((*piece, height));
        }
        let mut pixels = Gray { width, height, bytes: vec![255; width * height] };
        let mut top = 0;
        for (piece, bottom) in &places {
            paste(piece, &mut pixels, top + MARGIN);
            top = *bottom;
        }
        Sheet { pixels, places }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The text of each piece, from tesseract's TSV for the whole sheet.
    pub fn texts(&self, tsv: &str) -> Vec<String> {
        let words: Vec<Word> = tsv.lines().filter_map(Word::parse).collect();
        let place = |word: &Word| self.places.partition_point(|(_, bottom)| *bottom <= word.middle);
        let mut texts = vec![String::new(); self.len()];
        for line in words.chunk_by(|a, b| a.line == b.line && place(a) == place(b)) {
            let at = place(&line[0]);
            let Some(text) = texts.get_mut(at) else { continue };
            // Icons and photographs come back as scraps that tesseract itself doubts.
            let letters = line
                .iter()
                .flat_map(|word| word.text.chars())
                .filter(|c| c.is_alphanumeric())
                .count();
            if line.iter().all(|word| word.confidence < 60.0)
                && (letters <= 3 || self.places[at].0.busy)
            {
                continue;
            }
            for (at, word) in line.iter().enumerate() {
                let unspaced =
                    |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}');
                if at == 0 && !text.is_empty() {
                    text.push('\n');
                } else if at > 0 && !(text.ends_with(unspaced) && word.text.starts_with(unspaced)) {
                    text.push(' ');
                }
                text.push_str(word.text);
            }
        }
        texts
    }
}

/// Shades become their distance from the piece's background, stretched to full contrast, which
/// makes dark themes and grey text look like print.
fn paste(piece: &Piece, sheet: &mut Gray, top: usize) {
    let Gray { width, height, bytes } = &piece.pixels;
    let strongest =
        bytes.iter().map(|shade| shade.abs_diff(piece.background)).max().unwrap_or(0).max(1);
    let print: [u16; 256] = std::array::from_fn(|shade| {
        let ink = u16::from((shade as u8).abs_diff(piece.background).min(strongest));
        if piece.busy { shade as u16 } else { 255 - ink * 255 / u16::from(strongest) }
    });
    let scale = scale(piece);
    // At twice the size, a pixel is three parts its own source and one part the nearer neighbour.
    let sources = |at: usize, length: usize| {
        let own = at / scale;
        (
            own,
            if scale == 1 {
                own
            } else if at.is_multiple_of(2) {
                own.saturating_sub(1)
            } else {
                (own + 1).min(length - 1)
            },
        )
    };
    let columns: Vec<_> = (0..width * scale).map(|x| sources(x, *width)).collect();
    for y in 0..height * scale {
        let (own, near) = sources(y, *height);
        let blend = |x: usize| {
            3 * print[bytes[own * width + x] as usize] + print[bytes[near * width + x] as usize]
        };
        let row = &mut sheet.bytes[(top + y) * sheet.width + MARGIN..];
        row.iter_mut()
            .zip(&columns)
            .for_each(|(to, (own, near))| *to = ((3 * blend(*own) + blend(*near)) / 16) as u8);
    }
}

/// One row of tesseract's TSV.
struct Word<'a> {
    /// Block, paragraph and line number.
    line: [&'a str; 3],
    middle: usize,
    confidence: f32,
    text: &'a str,
}

impl Word<'_> {
    fn parse(row: &str) -> Option<Word<'_>> {
        let cells: Vec<&str> = row.splitn(12, '\t').collect();
        let ["5", _, block, paragraph, line, _, _, top, _, height, confidence, text] = cells[..]
        else {
            return None;
        };
        let middle = top.parse::<usize>().ok()? + height.parse::<usize>().ok()? / 2;
        let word = Word {
            line: [block, paragraph, line],
            middle,
            confidence: confidence.parse().ok()?,
            text: text.trim(),
        };
        (!word.text.is_empty()).then_some(word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::picture::Rect;

    #[test]
    fn words_go_back_to_their_pieces() {
        let pixels = Gray { width: 2, height: 10, bytes: [20, 120].repeat(10) };
        let piece = Piece {
            rect: Rect::default(),
            id: 0,
            starts_line: true,
            busy: false,
            background: 20,
            pixels,
        };
        let sheet = Sheet::fill(&[&piece, &piece, &piece]);
        let row = &sheet.pixels.bytes[MARGIN * sheet.pixels.width + MARGIN..];
        assert_eq!((row[0], row[3]), (255, 0), "a dark theme is inverted");
        let word = |line, top, confidence, text| {
            format!("5\t1\t1\t1\t{line}\t1\t0\t{top}\t9\t20\t{confidence}\t{text}\n")
        };
        let tsv = [
            "level\tpage_num\n4\t1\t1\t1\t1\t0\t0\t0\t9\t9\t-1\t\n".into(),
            word(1, 10, "96.5", "Acme"),
            word(1, 10, "20", "export"),
            word(2, 50, "10", "@)"),
            word(3, 90, "90", "导"),
            word(3, 90, "90", "出"),
            word(4, 9999, "90", "outside"),
        ];
        assert_eq!(sheet.texts(&tsv.concat()), ["Acme export", "", "导出"]);
    }
}
