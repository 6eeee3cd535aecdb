//! Skips column chunks by recognising their shape.
//!
//! A skip is steered by field headers, list headers, lengths and the top bits of varints, and by nothing else. A mask
//! of those bits is learnt while one chunk is skipped. If other bytes equal that chunk under the mask, skipping them
//! would take the same steps and end after as many bytes. A few wide compares thus replace a branch for each byte.

use std::ops::Range;

use marquetry_base::Result;
use marquetry_format::thrift::{Observer, Reader};

/// How many bytes are compared between two branches.
const BLOCK: usize = 32;

/// How many shapes of neighbouring columns are tried.
const RECENT: usize = 4;

/// With fewer bytes of the footer left than this, learning a shape would not pay.
const WORTH_LEARNING: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct ChunkSkipper<'a> {
    shapes: Vec<Shape<'a>>,
    /// For each column, the shape that it last had. This serves tables whose columns differ.
    columns: Vec<Guess<1>>,
    /// The shapes of the chunks just before. This serves tables with many columns of one kind.
    neighbours: Guess<RECENT>,
}

impl<'a> ChunkSkipper<'a> {
    /// Skips `count` chunks and appends where each starts. `later` row groups follow this one.
    pub fn skip_row_group(
        &mut self,
        reader: &mut Reader<'a>,
        count: usize,
        later: usize,
        starts: &mut Vec<u32>,
    ) -> Result<()> {
        // The reader has checked `count` against the bytes left.
        starts.reserve(count);
        for column in 0..count {
            if column == self.columns.len() {
                self.columns.push(Guess::default());
            }
            starts.push(reader.position() as u32);
            self.skip_chunk(reader, column, later)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn skip_chunk(&mut self, reader: &mut Reader<'a>, column: usize, later: usize) -> Result<()> {
        let (own, bytes) = (&mut self.columns[column], reader.rest());
        if let Some(index) = own.find(&self.shapes, bytes) {
            return reader.take(self.shapes[index as usize].length).map(drop);
        }
        if let Some(index) = self.neighbours.find(&self.shapes, bytes) {
            *own = Guess { shapes: [index], misses: 0 };
            return reader.take(self.shapes[index as usize].length).map(drop);
        }
        // A shape learnt for one column needs some more row groups to pay for itself.
        let due = (own.miss() && later > 2) | self.neighbours.miss();
        if !due || bytes.len() < WORTH_LEARNING {
            return reader.skip_struct(&mut ());
        }
        let index = self.shapes.len() as u32;
        self.shapes.push(Shape::learn(reader)?);
        own.remember(index);
        self.neighbours.remember(index);
        Ok(())
    }
}

/// The shapes that a chunk is expected to have.
struct Guess<const N: usize> {
    /// Indexes of shapes, the likeliest first. One that is out of range stands for none.
    shapes: [u32; N],
    /// Misses since the last hit.
    misses: u32,
}

impl<const N: usize> Default for Guess<N> {
    fn default() -> Self {
        Self { shapes: [u32::MAX; N], misses: 1 }
    }
}

impl<const N: usize> Guess<N> {
    #[inline(always)]
    fn find(&mut self, shapes: &[Shape], bytes: &[u8]) -> Option<u32> {
        // Comparing backs off with learning: in a run of misses, only the chunks after a new shape are tried.
        if self.misses > 0 && self.misses - (1 << self.misses.ilog2()) >= N as u32 {
            return None;
        }
        let rank = self
            .shapes
            .iter()
            .position(|&index| shapes.get(index as usize).is_some_and(|shape| shape.matches(bytes)))?;
        let index = self.shapes[rank];
        self.shapes.swap(rank, rank.saturating_sub(1));
        self.misses = 0;
        Some(index)
    }

    fn remember(&mut self, index: u32) {
        self.shapes.rotate_right(1);
        self.shapes[0] = index;
    }

    /// Counts a miss and says whether to learn. Learning backs off: the 2nd, 4th, 8th... miss in a row.
    fn miss(&mut self) -> bool {
        self.misses += 1;
        self.misses > 1 && self.misses.is_power_of_two()
    }
}

struct Shape<'a> {
    /// The bytes from the start of the chunk that it was learnt from.
    example: &'a [[u8; BLOCK]],
    /// The bits that steered the skip, padded with zeros to whole blocks.
    mask: Vec<u8>,
    length: usize,
}

impl<'a> Shape<'a> {
    /// Skips a struct and returns its shape.
    #[inline(never)]
    fn learn(reader: &mut Reader<'a>) -> Result<Self> {
        let (example, start) = (reader.rest().as_chunks().0, reader.position());
        let mut learner = Learner { start, mask: vec![0xff; 4 * BLOCK] };
        reader.skip_struct(&mut learner)?;
        let (mut mask, length) = (learner.mask, reader.position() - start);
        mask.resize(length, 0xff);
        mask.resize(length.next_multiple_of(BLOCK), 0);
        Ok(Self { example, mask, length })
    }

