//! Montages as the pages of one TIFF file: the only form in which tesseract takes several pictures
//! through a pipe, and then unpacks one at a time.

use crate::sources::screen::picture::Gray;

const SHORT: u16 = 3;
const LONG: u16 = 4;
const PACK_BITS: usize = 32773;

/// Each page is its rows, packed, and then a directory that the one before it points to.
pub(super) fn encode(pages: impl Iterator<Item = Gray>) -> Vec<u8> {
    let mut file = b"II*\0\0\0\0\0".to_vec();
    for page in pages {
        let start = file.len();
        page.rows().for_each(|row| pack(row, &mut file));
        let length = file.len() - start;
        file.resize(file.len().next_multiple_of(2), 0);
        let directory = file.len() as u32;
        file[start - 4..start].copy_from_slice(&directory.to_le_bytes());
        let fields: [(u16, u16, usize); 8] = [
            (256, LONG, page.width),
            (257, LONG, page.height),
            (258, SHORT, 8), // bits a pixel
            (259, SHORT, PACK_BITS),
            (262, SHORT, 1), // zero is black
            (273, LONG, start),
            (278, LONG, page.height), // rows a strip
            (279, LONG, length),
        ];
        file.extend((fields.len() as u16).to_le_bytes());
        for (tag, kind, value) in fields {
            file.extend([tag, kind].map(u16::to_le_bytes).as_flattened());
            file.extend([1, value as u32].map(u32::to_le_bytes).as_flattened());
        }
        file.extend([0; 4]);
    }
    file
}

/// PackBits: a count and up to 128 bytes, or a negative count and one byte to repeat.
fn pack(mut row: &[u8], into: &mut Vec<u8>) {
    while let [first, ..] = row {
        let most = &row[..row.len().min(128)];
        let mut taken = most.iter().take_while(|shade| *shade == first).count();
        if taken >= 3 {
            into.extend([(257 - taken) as u8, *first]);
        } else {
            let next_run = most.windows(3).position(|run| run[0] == run[1] && run[1] == run[2]);
            taken = next_run.unwrap_or(most.len());
            into.push(taken as u8 - 1);
            into.extend_from_slice(&most[..taken]);
        }
        row = &row[taken..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_rows_unpack_to_themselves() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let row: Vec<u8> = (0..random.usize(..200))
                .flat_map(|_| vec![random.u8(..); [1, 1, 1, 2, 3, 129][random.usize(..6)]])
                .collect();
            let (mut packed, mut unpacked) = (Vec::new(), Vec::new());
            pack(&row, &mut packed);
            let mut bytes = packed.into_iter();
            while let Some(count) = bytes.next().map(usize::from) {
                match count {
                    ..128 => unpacked.extend(bytes.by_ref().take(count + 1)),
                    _ => unpacked.extend(vec![bytes.next().unwrap(); 257 - count]),
                }
            }
            assert_eq!(unpacked, row);
        }
    }
}
