//! The hash table behind both interners.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;

pub(super) const EMPTY: u32 = u32::MAX;
const BLOCK: usize = 256;

/// A key of a few machine words.
pub(super) trait Key: Copy + Hash {
    /// Equality without branches.
    fn same(&self, other: &Self) -> bool;
}

/// Gives keys their codes, in order of first appearance, by open addressing.
///
/// The random seed guards against keys made to collide. It does not affect the codes.
#[derive(Default)]
pub(super) struct Table<K> {
    pub keys: Vec<K>,
    /// Codes; the length is a power of two.
    pub slots: Vec<u32>,
    pub hasher: RandomState,
}

/// The values to intern.
pub(super) trait Input<K> {
    fn key(&self, index: usize) -> K;

    /// Whether the value is entry `code`, given that their keys are equal.
    #[inline(always)]
    fn confirms(&self, _index: usize, _code: u32) -> bool {
        true
    }

    /// The value has become the next entry.
    #[inline(always)]
    fn added(&mut self, _index: usize) {}
}

impl<K: Key> Table<K> {
    /// Finds the code of each value.
    ///
    /// A first pass tries each value's home slot and only notes the misses. It has no branch to mispredict, so its
    /// cache misses overlap. The second pass probes for the few values that are new or displaced.
    #[inline(always)]
    pub fn intern(&mut self, input: &mut impl Input<K>, codes: &mut [u32]) {
        let mut misses = [0u8; BLOCK];
        for (number, codes) in codes.chunks_mut(BLOCK).enumerate() {
            let first = number * BLOCK;
            // A sparse table displaces few keys, but a large one must also fit the cache.
            let needed = self.keys.len() + codes.len();
            if self.slots.len() < needed * if needed < 1 << 15 { 4 } else { 2 } {
                self.rehash((needed * if needed < 1 << 15 { 8 } else { 2 }).next_power_of_two());
            }
            if self.keys.is_empty() {
                self.probe(input, first);
            }
            let (keys, slots, hasher) = (&self.keys[..], &self.slots[..], self.hasher.clone());
            let (last, mask) = (keys.len().checked_sub(1).expect("one key is in"), slots.len() - 1);
            let mut missed = 0;
            for (offset, code) in codes.iter_mut().enumerate() {
                let key = input.key(first + offset);
                // An empty slot stands for the last entry, which is right if the keys are equal.
                let candidate = last.min(slots[hasher.hash_one(key) as usize & mask] as usize);
                *code = candidate as u32;
                misses[missed % BLOCK] = offset as u8;
                missed += usize::from(!(keys[candidate].same(&key) && input.confirms(first + offset, *code)));
            }
            for &offset in &misses[..missed] {
                codes[usize::from(offset)] = self.probe(input, first + usize::from(offset));
            }
        }
    }

    #[inline(always)]
    fn probe(&mut self, input: &mut impl Input<K>, index: usize) -> u32 {
        let (key, mask) = (input.key(index), self.slots.len() - 1);
        let mut slot = self.hasher.hash_one(key) as usize & mask;
        loop {
            match self.slots[slot] {
                EMPTY => {
                    self.slots[slot] = self.keys.len() as u32;
                    self.keys.push(key);
                    input.added(index);
                    return self.slots[slot];
                }
                code if self.keys[code as usize].same(&key) && input.confirms(index, code) => return code,
                _ => slot = (slot + 1) & mask,
            }
        }
    }

    #[inline(never)]
    fn rehash(&mut self, size: usize) {
        self.slots.clear();
        self.slots.resize(size, EMPTY);
        for (code, key) in self.keys.iter().enumerate() {
            let mut slot = self.hasher.hash_one(key) as usize & (size - 1);
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & (size - 1);
            }
            self.slots[slot] = code as u32;
        }
    }
}