    /// Whether `bytes` start with a struct of this shape. Within a block of the footer's end it may miss one.
    #[inline(always)]
    fn matches(&self, bytes: &[u8]) -> bool {
        let (masks, blocks) = (self.mask.as_chunks::<BLOCK>().0, bytes.as_chunks::<BLOCK>().0);
        masks.len() <= blocks.len().min(self.example.len())
            && masks.iter().zip(blocks).zip(self.example).all(|((mask, block), example)| {
                (0..BLOCK).fold(0, |differences, i| differences | (block[i] ^ example[i]) & mask[i]) == 0
            })
    }
}

/// Clears the bits of a mask that the skip did not look at.
struct Learner {
    start: usize,
    mask: Vec<u8>,
}

impl Learner {
    #[inline(always)]
    fn set(&mut self, range: Range<usize>, bits: u8) {
        let range = range.start - self.start..range.end - self.start;
        if self.mask.len() < range.end {
            self.mask.resize(range.end + 2 * BLOCK, 0xff);
        }
        self.mask[range].fill(bits);
    }
}

impl Observer for Learner {
    fn varint(&mut self, range: Range<usize>) {
        self.set(range, 0x80);
    }

    fn payload(&mut self, range: Range<usize>) {
        self.set(range, 0);
    }
}

#[cfg(test)]
mod tests {
    use marquetry_format::thrift::{ColumnChunk, ColumnMetaData, Encoding, Statistics};
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    fn chunk(name: &[u8], offset: i64, bound: Option<&[u8]>) -> Vec<u8> {
        let metadata = ColumnMetaData {
            encodings: vec![Encoding::PLAIN, Encoding::RLE],
            path_in_schema: vec![name],
            data_page_offset: offset,
            statistics: bound.map(|max| Statistics { max_value: Some(max), ..Default::default() }),
            ..Default::default()
        };
        let mut bytes = Vec::new();
        ColumnChunk { meta_data: Some(metadata), ..Default::default() }.encode(&mut bytes);
        bytes
    }

    /// Chunks of few enough shapes that many match.
    fn chunks() -> impl Strategy<Value = Vec<u8>> {
        let bound = prop_oneof![Just(None), vec(any::<u8>(), 4).prop_map(Some), vec(any::<u8>(), 200).prop_map(Some)];
        (vec(any::<u8>(), 2..4), 0..300_i64, bound).prop_map(|(name, offset, max)| chunk(&name, offset, max.as_deref()))
    }

    fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
        bytes.resize(bytes.len() + WORTH_LEARNING, 0);
        bytes
    }

    /// Where each chunk starts, where the skip ends, and whether it succeeds.
    type Outcome = (Vec<u32>, usize, bool);

    fn by_shape(bytes: &[u8], columns: usize, groups: usize) -> (Outcome, usize) {
        let (mut reader, mut skipper, mut starts) = (Reader::new(bytes), ChunkSkipper::default(), Vec::new());
        let result =
            (0..groups).rev().try_for_each(|later| skipper.skip_row_group(&mut reader, columns, later, &mut starts));
        ((starts, reader.position(), result.is_ok()), skipper.shapes.len())
    }

    fn plainly(bytes: &[u8], count: usize) -> Outcome {
        let (mut reader, mut starts) = (Reader::new(bytes), Vec::new());
        let result = (0..count).try_for_each(|_| {
            starts.push(reader.position() as u32);
            reader.skip_struct(&mut ())
        });
        (starts, reader.position(), result.is_ok())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_the_plain_skip(
            chunks in vec(chunks(), 60),
            columns in 1..12_usize,
            damage in vec(any::<(Index, u8)>(), 0..3),
        ) {
            let mut bytes = chunks.concat();
            for (at, byte) in damage {
                *at.get_mut(&mut bytes) = byte;
            }
            let (bytes, groups) = (padded(bytes), chunks.len() / columns);
            prop_assert_eq!(by_shape(&bytes, columns, groups).0, plainly(&bytes, columns * groups));
        }

        #[test]
        fn no_flipped_bit_makes_a_false_match(chunk in chunks()) {
            let example = [&chunk[..], &[0; BLOCK]].concat();
            let shape = Shape::learn(&mut Reader::new(&example)).unwrap();
            prop_assert!(shape.matches(&example) && !shape.matches(&chunk[..chunk.len() - 1]));
            for bit in 0..example.len() * 8 {
                let mut other = example.clone();
                other[bit / 8] ^= 1 << (bit % 8);
                prop_assert!(!shape.matches(&other) || plainly(&other, 1) == (vec![0], chunk.len(), true));
            }
        }
    }

    #[test]
    fn like_columns_share_one_shape() {
        let bytes = (1000..2000).flat_map(|i| chunk(i.to_string().as_bytes(), i, Some(&i.to_le_bytes()))).collect();
        assert_eq!(by_shape(&padded(bytes), 100, 10).1, 1);
    }

    #[test]
    fn each_of_unlike_columns_keeps_its_shape() {
        let bytes = (1000..2000).flat_map(|i| chunk(&vec![b'c'; i as usize % 50], i, None)).collect();
        assert_eq!(by_shape(&padded(bytes), 50, 20).1, 50);
    }

    #[test]
    fn learning_backs_off_when_nothing_matches() {
        let bytes = (0..500).flat_map(|length| chunk(&vec![b'c'; length], 4, None)).collect();
        assert_eq!(by_shape(&padded(bytes), 500, 1).1, 8);
    }
}
