//! PLAIN: values back to back, byte arrays each after a 32-bit length, booleans as bits.

use marquetry_base::{Buffer, Bytes, Result};
use marquetry_kernels::{Bitmap, load_padded, vectorized};

use crate::view::check_text;
use crate::{ByteArrays, BytesDecoder, FixedDecoder, View, ends_early};

/// Decodes values of one width.
pub struct Decoder {
    data: Bytes,
    width: usize,
    at: usize,
}

impl Decoder {
    /// A decoder of values of `width` bytes.
    pub fn new(data: Bytes, width: usize) -> Self {
        Self { data, width, at: 0 }
    }

    /// The next `count` values, where they lie.
    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        let values = self.data[self.at..].get(..count.saturating_mul(self.width)).ok_or_else(|| ends_early("PLAIN"))?;
        self.at += values.len();
        Ok(values)
    }
}

impl FixedDecoder for Decoder {
    fn read(&mut self, out: &mut [u8]) -> Result<()> {
        out.copy_from_slice(self.take(out.len() / self.width.max(1))?);
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }
}

/// Decodes booleans.
pub struct BitDecoder {
    data: Bytes,
    bit: usize,
}

impl BitDecoder {
    /// A decoder of the bits of `data`.
    pub fn new(data: Bytes) -> Self {
        Self { data, bit: 0 }
    }

    /// Appends the next `count` values.
    pub fn read(&mut self, count: usize, out: &mut Bitmap) -> Result<()> {
        self.skip(count)?;
        out.extend_from_bytes(&self.data, self.bit - count..self.bit);
        Ok(())
    }

    /// Passes over the next `count` values.
    pub fn skip(&mut self, count: usize) -> Result<()> {
        let end = self.bit.checked_add(count).filter(|end| end.div_ceil(8) <= self.data.len());
        self.bit = end.ok_or_else(|| ends_early("PLAIN"))?;
        Ok(())
    }
}

/// Decodes byte arrays.
pub struct ByteArrayDecoder {
    data: Bytes,
}

impl ByteArrayDecoder {
    /// A decoder of the byte arrays in `data`.
    pub fn new(data: Bytes) -> Self {
        Self { data }
    }
}

impl BytesDecoder for ByteArrayDecoder {
    fn read(&mut self, out: &mut [View], buffer: u32, text: bool) -> Result<Bytes> {
        let data = &self.data[..];
        let used = vectorized!(_ => read_views(data, out, buffer, text))?;
        Ok(self.data.split_to(used))
    }
}

const BLOCK: usize = 16;
const NOT_ASCII: usize = 0x8080_8080;

/// Reads the next `BLOCK` values and gives their size, if they are short and all as long as each other, as ids and
/// hashes are. Their places then do not have to wait for one another.
#[inline(always)]
fn read_alike(data: &[u8], at: usize, buffer: u32, out: &mut [View]) -> Option<usize> {
    let len = Some(load_padded::<u8>(data, at).into()).filter(|len| *len < 0x80)?;
    let (out, stride): (&mut [View; BLOCK], usize) = (out.try_into().ok()?, len + 4);
    let values = data.get(at..at + BLOCK * stride + 16)?;
    let window = |index: usize| bytemuck::pod_read_unaligned::<[u64; 2]>(&values[index * stride..][..16]);
    if window(BLOCK - 1)[0] as u32 as usize != len {
        return None;
    }
    let mut differences = 0;
    for (index, view) in out.iter_mut().enumerate() {
        let window = window(index);
        differences |= window[0] as u32 ^ len as u32;
        *view = View::from_window(len, window, at + index * stride + 4, buffer);
    }
    (differences == 0).then_some(BLOCK * stride)
}

/// Text is checked in long stretches, lengths included: a length whose bytes are all ASCII is valid text, and
/// no character can continue across it. Any other length ends a stretch.
#[inline(always)]
fn read_views(data: &[u8], out: &mut [View], buffer: u32, text: bool) -> Result<usize> {
    let (mut at, mut stretch) = (0, 0);
    for block in out.chunks_mut(BLOCK) {
        if let Some(size) = read_alike(data, at, buffer, block) {
            at += size;
            continue;
        }
        for view in block {
            let window: [u64; 2] = load_padded(data, at);
            let len = window[0] as u32 as usize;
            if len & NOT_ASCII != 0 {
                if len > data.len() {
                    return Err(ends_early("PLAIN"));
                }
                if text {
                    check_text(&data[stretch..at])?;
                }
                stretch = at + 4;
            }
            *view = View::from_window(len, window, at + 4, buffer);
            at += 4 + len;
            if at > data.len() {
                return Err(ends_early("PLAIN"));
            }
        }
    }
    if text {
        check_text(&data[stretch..at])?;
    }
    Ok(at)
}

/// Appends byte arrays, each after its length.
pub fn encode_byte_arrays(values: ByteArrays<'_>, out: &mut Buffer) -> Result<()> {
    values.copy::<4>(out.extend(values.total_len() + 4 * values.views().len())?);
    Ok(())
}

/// The byte arrays that [`encode_byte_arrays`] wrote.
pub fn byte_arrays(mut data: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let (len, rest) = data.split_first_chunk()?;
        let value;
        (value, data) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        Some(value)
    })
}
