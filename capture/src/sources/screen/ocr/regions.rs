//! Cuts a picture along its blank rows and columns into regions, most of which hold one line of
//! text.
//!
//! A region is identified by its pixels and not by its position. A line that scrolls, or a window
//! that returns, is therefore not read twice.

use std::ops::Range;

use crate::sources::screen::picture::{Gray, Rect};

/// Neighbouring pixels whose shades differ by at least this much form the edge of a stroke.
const CONTRAST: u8 = 24;
/// A vertical edge at least this long belongs to a border and not to a letter.
const BORDER: usize = 56;
/// A blank at least this wide, which is several spaces, separates two regions.
const GUTTER: usize = 32;
/// A region taller than this holds several lines, or a picture.
const LINE: i32 = 56;

/// A part of a picture that is not blank.
#[derive(Debug, Clone)]
pub(crate) struct Region {
    pub rect: Rect,
    pub id: u128,
    /// Whether the region begins a new line, rather than continuing the line of the previous
    /// region.
    pub starts_line: bool,
    /// Whether the region lacks a uniform background, as a photograph or a video does.
    pub busy: bool,
    pub background: u8,
    /// The compressed pixels, once [`pack`] has added them. They are compressed because they may
    /// wait a long time, and text shrinks to a tenth.
    pub packed: Vec<u8>,
}

/// Returns the regions of a picture in reading order, without their pixels.
pub(crate) fn cut(gray: &Gray) -> Vec<Region> {
    let mut found = Vec::new();
    split(&edges(gray), gray.rect(), 0, &mut found);
    let mut starts_line = true;
    let mut regions = Vec::new();
    for (rect, starts) in found {
        starts_line |= starts;
        if rect.height >= 5 && rect.width >= 4 {
            regions.push(Region::new(gray, rect.grown(1), std::mem::take(&mut starts_line)));
        }
    }
    regions
}

/// Compresses the pixels of each region of `gray`, and stores them in the region.
pub(crate) fn pack(mut regions: Vec<Region>, gray: &Gray) -> Vec<Region> {
    for region in &mut regions {
        region.packed = zstd::bulk::compress(&gray.crop(region.rect).bytes, 1).unwrap_or_default();
        region.packed.shrink_to_fit();
    }
    regions
}

/// Estimates how many characters the regions hold, from their size alone.
pub(crate) fn capacity(regions: &[Region]) -> usize {
    let letters = |rect: Rect| {
        let line = i64::from(if rect.height > LINE { 24 } else { rect.height.max(12) });
        rect.area() * 2 / (line * line)
    };
    regions.iter().filter(|region| !region.busy).map(|region| letters(region.rect) as usize).sum()
}

impl Region {
    fn new(gray: &Gray, rect: Rect, starts_line: bool) -> Region {
        let rect = rect.intersection(gray.rect()).unwrap_or_default();
        let pixels = gray.crop(rect);
        let mut counts = [0_usize; 256];
        pixels.bytes.iter().for_each(|shade| counts[*shade as usize] += 1);
        let background = (0..256).max_by_key(|shade| counts[*shade]).unwrap_or(255);
        let near: usize =
            counts[background.saturating_sub(4)..(background + 5).min(256)].iter().sum();
        let hash = blake3::Hasher::new()
            .update(&pixels.width.to_le_bytes())
            .update(&pixels.bytes)
            .finalize();
        Region {
            rect,
            id: u128::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at])),
            starts_line,
            busy: rect.height > LINE && near * 10 < pixels.bytes.len() * 3,
            background: background as u8,
            packed: Vec::new(),
        }
    }

    /// Returns the region's pixels, or `None` if it holds none.
    pub fn pixels(&self) -> Option<Gray> {
        let (width, height) = (self.rect.width as usize, self.rect.height as usize);
        let bytes = zstd::bulk::decompress(&self.packed, width * height).ok()?;
        (bytes.len() == width * height).then_some(Gray { width, height, bytes })
    }
}

/// Returns a map that has a 1 wherever a pixel differs from its left neighbour, except along
/// borders. Horizontal rules and smooth gradients have no such edges, so they count as blank.
fn edges(gray: &Gray) -> Gray {
    let width = gray.width;
    let mut bytes = Vec::with_capacity(gray.bytes.len());
    for row in gray.rows() {
        bytes.push(0);
        bytes.extend(
            row.iter()
                .zip(&row[1..])
                .map(|(left, right)| u8::from(left.abs_diff(*right) >= CONTRAST)),
        );
    }
    let mut runs = vec![0_usize; width];
    for y in 0..gray.height {
        for x in 0..width {
            runs[x] = (runs[x] + 1) * bytes[y * width + x] as usize;
            if runs[x] >= BORDER {
                let rows = if runs[x] == BORDER { BORDER } else { 1 };
                (y + 1 - rows..=y).for_each(|y| bytes[y * width + x] = 0);
            }
        }
    }
    Gray { width, height: gray.height, bytes }
}

