//! The integers that kernels work on, and loads and stores that stay inside a slice.

use bytemuck::Pod;
use fearless_simd::prelude::*;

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

/// The `N` bytes from `at`, with zeros for those past the end.
#[inline(always)]
pub fn load_padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    match bytes.get(at..at.wrapping_add(N)) {
        Some(window) => window.try_into().expect("the window has N bytes"),
        None => load_tail(bytes, at),
    }
}

#[cold]
#[inline(never)]
fn load_tail<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let tail = bytes.get(at..).unwrap_or_default();
    let count = tail.len().min(N);
    let mut padded = [0; N];
    padded[..count].copy_from_slice(&tail[..count]);
    padded
}

/// The vector at byte `at`, with zeros past the end.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> S::u8s {
    match bytes.get(at..at.wrapping_add(S::u8s::LEN)) {
        Some(window) => S::u8s::from_slice(simd, window),
        None => S::u8s::from_slice(simd, &load_tail::<64>(bytes, at)[..S::u8s::LEN]),
    }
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
