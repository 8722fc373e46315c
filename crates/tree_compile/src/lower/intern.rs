//! Interning: numbers distinct items in order of first use. `indexmap` would do the same, but would
//! add to every build of the macro.

use std::hash::Hash;

use crate::hash::FastHashMap;

pub(super) struct Interner<T> {
    indices: FastHashMap<T, usize>,
    items: Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { indices: FastHashMap::default(), items: Vec::new() }
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    /// Returns the index of `item`, which is added if it is new.
    pub fn intern(&mut self, item: T) -> usize {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}
