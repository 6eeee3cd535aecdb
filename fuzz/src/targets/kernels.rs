//! At every vector level, each kernel gives what its plain definition does. This reaches all their `unsafe` blocks.

use arbitrary::Arbitrary;
use marquetry_kernels::*;

use crate::spelled;

#[derive(Arbitrary)]
struct Case<'a> {
    kernel: u8,
    width: u8,
    count: u8,
    data: &'a [u8],
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let Some(case) = spelled::<Case>(data) else { return };
    let kernels = [packing::<u8>, packing::<u32>, packing::<u64>, gathering, spreading, bits];
    at_each_level(|| kernels[usize::from(case.kernel) % kernels.len()](&case));
}

impl Case<'_> {
    fn bit(&self, index: usize) -> bool {
        self.data.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    fn size(&self) -> usize {
        [4, 8, 16, 1, 2, 3, 12, 32][usize::from(self.width) % 8]
    }
}

/// Aligned, and with no spare byte, so that a sanitizer sees any access past its end.
fn exactly(bytes: impl Iterator<Item = u8>) -> Box<[u8]> {
    bytes.collect()
}

fn packing<T: Lane>(case: &Case) {
    let (width, count) = (usize::from(case.width) % (T::BITS + 1), usize::from(case.count));
    let number = |index: usize| (0..width).fold(0, |sum, bit| sum | u64::from(case.bit(index * width + bit)) << bit);
    let mut values = vec![T::truncate(1); count];
    unpack(&exactly(case.data.iter().copied()), width, &mut values);
    assert!(values.iter().map(|value| (*value).into()).eq((0..count).map(number)));

    let mut packed = Vec::new();
    pack(&values, width, &mut packed);
    assert_eq!(packed.len(), count.div_ceil(8) * width);
    assert!((0..count * width).all(|bit| (packed[bit / 8] >> (bit % 8) & 1 == 1) == case.bit(bit)));

    prefix_sum(&mut values, T::truncate(7));
    let mut sum = 7u64;
    for (index, value) in values.into_iter().enumerate() {
        sum = sum.wrapping_add(number(index));
        assert_eq!(Into::<u64>::into(value), T::truncate(sum).into());
    }
}

fn gathering(case: &Case) {
    let (size, count) = (case.size(), u32::from(case.count));
    let entries = exactly((0..count as usize * size).map(|index| (index % 251) as u8));
    // Only the byte 255 is a code that names no entry, so that most lookups succeed.
    let codes: Vec<_> =
        case.data.iter().map(|&byte| if byte == 255 { count } else { u32::from(byte) % count.max(1) }).collect();
    let mut out = vec![0; codes.len() * size];
    match gather(&entries, size, &codes, &mut out) {
        Ok(()) => assert!(out.chunks(size).eq(codes.iter().map(|code| &entries[*code as usize * size..][..size]))),
        Err(code) => assert!(code >= count && codes.contains(&code)),
    }
}

fn spreading(case: &Case) {
    let (size, slots) = (case.size(), (0..case.count.into()).map(|index| case.bit(index)).collect::<Bitmap>());
    let values = exactly((0..slots.len() * size).map(|index| (index % 251) as u8 + 1));
    let mut dense = vec![0; slots.count_ones() * size];
    compress(&values, size, &slots, &mut dense);
    assert!(dense.chunks(size).eq(slots.ones().map(|slot| &values[slot * size..][..size])));
    dense.resize(values.len(), 9);
    expand(&mut dense, size, &slots);
    assert!((0..values.len()).all(|at| dense[at] == if slots.get(at / size) { values[at] } else { 0 }));
}

fn bits(case: &Case) {
    let (levels, low, high) = (case.data, case.width.min(case.count), case.width.max(case.count));
    let mask = masks::between(levels, low, high);
    assert_eq!(mask, levels.iter().map(|level| (low..=high).contains(level)).collect());
    assert_eq!(masks::count(levels, low), levels.iter().filter(|level| **level == low).count());
    let bits: Bitmap = (0..mask.len()).map(|index| case.bit(index)).collect();
    let kept = bits.compress(&mask);
    assert_eq!(kept, mask.ones().map(|index| bits.get(index)).collect());
    assert_eq!(kept.expand(&mask), bits.and(&mask));
}
