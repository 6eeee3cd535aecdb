//! Bounds and running sums.

use fearless_simd::prelude::*;

use crate::lane::Lane;
use crate::level::is_vector;
use crate::vectorized;

/// The least first key and the greatest second key of `values`. Two keys let a value, such as NaN, stay out of both.
#[inline]
pub fn min_max<T: Copy, K: Ord + Copy>(values: &[T], keys: impl Fn(T) -> (K, K)) -> Option<(K, K)> {
    let first = keys(*values.first()?);
    Some(vectorized!(_ => {
        let (mut min, mut max) = first;
        for &value in values {
            let (low, high) = keys(value);
            (min, max) = (min.min(low), max.max(high));
        }
        (min, max)
    }))
}

/// The sum and the greatest of the lengths of some views, which are the low halves of their first words.
pub fn sum_and_max_of_lengths(views: &[[u64; 2]]) -> (usize, usize) {
    vectorized!(simd => lengths_at(simd, views))
}

#[inline(always)]
fn lengths_at<S: Simd>(simd: S, views: &[[u64; 2]]) -> (usize, usize) {
    let whole = if is_vector(simd) { views.len() / 4 * 4 } else { 0 };
    let lengths = S::u64s::from_fn(simd, |word| if word % 2 == 0 { u32::MAX.into() } else { 0 });
    let (mut sums, mut maxima) = (S::u64s::splat(simd, 0), S::u32s::splat(simd, 0));
    for words in views[..whole].as_flattened().chunks_exact(S::u64s::LEN) {
        let lengths = S::u64s::from_slice(simd, words) & lengths;
        (sums, maxima) = (sums + lengths, maxima.max(lengths.bitcast::<S::u32s>()));
    }
    let rest = views[whole..].iter().map(|view| view[0] as u32 as usize);
    rest.fold((sums.reduce_sum() as usize, maxima.reduce_max() as usize), |(sum, max), len| (sum + len, max.max(len)))
}

/// Replaces each value by `start` plus all values up to it, wrapping, and returns the last sum.
pub fn prefix_sum<T: Lane>(values: &mut [T], start: T) -> T {
    vectorized!(simd => prefix_sum_at(simd, values, start))
}

#[inline(always)]
fn prefix_sum_at<S: Simd, T: Lane>(simd: S, values: &mut [T], mut sum: T) -> T {
    let lanes = T::Vector::<S>::LEN;
    let whole = if is_vector(simd) && lanes <= 16 { values.len() / lanes * lanes } else { 0 };
    let (vectors, rest) = values.split_at_mut(whole);
    let last_lane = S::u8s::from_fn(simd, |byte| (S::u8s::LEN - size_of::<T>() + byte % size_of::<T>()) as u8);
    let mut carry = T::Vector::<S>::splat(simd, sum);
    for chunk in vectors.chunks_exact_mut(lanes) {
        let zero = T::default();
        let mut sums = T::Vector::<S>::from_slice(simd, chunk);
        sums += sums.shift_elements_right::<1>(zero);
        sums += sums.shift_elements_right::<2>(zero);
        sums += sums.shift_elements_right::<4>(zero);
        sums += sums.shift_elements_right::<8>(zero);
        (sums + carry).store_slice(chunk);
        carry += sums.swizzle_dyn(last_lane);
    }
    sum = carry[0];
    for value in rest {
        sum = T::truncate(sum.into().wrapping_add((*value).into()));
        *value = sum;
    }
    sum
}