/// Splits `rect` into horizontal bands and the bands into columns, and then splits each column in
/// the same way. Adds each part that cannot be split to `found`, with whether it starts a line.
fn split(edges: &Gray, rect: Rect, depth: usize, found: &mut Vec<(Rect, bool)>) {
    let row = |y: usize| {
        &edges.bytes[(rect.y as usize + y) * edges.width + rect.x as usize..][..rect.width as usize]
    };
    for band in bands((0..rect.height as usize).map(|y| row(y).contains(&1))) {
        let mut inked = vec![0; rect.width as usize];
        band.clone()
            .for_each(|y| inked.iter_mut().zip(row(y)).for_each(|(any, edge)| *any |= edge));
        let columns = runs(inked.iter().map(|any| *any == 1), GUTTER);
        for (at, column) in columns.iter().enumerate() {
            let part = Rect::new(
                rect.x + column.start as i32,
                rect.y + band.start as i32,
                column.len() as i32,
                band.len() as i32,
            );
            let first = found.len();
            if columns.len() > 1 && depth < 4 {
                split(edges, part, depth + 1, found);
            } else {
                found.push((part, true));
            }
            if let Some((_, starts_line)) = found.get_mut(first) {
                *starts_line = at == 0 || part.height > LINE;
            }
        }
    }
}

/// Returns the runs of rows that are not blank. Dots, accents and underscores are joined to their
/// line.
fn bands(inked: impl Iterator<Item = bool>) -> Vec<Range<usize>> {
    let mut bands = runs(inked, 1);
    bands.dedup_by(|next, kept| {
        let (low, high) = (next.len().min(kept.len()), next.len().max(kept.len()));
        let belongs = (low <= 4 || low * 4 <= high.min(32))
            && next.start - kept.end <= 2.max(high.min(32) / 4);
        if belongs {
            kept.end = next.end;
        }
        belongs
    });
    bands
}

/// Returns the runs of `true`. It takes at least `gap` values of `false` to separate two runs.
fn runs(inked: impl Iterator<Item = bool>, gap: usize) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in inked.enumerate().filter(|(_, inked)| *inked) {
        match runs.last_mut() {
            Some(run) if at - run.end < gap => run.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws a page with a border down its side and a row of strokes for each `(x, y, strokes)`.
    fn page(words: &[(i32, i32, i32)]) -> Gray {
        let mut gray = Gray { width: 400, height: 200, bytes: vec![255; 400 * 200] };
        gray.black_out(Rect::new(390, 0, 2, 200));
        for (x, y, strokes) in words {
            (0..*strokes).for_each(|at| gray.black_out(Rect::new(x + at * 6, *y, 2, 12)));
        }
        gray
    }

    #[test]
    fn lines_and_cells_are_regions_and_borders_are_not() {
        let regions = cut(&page(&[(10, 10, 5), (200, 10, 3), (10, 30, 8)]));
        let shape: Vec<_> = regions
            .iter()
            .map(|region| (region.rect.x, region.rect.y, region.starts_line))
            .collect();
        assert_eq!(shape, [(9, 9, true), (199, 9, false), (9, 29, true)]);
    }

    #[test]
    fn a_line_keeps_its_id_when_it_scrolls() {
        let before = cut(&page(&[(10, 10, 5), (10, 30, 8)]));
        let after = cut(&page(&[(10, 13, 8), (10, 33, 9)]));
        assert_eq!(after[0].id, before[1].id);
        assert!(before.iter().all(|region| region.id != after[1].id));
    }

    #[test]
    fn noise_of_any_size_is_cut_without_a_panic_and_counts_as_busy() {
        let mut random = fastrand::Rng::with_seed(3);
        for (width, height) in [(0, 0), (1, 1), (1, 90), (90, 1), (120, 90)] {
            let regions = cut(&Gray {
                width,
                height,
                bytes: (0..width * height).map(|_| random.u8(..)).collect(),
            });
            assert_eq!((regions.len(), capacity(&regions)), (usize::from(width == 120), 0));
        }
    }
}
