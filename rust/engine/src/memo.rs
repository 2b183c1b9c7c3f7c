//! Answers that are worked out once and shared between threads.

use std::hash::Hash;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Past this many answers a memo starts again, so that a long-lived process stays bounded.
const CAPACITY: usize = 1 << 16;

pub struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// A failure is not kept. No lock is held while `work` runs, so two threads may both run it.
    pub fn get<E>(&self, key: K, work: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(answer) = self.0.read().get(&key) {
            return Ok(answer.clone());
        }
        let answer = work()?;
        let mut answers = self.0.write();
        if answers.len() >= CAPACITY {
            answers.clear();
        }
        answers.insert(key, answer.clone());
        Ok(answer)
    }
}
