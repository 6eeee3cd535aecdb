//! PLAIN: values back to back, byte arrays each after a 32-bit length, booleans as bits.

use marquetry_base::{Buffer, Bytes, Pool, Result};
use marquetry_kernels::{Bitmap, load_padded, vectorized};

use crate::view::{check_parts, check_text, copy_exact};
use crate::{ByteArrays, BytesDecoder, FixedDecoder, Spare, View, ends_early, is_padding};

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

impl Spare for Decoder {
    fn has_spare(&self) -> bool {
        !is_padding(&self.data[self.at..])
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

impl Spare for BitDecoder {
    fn has_spare(&self) -> bool {
        // Some writers leave anything in the rest of the last byte.
        !is_padding(&self.data[self.bit.div_ceil(8)..])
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

    /// Appends the next values to `joined`, back to back, and writes their `lengths`. That takes fewer passes than
    /// making views and then copying them. With `text`, each value is checked to be UTF-8.
    pub fn read_joined(&mut self, lengths: &mut [u32], joined: &mut Buffer, text: bool) -> Result<()> {
        let (mut done, start) = (0, joined.len());
        let mut inside_character = false;
        while done < lengths.len() {
            // In steps, so that the copy finds the bytes that it overwrites in cache.
            let next = (load_padded::<u32>(&self.data, 0) as usize).min(self.data.len());
            let (end, room) = (joined.len(), (joined.capacity() - joined.len()).min(STEP).max(next + WINDOW));
            let (data, lengths, out) = (&self.data[..], &mut lengths[done..], joined.extend(room)?);
            let (count, size, inside) = vectorized!(_ => join(data, lengths, out));
            joined.truncate(end + size);
            if count == 0 {
                return Err(ends_early("PLAIN"));
            }
            self.data = self.data.slice(size + 4 * count..);
            (done, inside_character) = (done + count, inside_character | inside);
        }
        if text { check_parts(&joined[start..], inside_character) } else { Ok(()) }
    }
}

const STEP: usize = 16 << 10;
/// A copy of this many bytes is one or two instructions, and the next value overwrites the excess.
const WINDOW: usize = 64;

/// Copies as many whole values as `data` has and `out` takes. Gives their number and size, and whether any starts with
/// a UTF-8 continuation byte.
#[inline(always)]
fn join(mut data: &[u8], lengths: &mut [u32], out: &mut [u8]) -> (usize, usize, bool) {
    let (mut count, mut size, mut continuations) = (0, 0, 0);
    while let (Some(length), Some((len, rest))) = (lengths.get_mut(count), data.split_first_chunk()) {
        *length = u32::from_le_bytes(*len);
        let len = *length as usize;
        match (rest.first_chunk::<WINDOW>(), out[size..].first_chunk_mut()) {
            (Some(window), Some(slot)) if (1..=WINDOW).contains(&len) => *slot = *window,
            _ if len == 0 => {
                (count, data) = (count + 1, rest);
                continue;
            }
            _ => match (rest.get(..len), out[size..].get_mut(..len)) {
                (Some(value), Some(slot)) => copy_exact(value, slot),
                _ => break,
            },
        }
        continuations |= rest[0] & !(rest[0] << 1);
        (count, size, data) = (count + 1, size + len, &rest[len..]);
    }
    (count, size, continuations >= 0x80)
}

impl BytesDecoder for ByteArrayDecoder {
    fn read(&mut self, out: &mut [View], buffer: u32, text: bool) -> Result<Bytes> {
        let data = &self.data[..];
        let used = vectorized!(_ => read_views(data, out, buffer, text))?;
        Ok(self.data.split_to(used))
    }
}

impl Spare for ByteArrayDecoder {
    fn has_spare(&self) -> bool {
        !is_padding(&self.data)
    }
}

/// Byte arrays that have been found and checked once. Clones then read and skip them without a walk from length to length.
#[derive(Clone)]
pub struct Walked {
    views: Bytes,
    data: Bytes,
    /// How many bytes have left the front of `data`.
    passed: u64,
}

impl Walked {
    /// Finds the first `count` byte arrays of `data`. With `text`, each is checked to be UTF-8.
    pub fn new(data: Bytes, count: usize, text: bool, pool: &Pool) -> Result<Self> {
        if count > data.len() / 4 {
            return Err(ends_early("PLAIN"));
        }
        let mut views = pool.take(count * size_of::<View>())?;
        ByteArrayDecoder::new(data.clone()).read(views.typed_mut(), 0, text)?;
        Ok(Self { views: views.freeze(), data, passed: 0 })
    }

    /// The views and the bytes of the next `count` values.
    fn take(&mut self, count: usize) -> Result<(Bytes, Bytes)> {
        if count > self.views.len() / size_of::<View>() {
            return Err(ends_early("PLAIN"));
        }
        let views = self.views.split_to(count * size_of::<View>());
        let size = ByteArrays::new(as_views(&views), &[]).total_len() + 4 * count;
        self.passed += size as u64;
        Ok((views, self.data.split_to(size)))
    }
}

/// Empty `Bytes` need not be aligned.
fn as_views(bytes: &[u8]) -> &[View] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

impl BytesDecoder for Walked {
    fn read(&mut self, out: &mut [View], buffer: u32, _: bool) -> Result<Bytes> {
        let shift = u64::from(buffer).wrapping_sub(self.passed << 32);
        let (views, data) = self.take(out.len())?;
        let moved =
            |view: View| View([view.0[0], view.0[1].wrapping_add(if view.len() > View::INLINE { shift } else { 0 })]);
        vectorized!(_ => out.iter_mut().zip(as_views(&views)).for_each(|(out, view)| *out = moved(*view)));
        Ok(data)
    }

    fn skip(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }
}

impl Spare for Walked {
    fn has_spare(&self) -> bool {
        !is_padding(&self.data)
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
    // A length that is known to cover any stride spares the bounds checks.
    let values = data.get(at..)?.first_chunk::<{ BLOCK * (0x80 + 4) }>()?;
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
