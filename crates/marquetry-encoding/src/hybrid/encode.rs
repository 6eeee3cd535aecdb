use marquetry_base::{Buffer, Result};
use marquetry_kernels::{Bitmap, Lane, Packer, Simd, masks, vectorized};

use crate::varint;

/// The most that one run adds to its values: a header and a repeated value.
const RUN_OVERHEAD: usize = 9;

/// Appends `values`, each less than `2^width`.
pub fn encode<T: Lane>(values: &[T], width: usize, out: &mut Buffer) -> Result<()> {
    if width == 0 {
        return encode_repeated(0, values.len(), 0, out);
    }
    let repeats = masks::repeats(values);
    let start = out.len();
    // A run is only repeated where that is shorter, so packing everything is the worst case but for long headers.
    let room = out.extend(values.len().div_ceil(8) * width + values.len() / 64 + 2 * RUN_OVERHEAD + 64)?;
    let used = vectorized!(simd => encode_runs(simd, values, &repeats, width, room));
    out.truncate(start + used);
    Ok(())
}

/// Appends `count` times one `value`.
pub fn encode_repeated(value: u32, count: usize, width: usize, out: &mut Buffer) -> Result<()> {
    let (start, mut used) = (out.len(), 0);
    if count > 0 {
        write_repeated(value, count, width, out.extend(RUN_OVERHEAD)?, &mut used);
    }
    out.truncate(start + used);
    Ok(())
}

#[inline(always)]
fn write_repeated(value: u32, count: usize, width: usize, out: &mut [u8], at: &mut usize) {
    varint::write((count as u64) << 1, out, at);
    out[*at..*at + 4].copy_from_slice(&value.to_le_bytes());
    *at += width.div_ceil(8);
}

#[inline(always)]
fn encode_runs<S: Simd, T: Lane>(simd: S, values: &[T], repeats: &Bitmap, width: usize, out: &mut [u8]) -> usize {
    let packer = Packer::new(simd, width);
    // A repeated run costs its header and value, and a new header for the packed values after it.
    let shortest = ((2 + width.div_ceil(8)) * 8 / width + 1).max(8);
    let (mut done, mut at) = (0, 0);
    while done < values.len() {
        let (start, end) = next_run(repeats, done, shortest).unwrap_or((values.len(), values.len()));
        if start > done {
            let groups = (start - done).div_ceil(8);
            varint::write((groups as u64) << 1 | 1, out, &mut at);
            packer.pack(&values[done..], start - done, &mut out[at..]);
            at += groups * width;
        }
        if end > start {
            write_repeated(values[start].into() as u32, end - start, width, out, &mut at);
        }
        done = end;
    }
    at
}

/// The first run of at least `shortest` equal values that starts a whole number of groups after `from`.
#[inline(always)]
fn next_run(repeats: &Bitmap, from: usize, shortest: usize) -> Option<(usize, usize)> {
    const GROUP_STARTS: u64 = 0x0101_0101_0101_0101;
    let words = repeats.words();
    let word_at = |bit: usize| {
        let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
        ((word(bit / 64) | word(bit / 64 + 1) << 64) >> (bit % 64)) as u64
    };
    let mut at = from;
    while at < repeats.len() {
        // Seven ones in a byte, which are eight equal values, carry into its top bit.
        let equal_groups = ((word_at(at) & (GROUP_STARTS * 0x7F)) + GROUP_STARTS) & (GROUP_STARTS * 0x80);
        if equal_groups == 0 {
            at += 64;
            continue;
        }
        let start = at + equal_groups.trailing_zeros() as usize - 7;
        let mut last = start;
        while word_at(last) == u64::MAX {
            last += 64;
        }
        let end = last + word_at(last).trailing_ones() as usize + 1;
        if end - start >= shortest || end == repeats.len() {
            return Some((start, end));
        }
        at = start + (end - start) / 8 * 8;
    }
    None
}
