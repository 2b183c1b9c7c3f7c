//! Shortening a very deep stack. Both of its ends stay.

use super::Frame;

const MAX_UNFOLDED: usize = 256;
const LONGEST_CYCLE: usize = 100;
/// Rounds of a cycle that stay before its fold.
const KEPT_ROUNDS: usize = 2;
/// A short cycle keeps at least this many frames, so that it can be seen to be one.
const KEPT_FRAMES: usize = 12;
/// A stack that is still longer than this when its cycles are folded loses its middle.
const MAX_KEPT: usize = 1024;

/// `omitted` frames stood before the frame at `before`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub before: usize,
    pub omitted: usize,
    /// They repeat this many frames before them, a whole number of times.
    pub cycle_length: Option<usize>,
}

pub(super) fn fold(frames: &mut Vec<Frame>) -> Vec<Fold> {
    if frames.len() <= MAX_UNFOLDED {
        return Vec::new();
    }
    let addresses: Vec<_> = frames.iter().map(|frame| frame.address.value()).collect();
    let (kept, folds) = plan(&addresses);
    *frames = kept.into_iter().map(|index| frames[index].clone()).collect();
    folds
}

/// The indexes that stay, and the folds between them.
fn plan(addresses: &[u64]) -> (Vec<usize>, Vec<Fold>) {
    let (mut kept, mut folds) = (Vec::new(), Vec::new());
    let mut at = 0;
    while at < addresses.len() {
        let Some((length, rounds)) = cycle(&addresses[at..]) else {
            kept.push(at);
            at += 1;
            continue;
        };
        kept.extend(at..at + shown_rounds(length) * length);
        let omitted = (rounds - shown_rounds(length)) * length;
        folds.push(Fold { before: kept.len(), omitted, cycle_length: Some(length) });
        at += shown_rounds(length) * length + omitted;
    }
    if kept.len() > MAX_KEPT {
        let (start, end) = (MAX_UNFOLDED, kept.len() - MAX_UNFOLDED);
        let omitted = kept[end] - kept[start - 1] - 1;
        // A cycle's fold needs a whole round before it.
        folds.retain(|fold| fold.before < start || fold.before >= end + fold.cycle_length.unwrap_or(0));
        let lost: usize = kept[end..].windows(2).map(|pair| pair[1] - pair[0] - 1).sum();
        let counted: usize = folds.iter().filter(|fold| fold.before > end).map(|fold| fold.omitted).sum();
        folds.iter_mut().filter(|fold| fold.before > end).for_each(|fold| fold.before -= end - start);
        folds.push(Fold { before: start, omitted: omitted + lost - counted, cycle_length: None });
        folds.sort_by_key(|fold| fold.before);
        kept.drain(start..end);
    }
    (kept, folds)
}

fn shown_rounds(length: usize) -> usize {
    KEPT_FRAMES.div_ceil(length).max(KEPT_ROUNDS)
}

/// The shortest cycle that `addresses` starts with and that is worth folding, and its whole rounds.
/// A frame always follows them.
fn cycle(addresses: &[u64]) -> Option<(usize, usize)> {
    let addresses = &addresses[..addresses.len() - 1];
    (1..=LONGEST_CYCLE.min(addresses.len() / (KEPT_ROUNDS + 1))).find_map(|length| {
        let repeated = addresses.iter().zip(&addresses[length..]).take_while(|(a, b)| a == b).count();
        let rounds = 1 + repeated / length;
        (rounds >= 2 * shown_rounds(length)).then_some((length, rounds))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(kept: &[usize], folds: &[Fold]) -> usize {
        kept.len() + folds.iter().map(|fold| fold.omitted).sum::<usize>()
    }

    #[test]
    fn a_cycle_is_folded_and_both_ends_stay() {
        let addresses = [vec![1, 2], [7, 8, 9].repeat(1000), vec![7, 3, 4]].concat();
        let (kept, folds) = plan(&addresses);
        let left: Vec<_> = kept.iter().map(|&index| addresses[index]).collect();
        assert_eq!(left, [vec![1, 2], [7, 8, 9].repeat(4), vec![7, 3, 4]].concat());
        assert_eq!(folds, [Fold { before: 14, omitted: 2988, cycle_length: Some(3) }]);
    }

    #[test]
    fn irregular_recursion_loses_its_middle_and_every_frame_is_counted() {
        for run in [1, 30] {
            let addresses: Vec<u64> = (0..5000).flat_map(|address| vec![address; run]).collect();
            let (kept, folds) = plan(&addresses);
            assert_eq!((kept.len(), kept[0], kept[511]), (512, 0, addresses.len() - 1));
            assert_eq!(count(&kept, &folds), addresses.len());
        }
    }
}
