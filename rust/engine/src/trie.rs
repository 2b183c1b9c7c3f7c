//! Answers that threads share and read without a lock or a count, because none is ever removed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

const ROOT_BITS: u32 = 10;
const BRANCH_BITS: u32 = 2;
/// Odd, so that no two keys get the same path.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

type Slot<V> = OnceLock<Box<Node<V>>>;

pub struct Trie<V> {
    root: OnceLock<Box<[Slot<V>]>>,
    count: AtomicUsize,
}

#[repr(C)] // The key and the branches share a cache line.
struct Node<V> {
    key: u64,
    branches: [Slot<V>; 1 << BRANCH_BITS],
    value: V,
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Self { root: OnceLock::new(), count: AtomicUsize::new(0) }
    }
}

impl<V> Trie<V> {
    /// A failure is not kept. No lock is held while `work` runs, so two threads may both run it.
    #[inline]
    pub fn get<E>(&self, key: u64, work: impl FnOnce() -> Result<V, E>) -> Result<&V, E> {
        match self.slot(key).get().filter(|node| node.key == key) {
            Some(node) => Ok(&node.value),
            None => Ok(self.insert(key, work()?)),
        }
    }

    pub fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }

    #[cold]
    fn insert(&self, key: u64, value: V) -> &V {
        self.count.fetch_add(1, Ordering::Relaxed);
        let mut new = Box::new(Node { key, branches: Default::default(), value });
        loop {
            let slot = self.slot(key);
            match slot.set(new) {
                // Another thread was first, with another key.
                Err(refused) if slot.wait().key != key => new = refused,
                _ => return &slot.wait().value,
            }
        }
    }

    /// The slot that holds `key`, or the one where it would go, which was empty just now.
    #[inline]
    fn slot(&self, key: u64) -> &Slot<V> {
        let root = self.root.get_or_init(|| (0..1 << ROOT_BITS).map(|_| OnceLock::new()).collect());
        let mut path = key.wrapping_mul(SPREAD).rotate_left(ROOT_BITS);
        let mut slot = &root[path as usize % (1 << ROOT_BITS)];
        while let Some(node) = slot.get().filter(|node| node.key != key) {
            path = path.rotate_left(BRANCH_BITS);
            slot = &node.branches[path as usize % (1 << BRANCH_BITS)];
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_each_get_their_key_s_answer_and_a_failure_is_not_kept() {
        let trie = Trie::default();
        assert_eq!(trie.get(7, || Err(())), Err(()));
        std::thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| {
                    (0..20_000).for_each(|key| assert_eq!(trie.get(key, || Ok::<_, ()>(!key)), Ok(&!key)));
                });
            }
        });
        (0..20_000).for_each(|key| assert_eq!(trie.get(key, || Err(())), Ok(&!key)));
    }
}
