//! Writing a page: for each vector, subtract the minimum, choose a width, set the exceptions aside and pack.

use bytemuck::{bytes_of, cast_slice};
use marquetry::Result;
use marquetry::experiment::Buffer;
use marquetry_kernels::{Lane, min_max, pack};

use crate::BIT_PACKED;

const LOG_VECTOR: u8 = 10;
const VECTOR: usize = 1 << LOG_VECTOR;

/// The writer refuses a page of 2 GiB, so counts and offsets fit in 32 bits.
pub fn encode<T: Lane>(values: &[T], out: &mut Buffer) -> Result<()> {
    out.append(&[BIT_PACKED, LOG_VECTOR, size_of::<T>() as u8])?;
    out.append(&(values.len() as u32).to_le_bytes())?;
    let offsets = out.len();
    out.extend(4 * values.len().div_ceil(VECTOR))?;
    let mut scratch = Scratch { distances: Vec::new(), packed: Vec::new(), positions: Vec::new() };
    for (number, vector) in values.chunks(VECTOR).enumerate() {
        let offset = (out.len() - offsets) as u32;
        out[offsets + 4 * number..][..4].copy_from_slice(&offset.to_le_bytes());
        scratch.encode(vector, out)?;
    }
    Ok(())
}

/// Buffers that serve one vector after another.
struct Scratch<T> {
    distances: Vec<T>,
    packed: Vec<u8>,
    positions: Vec<u16>,
}

impl<T: Lane> Scratch<T> {
    fn encode(&mut self, values: &[T], out: &mut Buffer) -> Result<()> {
        // With the sign bit flipped, signed values sort as unsigned ones.
        let sign = 1 << (8 * size_of::<T>() - 1);
        let key = |value: T| value.into() ^ sign;
        let (least, _) = min_max(values, |value| (key(value), key(value))).expect("a vector has values");
        self.distances.clear();
        self.distances.extend(values.iter().map(|&value| T::truncate(key(value) - least)));

        let width = cheapest_width(&self.distances);
        self.positions.clear();
        for (position, distance) in self.distances.iter_mut().enumerate() {
            if bits(*distance) > width {
                self.positions.push(position as u16);
                *distance = T::truncate(0);
            }
        }
        self.packed.clear();
        pack(&self.distances, width, &mut self.packed);

        out.append(bytes_of(&T::truncate(least ^ sign)))?;
        out.append(&[width as u8])?;
        out.append(&(self.positions.len() as u16).to_le_bytes())?;
        out.append(&self.packed[..(values.len() * width).div_ceil(8)])?;
        out.append(cast_slice(&self.positions))?;
        self.positions.iter().try_for_each(|&position| out.append(bytes_of(&values[usize::from(position)])))
    }
}

/// The width at which the packed distances and the exceptions take the fewest bits. A tie has the fewer exceptions.
fn cheapest_width<T: Lane>(distances: &[T]) -> usize {
    let mut histogram = [0; 65];
    distances.iter().for_each(|&distance| histogram[bits(distance)] += 1);
    let (value_bits, mut exceptions) = (8 * size_of::<T>(), 0);
    let costs = (0..=value_bits).rev().map(|width| {
        let cost = distances.len() * width + exceptions * (16 + value_bits);
        exceptions += histogram[width];
        (cost, width)
    });
    costs.min_by_key(|&(cost, _)| cost).map_or(value_bits, |(_, width)| width)
}

fn bits<T: Lane>(distance: T) -> usize {
    (u64::BITS - Into::<u64>::into(distance).leading_zeros()) as usize
}
