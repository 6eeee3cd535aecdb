//! Between levels, masks and offsets: the steps that assemble and shred nested values.

use fearless_simd::prelude::*;

use crate::lane::{Lane, load, low_bits, store};
use crate::level::is_vector;
use crate::{Bitmap, vectorized};

/// Where `levels` lie in `low..=high`.
pub fn between(levels: &[u8], low: u8, high: u8) -> Bitmap {
    let mut words = vec![0; levels.len().div_ceil(64)];
    vectorized!(simd => for (index, word) in words.iter_mut().enumerate() {
        *word = word_between(simd, levels, index * 64, low, high);
    });
    Bitmap::from_words(words, levels.len())
}

#[inline(always)]
fn word_between<S: Simd>(simd: S, levels: &[u8], at: usize, low: u8, high: u8) -> u64 {
    if !is_vector(simd) {
        let levels = levels[at..].iter().take(64).rev();
        return levels.fold(0, |word, level| word << 1 | u64::from((low..=high).contains(level)));
    }
    let mut word = 0;
    for part in 0..64 / S::u8s::LEN {
        let part = part * S::u8s::LEN;
        word |= (load(simd, levels, at + part) - low).simd_le(high - low).to_bitmask() << part;
    }
    word
}

/// How many of `levels` equal `level`.
pub fn count(levels: &[u8], level: u8) -> usize {
    find_nth(levels, level, usize::MAX).unwrap_or_else(|count| count)
}

/// The position of the level that equals `level` and has `skip` equal ones before it, or else how many there are.
pub fn find_nth(levels: &[u8], level: u8, skip: usize) -> Result<usize, usize> {
    vectorized!(simd => {
        let mut seen = 0;
        for at in (0..levels.len()).step_by(64) {
            let word = word_between(simd, levels, at, level, level) & low_bits(levels.len() - at);
            let count = word.count_ones() as usize;
            if count > skip - seen {
                return Ok(at + crate::bitmap::deposit(simd, 1 << (skip - seen), word).trailing_zeros() as usize);
            }
            seen += count;
        }
        Err(seen)
    })
}

/// Adds one to each level whose bit is set.
pub fn increment(levels: &mut [u8], mask: &Bitmap) {
    assert_eq!(levels.len(), mask.len());
    vectorized!(simd => {
        if !is_vector(simd) {
            return levels.iter_mut().enumerate().for_each(|(index, level)| *level += u8::from(mask.get(index)));
        }
        increment_vectors(simd, levels, mask.words());
    });
}

#[inline(always)]
fn increment_vectors<S: Simd>(simd: S, levels: &mut [u8], mask: &[u64]) {
    for at in (0..levels.len()).step_by(S::u8s::LEN) {
        let old = load(simd, levels, at);
        store::<S>(S::mask8s::from_bitmask(simd, mask[at / 64] >> (at % 64)).select(old + 1, old), levels, at);
    }
}

/// Where a value equals the next one. The last bit is clear.
pub fn repeats<T: Lane>(values: &[T]) -> Bitmap {
    let mut words = vec![0; values.len().div_ceil(64)];
    vectorized!(simd => for (index, word) in words.iter_mut().enumerate() {
        *word = word_repeats(simd, values, index * 64);
    });
    Bitmap::from_words(words, values.len())
}

#[inline(always)]
fn word_repeats<S: Simd, T: Lane>(simd: S, values: &[T], at: usize) -> u64 {
    let lanes = T::Vector::<S>::LEN;
    match values.get(at..at + 65) {
        Some(window) if is_vector(simd) => {
            let mut word = 0;
            for part in 0..64 / lanes {
                let part = part * lanes;
                let next = T::Vector::<S>::from_slice(simd, &window[part + 1..][..lanes]);
                word |= T::Vector::<S>::from_slice(simd, &window[part..][..lanes]).simd_eq(next).to_bitmask() << part;
            }
            word
        }
        _ => values[at..].windows(2).take(64).rev().fold(0, |word, pair| word << 1 | u64::from(pair[0] == pair[1])),
    }
}

/// List offsets: for each set bit of `starts`, how many bits of `items` come before it, and then their total.
/// `out` has one more place than `starts` has ones.
pub fn offsets(starts: &Bitmap, items: &Bitmap, out: &mut [u32]) {
    vectorized!(simd => offsets_at(simd, starts.words(), items.words(), out));
}

#[inline(always)]
fn offsets_at<S: Simd>(simd: S, starts: &[u64], items: &[u64], out: &mut [u32]) {
    let lanes = S::u32s::LEN;
    let below = S::u32s::from_fn(simd, |lane| low_bits(lane) as u32);
    let (mut lists, mut total) = (0, 0);
    for (&starts, &items) in starts.iter().zip(items) {
        if is_vector(simd) && starts.count_ones() > 4 {
            for part in 0..64 / lanes {
                let part = part * lanes;
                let before = total + (items & low_bits(part)).count_ones();
                let ranks = (below & (items >> part) as u32).count_ones() + before;
                let here = starts >> part & low_bits(lanes);
                let kept = ranks.compress(S::mask32s::from_bitmask(simd, here));
                store::<S>(kept.to_bytes(), bytemuck::cast_slice_mut(out), lists * 4);
                lists += here.count_ones() as usize;
            }
        } else {
            let mut left = starts;
            while left != 0 {
                out[lists] = total + (items & (left - 1) & !left).count_ones();
                lists += 1;
                left &= left - 1;
            }
        }
        total += items.count_ones();
    }
    out[lists] = total;
}
