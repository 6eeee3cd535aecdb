//! Picking some rows out of a batch.

use std::ops::Range;

use marquetry_base::{Buffer, Pool, Result};
use marquetry_kernels::{Bitmap, compress};

/// A gap of fewer words of rows than this is decoded faster than it is skipped.
const LONG_GAP: usize = 8;

/// The stretches of rows that hold all the selected ones, with long gaps between them.
pub(super) fn stretches(selected: &Bitmap) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for (index, word) in selected.words().iter().enumerate().filter(|(_, word)| **word != 0) {
        let rows = index * 64 + word.trailing_zeros() as usize..index * 64 + 64 - word.leading_zeros() as usize;
        match stretches.last_mut() {
            Some(last) if rows.start - last.end < LONG_GAP * 64 => last.end = rows.end,
            _ => stretches.push(rows),
        }
    }
    stretches
}

/// The entries of the `kept` rows. A row starts at each repetition level of 0.
pub(super) fn entries_of(repetition: &[u8], kept: &Bitmap) -> Bitmap {
    let starts = marquetry_kernels::masks::between(repetition, 0, 0);
    let firsts = kept.expand(&starts);
    // Adding a kept row's first bit carries through the ones that stand for the row's other entries, and clears them.
    let mut carry = false;
    let words = starts.words().iter().zip(firsts.words()).map(|(start, first)| {
        let sum;
        (sum, carry) = (!start | first).carrying_add(*first, carry);
        first | !start & !sum
    });
    Bitmap::from_words(words.collect(), repetition.len())
}

/// The `kept` ones among values of `width` bytes.
pub(super) fn values(all: &[u8], width: usize, kept: &Bitmap, pool: &Pool) -> Result<Buffer> {
    let mut out = pool.take(kept.count_ones() * width)?;
    compress(all, width, kept, &mut out);
    Ok(out)
}
