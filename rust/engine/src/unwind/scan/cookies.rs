//! MSVC's `/GS` cookies, which tie the two ends of a frame together.
//!
//! A function with a buffer keeps `secret ^ sp` just below its saved registers. The secret is one number for
//! each module. It is not in a small dump, but the cookies of several frames give it away.

use super::place::Place;

/// Cookies made with one secret, on one stack, differ only in these bits.
const VARYING: u64 = 0xF_FFF0;
const LARGEST_FRAME: u64 = 0x1_0000;
const SMALLEST_FRAME: u64 = 0x20;
/// A secret is sought among the frames that this many cookies could each belong to, and tried on this many.
const PROPOSERS: usize = 4;
const FRAMES_EACH: usize = 8;
const JURORS: usize = 16;

/// Gives each candidate its cookie, if it has one. `words` are addresses and values, from the lowest up.
pub fn link(candidates: &mut [Place], words: &[(u64, u64)]) {
    let mut words: Vec<_> = words.iter().map(|&(at, value)| ((at ^ value) & !VARYING, at, value)).collect();
    words.sort_unstable();
    for group in words.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let owner = |candidates: &[Place], secret: u64, &(_, at, value): &(u64, u64, u64)| {
            let sp = value ^ secret;
            (SMALLEST_FRAME..LARGEST_FRAME)
                .contains(&at.wrapping_sub(sp))
                .then(|| candidates.binary_search_by_key(&sp, |it| it.sp).ok())
        };
        let proposals = sample(group, PROPOSERS).flat_map(|&(_, at, value)| {
            let below =
                &candidates[..candidates.partition_point(|it| it.sp.saturating_add(SMALLEST_FRAME) <= at)];
            below.iter().rev().take(FRAMES_EACH).map(move |candidate| value ^ candidate.sp)
        });
        // A leftover cookie may have lost its return address, but none lies below its own stack pointer.
        let votes = |secret| -> i32 {
            let vote = |word| owner(candidates, secret, word).map_or(-2, |found| found.is_some().into());
            sample(group, JURORS).map(vote).sum()
        };
        let best = proposals.map(|secret| (votes(secret), secret)).max();
        let Some((2.., secret)) = best else { continue };
        for word in group {
            if let Some(Some(index)) = owner(candidates, secret, word) {
                candidates[index].cookie = Some(word.1);
            }
        }
    }
}

/// At most `count` of `items`, evenly spread.
fn sample<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(count))
}
