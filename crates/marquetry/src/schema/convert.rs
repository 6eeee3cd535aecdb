//! Checked conversions of integers and decimals between their stored and their Arrow form.

use std::fmt::Display;
use std::sync::Arc;

use bytemuck::Pod;
use marquetry_base::{Error, Result};
use marquetry_column::read::Convert;
use marquetry_format::schema::Physical;
use marquetry_kernels::{vectorized, widen_big_endian};

/// Converts each value with `convert`, or gives `refusal`'s error for the first one that it cannot convert.
pub(super) fn each<A: Pod, B: Pod>(
    convert: impl Fn(A) -> Option<B> + Send + Sync + 'static,
    refusal: impl Fn(A) -> Error + Send + Sync + 'static,
) -> Convert {
    Arc::new(move |input, out| {
        let values = || input.chunks_exact(size_of::<A>()).map(bytemuck::pod_read_unaligned::<A>);
        // The loop has no early exit, so that it can be vectorised.
        let all_fit = vectorized!(_ => {
            let mut all_fit = true;
            for (slot, value) in out.chunks_exact_mut(size_of::<B>()).zip(values()) {
                let converted = convert(value);
                all_fit &= converted.is_some();
                slot.copy_from_slice(bytemuck::bytes_of(&converted.unwrap_or(B::zeroed())));
            }
            all_fit
        });
        if all_fit {
            Ok(())
        } else {
            values().filter(|value| convert(*value).is_none()).try_for_each(|value| Err(refusal(value)))
        }
    })
}

pub(super) fn integers<A: Pod + Display, B: Pod + TryFrom<A>>() -> Convert {
    each(|value: A| B::try_from(value).ok(), does_not_fit)
}

pub(super) fn does_not_fit(value: impl Display) -> Error {
    Error::damaged(format!("the value {value} does not fit the column's type"))
}

/// From stored decimals to `width` bytes. Byte arrays are [converted](decimal_from_bytes) as views.
pub(super) fn decimal_from(physical: Physical, width: usize) -> Option<Convert> {
    Some(match (physical, width) {
        (Physical::ByteArray, _) => return None,
        (Physical::Fixed(stored @ ..=16), 16) => Arc::new(move |input, out| {
            widen_big_endian(input, stored, out);
            Ok(())
        }),
        (Physical::Fixed(stored), _) => Arc::new(move |input, out| {
            input
                .chunks_exact(stored)
                .zip(out.chunks_exact_mut(width))
                .try_for_each(|(value, slot)| decimal_from_bytes(value, slot))
        }),
        (Physical::Int32, _) => return resize(4, width),
        _ => return resize(8, width),
    })
}

/// From Arrow decimals of `width` bytes to stored ones.
pub(super) fn decimal_to(width: usize, physical: Physical) -> Option<Convert> {
    match physical {
        Physical::Fixed(stored @ ..=16) if width == 16 => {
            Some(Arc::new(move |input, out| to_big_endian(input, stored, out)))
        }
        Physical::Fixed(stored) => Some(Arc::new(move |input, out| {
            let mut pairs = input.chunks_exact(width).zip(out.chunks_exact_mut(stored));
            pairs.try_for_each(|(value, slot)| sign_extend(value.iter().copied(), slot).map(|()| slot.reverse()))
        })),
        Physical::Int32 => resize(width, 4),
        _ => resize(width, 8),
    }
}

/// Stores 16 bytes for each value where they fit. The next value overwrites the excess.
fn to_big_endian(input: &[u8], stored: usize, out: &mut [u8]) -> Result<()> {
    let spare = (16 - stored) * 8;
    vectorized!(_ => {
        for (index, value) in input.as_chunks().0.iter().enumerate() {
            let number = i128::from_le_bytes(*value);
            if number << spare >> spare != number {
                return Err(does_not_fit(number));
            }
            match (&mut out[index * stored..], (number << spare).to_be_bytes()) {
                (slot, bytes) if slot.len() >= 16 => slot[..16].copy_from_slice(&bytes),
                (slot, bytes) => slot.iter_mut().zip(bytes).for_each(|(to, from)| *to = from),
            }
        }
        Ok(())
    })
}

/// Between little-endian integers of two widths.
fn resize(from: usize, to: usize) -> Option<Convert> {
    Some(match (from, to) {
        _ if from == to => return None,
        (4, 16) => integers::<i32, i128>(),
        (8, 16) => integers::<i64, i128>(),
        (16, 4) => integers::<i128, i32>(),
        // As two halves, which vectorises.
        (16, 8) => each(
            |[low, high]: [i64; 2]| (high == low >> 63).then_some(low),
            |halves| does_not_fit(bytemuck::cast::<_, i128>(halves)),
        ),
        _ => Arc::new(move |input, out| {
            input
                .chunks_exact(from)
                .zip(out.chunks_exact_mut(to))
                .try_for_each(|(value, slot)| sign_extend(value.iter().copied(), slot))
        }),
    })
}

/// From a big-endian number of any length to a little-endian one.
pub(crate) fn decimal_from_bytes(value: &[u8], slot: &mut [u8]) -> Result<()> {
    sign_extend(value.iter().rev().copied(), slot)
}

/// Writes a number, given lowest byte first, to `slot`, or fails if significant bytes do not fit.
#[inline]
fn sign_extend(mut bytes: impl DoubleEndedIterator<Item = u8> + Clone, slot: &mut [u8]) -> Result<()> {
    let sign_of = |byte: u8| (byte as i8 >> 7) as u8;
    let sign = bytes.clone().next_back().map_or(0, sign_of);
    slot.fill(sign);
    slot.iter_mut().zip(&mut bytes).for_each(|(to, from)| *to = from);
    if bytes.all(|byte| byte == sign) && slot.last().is_some_and(|top| sign_of(*top) == sign) {
        return Ok(());
    }
    Err(Error::damaged("a decimal has more digits than the column's type"))
}
