//! Finds the pieces of the vocabulary with which a text begins.

use fst::raw::{Fst, Output};

use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};

pub struct Vocabulary {
    /// This token stands for text that no piece matches.
    pub unknown: u32,
    pieces: Fst<Vec<u8>>,
}

impl Vocabulary {
    pub fn prepare(mut pieces: Vec<(&str, usize)>, body: &mut Writer) -> Result<()> {
        pieces.sort_unstable();
        let pieces = pieces.into_iter().map(|(piece, id)| (piece, id as u64));
        body.bytes(Fst::from_iter_map(pieces).map_err(Error::unsupported)?.as_bytes());
        Ok(())
    }

    pub fn read(body: &mut Reader) -> Result<Vocabulary> {
        let unknown = body.number()?;
        let pieces = Fst::new(body.bytes()?.to_vec()).map_err(|_| Error::MALFORMED)?;
        Ok(Vocabulary { unknown, pieces })
    }

    /// Returns the length in bytes and the id of each piece that begins the text, shortest first.
    pub fn prefixes(&self, text: impl Iterator<Item = u8>) -> impl Iterator<Item = (usize, u32)> {
        let walk = text.scan((self.pieces.root(), Output::zero()), |(node, id), byte| {
            let step = node.transition(node.find_input(byte)?);
            (*node, *id) = (self.pieces.node(step.addr), id.cat(step.out));
            Some(node.is_final().then(|| id.cat(node.final_output()).value() as u32))
        });
        (1..).zip(walk).filter_map(|(length, id)| Some((length, id?)))
    }
}
