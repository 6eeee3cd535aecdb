use std::hint::select_unpredictable;

use marquetry_base::{Bytes, Error, Result};
use marquetry_kernels::{Bitmap, Lane, Simd, Unpacker, load_padded, vectorized};

use crate::{ends_early, varint};

/// A repeated run of this length or more is worth handling as a whole.
const LONG_RUN: usize = 64;

/// Decodes a hybrid stream. Only the values asked for need to be present: some writers cut the last group short.
pub struct Decoder {
    data: Bytes,
    width: usize,
    run: Run,
}

/// What [`Decoder::next_block`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// One value many times. Nothing was written.
    Repeated {
        /// The value.
        value: u32,
        /// How often it repeats.
        count: usize,
    },
    /// This many values were written.
    Values(usize),
}

#[derive(Clone, Copy, Default)]
struct Run {
    left: usize,
    packed: bool,
    /// Where the next packed value starts.
    bit: usize,
    repeated: u32,
    next_header: usize,
}

impl Run {
    /// Moves to the next run, which may be empty.
    #[inline(always)]
    fn advance(&mut self, data: &[u8], width: usize) -> Result<()> {
        let mut at = self.next_header;
        let header = varint::read(data, &mut at).ok_or_else(|| ends_early("RLE"))?;
        let count = (header >> 1).min(u32::MAX.into());
        self.packed = header & 1 == 1;
        let size = select_unpredictable(self.packed, count * width as u64, width.div_ceil(8) as u64);
        self.left = select_unpredictable(self.packed, count * 8, count).try_into().unwrap_or(usize::MAX);
        self.bit = at * 8;
        self.repeated = u32::from_le_bytes(load_padded(data, at)) & u32::MAX >> (32 - width.next_multiple_of(8));
        self.next_header = at.wrapping_add(size as usize);
        if size > (data.len() - at) as u64 {
            self.left = if self.packed { (data.len() - at) * 8 / width } else { 0 };
            self.next_header = data.len();
        }
        Ok(())
    }

    #[inline(always)]
    fn consume(&mut self, count: usize, width: usize) {
        self.left -= count;
        self.bit = self.bit.wrapping_add(count.wrapping_mul(width));
    }
}

impl Decoder {
    /// A decoder of values of `width` bits.
    pub fn new(data: Bytes, width: usize) -> Result<Self> {
        if width > 32 {
            return Err(Error::damaged(format!("the RLE bit width is {width}, above the most possible, 32")));
        }
        // Zero bits hold only zeros, and some writers then leave out the run headers.
        Ok(Self { data, width, run: Run { left: if width == 0 { usize::MAX } else { 0 }, ..Run::default() } })
    }

    /// Fills `out` with the next values. `T` must be at least as wide as they are.
    pub fn read<T: Lane>(&mut self, out: &mut [T]) -> Result<()> {
        vectorized!(simd => self.fill(simd, out, usize::MAX)).map(drop)
    }

    /// Takes a long repeated run of at most `limit` values, or else writes the values up to the next such run.
    pub fn next_block(&mut self, limit: usize, out: &mut [u32]) -> Result<Block> {
        let room = limit.min(out.len());
        match vectorized!(simd => self.fill(simd, &mut out[..room], LONG_RUN))? {
            0 => {
                let count = self.run.left.min(limit);
                self.run.consume(count, self.width);
                Ok(Block::Repeated { value: self.run.repeated, count })
            }
            count => Ok(Block::Values(count)),
        }
    }

    /// Writes values until `out` is full or a repeated run of `stop_at` values starts.
    #[inline(always)]
    fn fill<S: Simd, T: Lane>(&mut self, simd: S, out: &mut [T], stop_at: usize) -> Result<usize> {
        let (data, width, mut run) = (&self.data[..], self.width, self.run);
        let unpacker = Unpacker::new(simd, width);
        let mut done = 0;
        while done < out.len() {
            if run.left == 0 {
                run.advance(data, width)?;
            }
            let count = run.left.min(out.len() - done);
            if run.packed {
                unpacker.unpack(data, run.bit, count, &mut out[done..]);
            } else if count >= stop_at {
                break;
            } else {
                unpacker.fill(T::truncate(run.repeated.into()), count, &mut out[done..]);
            }
            run.consume(count, width);
            done += count;
        }
        self.run = run;
        Ok(done)
    }

    /// Appends the next `count` values of a stream whose width is 1. Its packed runs are bitmaps already.
    pub fn read_bits(&mut self, count: usize, out: &mut Bitmap) -> Result<()> {
        assert_eq!(self.width, 1, "bits have a width of 1");
        let (data, mut run, mut seen) = (&self.data[..], self.run, 0);
        if !run.packed && run.left >= count {
            seen = run.repeated;
            out.push_run(seen == 1, count);
            run.consume(count, 1);
        } else {
            vectorized!(_ => out.extend_with(count, #[inline(always)] |wanted| {
                if run.left == 0 {
                    run.advance(data, 1)?;
                }
                let count = run.left.min(wanted).min(56);
                let packed = u64::from_le_bytes(load_padded(data, run.bit / 8)) >> (run.bit % 8);
                let word = select_unpredictable(run.packed, packed, u64::from(run.repeated).wrapping_neg());
                seen |= select_unpredictable(run.packed, 0, run.repeated);
                run.consume(count, usize::from(run.packed));
                Ok::<_, Error>((word, count))
            }))?;
        }
        self.run = run;
        if seen > 1 { Err(Error::damaged("an RLE run of bits repeats a value above 1")) } else { Ok(()) }
    }

    /// Passes over the next `count` values.
    pub fn skip(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            if self.run.left == 0 {
                self.run.advance(&self.data, self.width)?;
            }
            let step = self.run.left.min(count);
            self.run.consume(step, self.width);
            count -= step;
        }
        Ok(())
    }
}
