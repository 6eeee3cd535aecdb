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
        // A chunk takes a byte or more, which bounds this.
        starts.reserve(count.saturating_mul(later + 1).min(reader.rest().len()));
        self.columns.reserve(count.min(1 << 16).saturating_sub(self.columns.len()));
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
            own.remember(index);
            return reader.take(self.shapes[index as usize].length).map(drop);
        }
        // A shape learnt for one column needs some more row groups to pay for itself.
        if !((own.miss() && later > 2) | self.neighbours.miss()) {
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
