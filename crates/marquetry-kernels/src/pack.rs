//! Integers into bit-packed values, lowest bit first.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use crate::lane::{Lane, load, low_bits, store};
use crate::level::is_vector;
use crate::vectorized;

/// Appends `values`, each less than `2^width`, padded with zeros to a multiple of eight values.
pub fn pack<T: Lane>(values: &[T], width: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + values.len().div_ceil(8) * width, 0);
    vectorized!(simd => Packer::new(simd, width).pack(values, values.len(), &mut out[start..]));
}

/// How 64-bit lanes that each hold one field become packed bytes.
struct Placement {
    /// Moves each field to its bit offset within a byte.
    shifts: [u64; 8],
    /// For each output byte, the byte of an even lane and of an odd lane that it is made of.
    sources: [[u8; 64]; 2],
    /// Whether every shifted field fits its lane, and no byte needs more than two lanes.
    possible: bool,
}

static PLACEMENTS: [Placement; 65] = {
    let mut all = [const { Placement { shifts: [0; 8], sources: [[u8::MAX; 64]; 2], possible: true } }; 65];
    let mut field = 1;
    while field <= 64 {
        let placement = &mut all[field];
        let mut lane = 0;
        while lane < 8 {
            let (first, shift) = (lane * field / 8, lane * field % 8);
            placement.shifts[lane] = shift as u64;
            placement.possible &= shift + field <= 64;
            let mut byte = first;
            while byte * 8 < (lane + 1) * field {
                placement.possible &= placement.sources[lane % 2][byte] == u8::MAX;
                placement.sources[lane % 2][byte] = (lane * 8 + byte - first) as u8;
                byte += 1;
            }
            lane += 1;
        }
        field += 1;
    }
    all
};

/// Packs many runs of one width, inside one [`vectorized!`] block.
///
/// Neighbours are merged until each 64-bit lane holds one field, and two byte shuffles close the gaps.
pub struct Packer<S: Simd, T> {
    simd: S,
    width: usize,
    by_vector: bool,
    shifts: S::u64s,
    sources: [S::u8s; 2],
    lane: PhantomData<T>,
}

impl<S: Simd, T: Lane> Packer<S, T> {
    /// Values in one vector.
    const STEP: usize = S::u8s::LEN / size_of::<T>();

    /// Prepares for values of `width` bits, at most `T::BITS`.
    #[inline(always)]
    pub fn new(simd: S, width: usize) -> Self {
        assert!(width <= T::BITS, "the width exceeds the lane");
        let placement = &PLACEMENTS[width * 64 / T::BITS];
        Self {
            simd,
            width,
            by_vector: is_vector(simd) && placement.possible && (Self::STEP * width).is_multiple_of(8),
            shifts: S::u64s::from_slice(simd, &placement.shifts[..S::u64s::LEN]),
            sources: [load(simd, &placement.sources[0], 0), load(simd, &placement.sources[1], 0)],
            lane: PhantomData,
        }
    }

    /// Packs the first `count` of `values` into the front of `out`, and may scribble on the rest of `out`.
    /// `count` is a multiple of eight unless it takes all of `values`; then zeros pad it to one.
    #[inline(always)]
    pub fn pack(&self, values: &[T], count: usize, out: &mut [u8]) {
        if !self.by_vector {
            return pack_portable(&values[..count], self.width, out);
        }
        let values: &[u8] = bytemuck::cast_slice(values);
        for step in 0..count.next_multiple_of(8).div_ceil(Self::STEP) {
            let mut fields = S::u64s::from_bytes(load(self.simd, values, step * S::u8s::LEN));
            for (bits, ones) in [(8, 0x1_0001_0001_0001), (16, 0x1_0000_0001), (32, 1)] {
                if bits >= T::BITS {
                    let half = low_bits(bits) * ones;
                    fields = (fields & half) | ((fields >> bits as u32) & half) << (bits / T::BITS * self.width) as u32;
                }
            }
            let bytes = (fields << self.shifts).to_bytes();
            let packed = bytes.swizzle_dyn_precise(self.sources[0]) | bytes.swizzle_dyn_precise(self.sources[1]);
            store::<S>(packed, out, step * (Self::STEP * self.width / 8));
        }
    }
}

fn pack_portable<T: Lane>(values: &[T], width: usize, out: &mut [u8]) {
    let out = &mut out[..values.len().div_ceil(8) * width];
    let (mut word, mut filled, mut at) = (0u64, 0, 0);
    for &value in values {
        let value: u64 = value.into();
        word |= value << filled;
        filled += width;
        if filled >= 64 {
            out[at..at + 8].copy_from_slice(&word.to_le_bytes());
            at += 8;
            filled -= 64;
            word = value.unbounded_shr((width - filled) as u32);
        }
    }
    for byte in &mut out[at..] {
        *byte = word as u8;
        word >>= 8;
    }
}
