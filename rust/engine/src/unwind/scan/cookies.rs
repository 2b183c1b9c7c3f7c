//! MSVC's `/GS` cookies, which tie the two ends of a frame together.
//!
//! A function with a buffer keeps `secret ^ sp` just below its saved registers. The secret is one number for
//! each module. It is not in a small dump, but the cookies of several frames give it away.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;

use super::place::Place;
use super::words::{Kind, Words};

/// Cookies made with one secret, on one stack, differ only in these bits.
const VARYING: u64 = 0xF_FFF0;
const LARGEST_FRAME: u64 = 0x1_0000;
const SMALLEST_FRAME: u64 = 0x20;
/// A secret is sought among the frames that this many cookies could each belong to, and tried on this many.
const PROPOSERS: usize = 4;
const FRAMES_EACH: usize = 8;
const JURORS: usize = 16;

/// Gives each candidate its cookie, if it has one. `words` are addresses and values, from the lowest up.
pub fn link(candidates: &mut [Place], stack: &Words, mut words: Vec<(u64, u64)>) {
    let family = |&(at, value): &(u64, u64)| (at ^ value) & !VARYING;
    words.retain(|&(at, _)| stack.kind(at) == Kind::Other);
    words.sort_unstable_by_key(|word| (family(word), word.0));
    // 1 if the frame's stack pointer is that of a candidate. A leftover cookie may have lost its return
    // address, which gives 0, but none lies below its own stack pointer.
    let vote = |secret: u64, &(at, value): &(u64, u64)| {
        let fits = (SMALLEST_FRAME..LARGEST_FRAME).contains(&at.wrapping_sub(value ^ secret));
        select_unpredictable(
            fits,
            i32::from(stack.is_above_candidate(select_unpredictable(fits, value ^ secret, at))),
            -2,
        )
    };
    for group in words.chunk_by(|a, b| family(a) == family(b)).filter(|group| group.len() > 1) {
        let jurors: ArrayVec<_, JURORS> = sample(group, JURORS).copied().collect();
        let mut best = (0, 0);
        for &(at, value) in sample(group, PROPOSERS) {
            let below = candidates.partition_point(|it| it.sp.saturating_add(SMALLEST_FRAME) <= at);
            for secret in candidates[below.saturating_sub(FRAMES_EACH)..below].iter().map(|it| value ^ it.sp)
            {
                best = best.max((jurors.iter().map(|word| vote(secret, word)).sum(), secret));
            }
        }
        let (2.., secret) = best else { continue };
        for &(at, value) in group.iter().filter(|word| vote(secret, word) == 1) {
            if let Ok(index) = candidates.binary_search_by_key(&(value ^ secret), |it| it.sp) {
                candidates[index].cookie = Some(at);
            }
        }
    }
}

/// At most `count` of `items`, evenly spread.
fn sample<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(count))
}
