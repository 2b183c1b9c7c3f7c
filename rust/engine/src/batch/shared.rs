//! Values that many dumps have in common, each known by a hash of what it is made from.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Past this many bytes a shelf starts again, so that a run with no two dumps alike stays small.
const CAPACITY: usize = 16 << 20;
/// What a value costs beyond its text.
const OVERHEAD: usize = 512;

pub struct Shared<T> {
    pub key: u64,
    pub value: Arc<T>,
}

pub(super) struct Shelf<T>(RwLock<(FxHashMap<u64, Arc<T>>, usize)>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Shelf<T> {
    /// `make` gives a value's size in bytes, and the value.
    pub fn get(&self, key: u64, make: impl FnOnce() -> (usize, T)) -> Shared<T> {
        if let Some(value) = self.0.read().0.get(&key) {
            return Shared { key, value: value.clone() };
        }
        let (size, value) = make();
        let (values, held) = &mut *self.0.write();
        *held += size + OVERHEAD;
        if *held > CAPACITY {
            (*values, *held) = (FxHashMap::default(), size);
        }
        Shared { key, value: values.entry(key).or_insert_with(|| Arc::new(value)).clone() }
    }
}
