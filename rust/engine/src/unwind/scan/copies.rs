//! Where else on a stack each candidate's address lies.

use rustc_hash::FxHashMap;

use super::place::Place;

pub struct Copies {
    /// For each value, its place in `values`.
    places: FxHashMap<u64, u32>,
    values: Vec<Value>,
    /// For each candidate: its place in `values`, and how many copies lie below it.
    candidates: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Value {
    /// How many candidates have it, and the highest of them.
    count: u32,
    last: u32,
    is_elsewhere: bool,
}

impl Copies {
    pub fn with_capacity(words: usize) -> Self {
        Self {
            places: FxHashMap::with_capacity_and_hasher(words, Default::default()),
            values: Vec::with_capacity(words),
            candidates: Vec::with_capacity(words),
        }
    }

    #[inline]
    fn place(&mut self, value: u64) -> u32 {
        *self.places.entry(value).or_insert_with(|| {
            self.values.push(Value::default());
            self.values.len() as u32 - 1
        })
    }

    /// Notes a pointer into a module that lies where no return address can.
    #[inline]
    pub fn add_elsewhere(&mut self, value: u64) {
        let place = self.place(value);
        self.values[place as usize].is_elsewhere = true;
    }

    /// Notes the last of `candidates`, and pairs it with its twin below.
    #[inline]
    pub fn add_last(&mut self, candidates: &mut [Place]) {
        let [below @ .., new] = candidates else { return };
        let place = self.place(new.address.value());
        let value = &mut self.values[place as usize];
        if value.count > 0 {
            let twin = &mut below[value.last as usize];
            (new.twins[0], twin.twins[1]) = (twin.sp, new.sp);
        }
        self.candidates.push((place, value.count));
        (value.count, value.last) = (value.count + 1, below.len() as u32);
    }

    /// How many other candidates have this one's address, below it and above, and whether it lies elsewhere.
    #[inline]
    pub fn of(&self, candidate: usize) -> (u32, u32, bool) {
        let (place, below) = self.candidates[candidate];
        let value = self.values[place as usize];
        (below, value.count - below - 1, value.is_elsewhere)
    }
}
