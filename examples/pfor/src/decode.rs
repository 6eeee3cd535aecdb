//! Reading a page. Any stretch of a vector is unpacked straight into the reader's buffer, and skipping costs nothing.

use std::marker::PhantomData;

use bytemuck::{Pod, pod_read_unaligned};
use marquetry::experiment::{FixedDecoder, Spare};
use marquetry::{Bytes, Error, Result};
use marquetry_kernels::{Lane, Unpacker, vectorized};

use crate::BIT_PACKED;

pub struct Decoder<T> {
    /// The offsets, and then the vectors.
    body: Bytes,
    vector_len: usize,
    count: usize,
    position: usize,
    lane: PhantomData<T>,
}

impl<T: Lane> Decoder<T> {
    pub fn new(data: Bytes) -> Result<Self> {
        let mut rest = &data[..];
        let ([mode, log_vector, value_bytes], count) = (take::<[u8; 3]>(&mut rest)?, take::<u32>(&mut rest)?);
        if mode != BIT_PACKED {
            return Err(Error::unsupported(format!("PFOR has the packing mode {mode}")));
        }
        if !(3..=15).contains(&log_vector) || usize::from(value_bytes) != size_of::<T>() {
            return Err(damaged("has a vector size or a value size that it cannot have"));
        }
        let body = data.slice(data.len() - rest.len()..);
        Ok(Self { body, vector_len: 1 << log_vector, count: count as usize, position: 0, lane: PhantomData })
    }

    /// Where a vector starts. The one after the last would start at the end.
    fn offset(&self, number: usize) -> Result<usize> {
        if number == self.count.div_ceil(self.vector_len) {
            return Ok(self.body.len());
        }
        Ok(take::<u32>(&mut self.body.get(4 * number..).unwrap_or_default())? as usize)
    }

    /// Fills `out` from value `first` of a vector on.
    fn read_vector(&self, number: usize, first: usize, out: &mut [T]) -> Result<()> {
        let len = self.vector_len.min(self.count - number * self.vector_len);
        let bytes = self.body.get(self.offset(number)?..self.offset(number + 1)?);
        let mut rest = bytes.ok_or_else(|| damaged("has an offset that is out of place"))?;
        let minimum: T = take(&mut rest)?;
        let (width, exceptions) = (usize::from(take::<u8>(&mut rest)?), usize::from(take::<u16>(&mut rest)?));
        let packed_len = (len * width).div_ceil(8);
        if width > 8 * size_of::<T>() || rest.len() != packed_len + exceptions * (2 + size_of::<T>()) {
            return Err(damaged("has a vector that does not fit its header"));
        }
        vectorized!(simd => Unpacker::new(simd, width).plus(minimum).unpack(rest, first * width, out.len(), out));

        let (mut positions, mut values) = rest[packed_len..].split_at(2 * exceptions);
        for _ in 0..exceptions {
            let (position, value) = (usize::from(take::<u16>(&mut positions)?), take(&mut values)?);
            if position >= len {
                return Err(damaged("has an exception outside its vector"));
            }
            if let Some(slot) = position.checked_sub(first).and_then(|slot| out.get_mut(slot)) {
                *slot = value;
            }
        }
        Ok(())
    }
}

impl<T: Lane> FixedDecoder for Decoder<T> {
    fn read(&mut self, out: &mut [u8]) -> Result<()> {
        let (mut out, mut position): (&mut [T], _) = (bytemuck::cast_slice_mut(out), self.position);
        self.skip(out.len())?;
        while !out.is_empty() {
            let first = position % self.vector_len;
            let (now, later) = out.split_at_mut(out.len().min(self.vector_len - first));
            self.read_vector(position / self.vector_len, first, now)?;
            (position, out) = (position + now.len(), later);
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result<()> {
        if count > self.count - self.position {
            return Err(damaged("ends before its last value"));
        }
        self.position += count;
        Ok(())
    }
}

impl<T> Spare for Decoder<T> {
    fn has_spare(&self) -> bool {
        self.position < self.count
    }
}

/// Takes a number off the front of `bytes`.
fn take<N: Pod>(bytes: &mut &[u8]) -> Result<N> {
    bytes.split_off(..size_of::<N>()).map(pod_read_unaligned).ok_or_else(|| damaged("is cut short"))
}

fn damaged(what: &str) -> Error {
    Error::damaged(format!("the PFOR data {what}"))
}
