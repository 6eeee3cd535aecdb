//! The integers that kernels work on, and loads and stores that stay inside a slice.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// An unsigned integer that values are unpacked into or packed from: `u8`, `u32` or `u64`.
pub trait Lane: Pod + SimdIntElement + Into<u64> + std::hash::Hash + Send + Sync {
    /// The native vector of this integer.
    type Vector<S: Simd>: SimdInt<S, Element = Self, ByteVector = S::u8s>;

    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;
}

macro_rules! lanes {
    ($($lane:ty => $vector:ident),*) => {$(
        impl Lane for $lane {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}
lanes!(u8 => u8s, u32 => u32s, u64 => u64s);

/// A word whose lowest `count` bits are set.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The value whose bytes start at `at`, with zeros for those past the end. `T` has at most 64 bytes.
#[inline(always)]
pub fn load_padded<T: Pod>(bytes: &[u8], at: usize) -> T {
    let mut spare = None;
    bytemuck::pod_read_unaligned(window(bytes, at, size_of::<T>(), &mut spare))
}

/// Both cases end in a reference, so that the caller loads straight from the bytes and not through a copy.
#[inline(always)]
fn window<'a>(bytes: &'a [u8], at: usize, len: usize, spare: &'a mut Option<[u8; 64]>) -> &'a [u8] {
    match bytes.get(at..at.wrapping_add(len)) {
        Some(window) => window,
        None => &pad(bytes, at, spare)[..len],
    }
}

#[cold]
#[inline(never)]
fn pad<'a>(bytes: &[u8], at: usize, spare: &'a mut Option<[u8; 64]>) -> &'a [u8; 64] {
    let (tail, padded) = (bytes.get(at..).unwrap_or_default(), spare.insert([0; 64]));
    let count = tail.len().min(64);
    padded[..count].copy_from_slice(&tail[..count]);
    padded
}

/// The vector at byte `at`, with zeros past the end.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> S::u8s {
    S::u8s::from_slice(simd, window(bytes, at, S::u8s::LEN, &mut None))
}

/// Stores as much of `vector` as fits from byte `at`.
#[inline(always)]
pub(crate) fn store<S: Simd>(vector: S::u8s, bytes: &mut [u8], at: usize) {
    match bytes.get_mut(at..at.wrapping_add(S::u8s::LEN)) {
        Some(window) => vector.store_slice(window),
        None => {
            let mut spilled = [0; 64];
            vector.store_slice(&mut spilled[..S::u8s::LEN]);
            store_tail(&spilled, &mut bytes[at..]);
        }
    }
}

#[cold]
#[inline(never)]
fn store_tail(spilled: &[u8; 64], tail: &mut [u8]) {
    tail.copy_from_slice(&spilled[..tail.len()]);
}

/// 64 bytes in registers.
#[derive(Clone, Copy)]
pub struct Window<S: Simd>(u8x64<S>);

impl<S: Simd> Window<S> {
    /// The size in bytes.
    pub const LEN: usize = 64;

    /// The bytes from `at`, with zeros past the end.
    #[inline(always)]
    pub fn load(simd: S, bytes: &[u8], at: usize) -> Self {
        Self(u8x64::from_slice(simd, window(bytes, at, Self::LEN, &mut None)))
    }

    /// The first `count` of these bytes, and the rest of `other`.
    #[inline(always)]
    pub fn splice(self, count: u8, other: Self) -> Self {
        Self(u8x64::from_fn(self.0.token(), |byte| byte as u8).simd_lt(count).select(self.0, other.0))
    }

    /// How many bytes are the same as those of `other` before the first that is not.
    #[inline(always)]
    pub fn common_prefix(self, other: Self) -> usize {
        self.0.simd_eq(other.0).to_bitmask().trailing_ones() as usize
    }

    /// Overwrites the start of `out`.
    #[inline(always)]
    pub fn store(self, out: &mut [u8]) {
        self.0.store_slice(&mut out[..Self::LEN]);
    }
}
