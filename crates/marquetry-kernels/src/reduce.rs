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
