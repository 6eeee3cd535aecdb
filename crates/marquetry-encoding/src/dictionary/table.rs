//! The hash table behind both interners.

use std::hash::{BuildHasher, Hash};
use std::hint::select_unpredictable;

use foldhash::fast::RandomState;

pub(super) const EMPTY: u32 = u32::MAX;
const BLOCK: usize = 256;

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

    /// Whether the value, whose key is `key`, is entry `code`, whose key is `entry`.
    fn matches(&self, index: usize, key: &K, entry: &K, code: usize) -> bool;

    /// The value has become the next entry.
    #[inline(always)]
    fn added(&mut self, _index: usize) {}
}

impl<K: Copy + Hash> Table<K> {
    /// Finds the code of each value.
    ///
    /// A block goes through short passes: hash, fetch the home slot, compare. None has a branch to mispredict or a store
    /// whose address waits for a load, so their cache misses overlap. Only new and displaced values then probe.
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
            assert!(!keys.is_empty() && !slots.is_empty());
            let mask = slots.len() - 1;
            for (offset, code) in codes.iter_mut().enumerate() {
                *code = (hasher.hash_one(input.key(first + offset)) as usize & mask) as u32;
            }
            codes.iter_mut().for_each(|code| *code = slots[*code as usize & mask]);
            for (offset, (code, missed)) in codes.iter_mut().zip(&mut misses).enumerate() {
                // An empty slot stands for the first entry, which is right if the keys are equal.
                let candidate = select_unpredictable((*code as usize) < keys.len(), *code as usize, 0);
                *code = candidate as u32;
                *missed =
                    u8::from(!input.matches(first + offset, &input.key(first + offset), &keys[candidate], candidate));
            }
            misses[codes.len()..].fill(0);
            for (part, flags) in misses.as_chunks::<64>().0.iter().enumerate() {
                let mut bits = flags.iter().enumerate().fold(0u64, |bits, (bit, flag)| bits | u64::from(*flag) << bit);
                while bits != 0 {
                    let offset = part * 64 + bits.trailing_zeros() as usize;
                    codes[offset] = self.probe(input, first + offset);
                    bits &= bits - 1;
                }
            }
        }
    }

    #[inline(always)]
    fn probe(&mut self, input: &mut impl Input<K>, index: usize) -> u32 {
        let key = &input.key(index);
        let mut slot = self.hasher.hash_one(key) as usize & (self.slots.len() - 1);
        loop {
            match self.slots[slot] {
                EMPTY => {
                    self.slots[slot] = self.keys.len() as u32;
                    self.keys.push(*key);
                    input.added(index);
                    return self.slots[slot];
                }
                code if input.matches(index, key, &self.keys[code as usize], code as usize) => return code,
                _ => slot = (slot + 1) & (self.slots.len() - 1),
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
