//! Chooses the highest-scoring lines of an outline that fit in a number of bytes.

use crate::Result;
use crate::budget::Meter;

/// One or more lines of an outline that are kept or dropped together.
pub struct Item {
    /// The index of an earlier item that must be included with this one, such as its heading.
    pub parent: Option<usize>,
    /// The size of the item, including its line break.
    pub bytes: usize,
    /// Items with higher scores are chosen first. An item without a score is included only if one
    /// of its descendants is.
    pub score: Option<f64>,
}

/// Finds what an item and its ancestors would add, in a time that is logarithmic in its depth.
struct Ancestry<'i> {
    items: &'i [Item],
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    depth: usize,
    /// The size of the item together with all its ancestors.
    bytes: usize,
    /// An ancestor to skip to, or the item itself if it has none. The lengths of the skips follow the
    /// skew-binary numbers, as in Myers's random-access stack.
    skip: usize,
}

impl<'i> Ancestry<'i> {
    fn of(items: &'i [Item], meter: &Meter) -> Result<Self> {
        let mut links: Vec<Link> = Vec::new();
        for (at, item) in items.iter().enumerate() {
            meter.charge(size_of::<Link>())?;
            links.push(item.parent.map_or(
                Link { depth: 0, bytes: item.bytes, skip: at },
                |parent| {
                    let (near, middle) = (links[parent], links[links[parent].skip]);
                    let is_even =
                        near.depth - middle.depth == middle.depth - links[middle.skip].depth;
                    let skip = if is_even { middle.skip } else { parent };
                    Link { depth: near.depth + 1, bytes: near.bytes + item.bytes, skip }
                },
            ));
        }
        Ok(Ancestry { items, links })
    }

    /// Returns the size of what is not chosen yet. Every ancestor of a chosen item must be chosen.
    fn missing_bytes(&self, item: usize, chosen: &[bool], meter: &Meter) -> Result<usize> {
        let mut next = Some(item);
        while let Some(at) = next.filter(|at| !chosen[*at]) {
            meter.tick(1)?;
            let skip = self.links[at].skip;
            next = if skip == at || chosen[skip] { self.items[at].parent } else { Some(skip) };
        }
        Ok(self.links[item].bytes - next.map_or(0, |at| self.links[at].bytes))
    }
}

/// Returns the indexes of the items that fit in `room` bytes. Each is followed by its children, in
/// their original order.
pub fn pack(items: &[Item], mut room: usize, meter: &Meter) -> Result<Vec<usize>> {
    // Each item needs an entry in the queue, a list of children and an entry in the result.
    meter.charge(items.len() * 64)?;
    let scored = items.iter().enumerate().filter_map(|(i, item)| Some((i, item.score?)));
    let mut queue: Vec<_> = scored.collect();
    queue.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut chosen = vec![false; items.len()];
    let ancestry = Ancestry::of(items, meter)?;
    for (item, _) in queue {
        let bytes = ancestry.missing_bytes(item, &chosen, meter)?;
        if bytes <= room {
            room -= bytes;
            let mut next = Some(item);
            while let Some(i) = next.filter(|i| !chosen[*i]) {
                (chosen[i], next) = (true, items[i].parent);
            }
        }
    }

    let mut children = vec![Vec::new(); items.len()];
    let mut stack = Vec::new();
    for i in (0..items.len()).rev().filter(|i| chosen[*i]) {
        meter.tick(1)?;
        items[i].parent.map_or(&mut stack, |parent| &mut children[parent]).push(i);
    }
    let mut order = Vec::new();
    while let Some(i) = stack.pop() {
        meter.tick(1)?;
        order.push(i);
        stack.append(&mut children[i]);
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack(items: &[Item], room: usize) -> Vec<usize> {
        Meter::unlimited(|meter| super::pack(items, room, meter)).unwrap()
    }

    #[test]
    fn the_best_lines_go_in_under_their_headings() {
        let item = |parent, bytes, score| Item { parent, bytes, score };
        let items = [
            item(None, 5, None),
            item(None, 5, None),
            item(Some(1), 10, Some(3.0)),
            item(Some(0), 50, Some(2.0)),
            item(Some(1), 10, Some(1.0)),
        ];
        assert_eq!(pack(&items, 30), [1, 2, 4]);
        assert_eq!(pack(&items, 70), [0, 3, 1, 2]);
        assert_eq!(pack(&items, 14), [0_usize; 0]);
    }

    #[test]
    fn nothing_is_over_budget_without_its_parent_or_left_out_needlessly() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let items: Vec<_> = (0..30)
                .map(|i| Item {
                    parent: (i > 0 && rng.bool()).then(|| rng.usize(..i)),
                    bytes: rng.usize(1..40),
                    score: rng.bool().then(|| rng.f64()),
                })
                .collect();
            let room = rng.usize(..400);
            let order = pack(&items, room);
            let used = order.iter().map(|i| items[*i].bytes).sum::<usize>();
            assert!(used <= room);
            for left_out in (0..30).filter(|i| items[*i].score.is_some() && !order.contains(i)) {
                let line = std::iter::successors(Some(left_out), |i| items[*i].parent);
                let missing = line.filter(|i| !order.contains(i)).map(|i| items[i].bytes);
                assert!(used + missing.sum::<usize>() > room);
            }
            for (at, i) in order.iter().enumerate() {
                assert!(items[*i].parent.is_none_or(|parent| order[..at].contains(&parent)));
            }
        }
    }
}
