//! The values of a page that has no dictionary.

use bytemuck::cast_slice;
use marquetry_base::{Buffer, Error, Pool, Result};
use marquetry_encoding::{alp, byte_stream_split, delta, delta_bytes, delta_length, hybrid, plain};
use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;
use marquetry_kernels::{Bitmap, unpack};

use super::Values;
use super::choice::SAMPLE;
use super::page::with_length;
use crate::custom::ValueEncoding;
use crate::plain_width;

/// Collects a page's values as PLAIN. Other encodings start from that when the page is cut.
pub(super) struct PlainValues {
    physical: Physical,
    /// Starts with `headroom` bytes for the page's levels, so that a PLAIN page is built where its values lie.
    bytes: Buffer,
    headroom: usize,
    /// The sizes of the last page's levels and values.
    last: [usize; 2],
    pool: Pool,
    bits: Bitmap,
    custom: Option<&'static dyn ValueEncoding>,
}

impl PlainValues {
    pub fn new(physical: Physical, pool: &Pool) -> Self {
        Self {
            physical,
            bytes: pool.empty(),
            headroom: 0,
            last: [0; 2],
            pool: pool.clone(),
            bits: Bitmap::default(),
            custom: None,
        }
    }

    /// Leaves the encoding of every page to an experiment.
    pub fn encoded_by(self, custom: Option<&'static dyn ValueEncoding>) -> Self {
        Self { custom, ..self }
    }

    pub fn size(&self) -> usize {
        self.bytes.len() - self.headroom + self.bits.len() / 8
    }

    pub fn push(&mut self, values: Values<'_>) -> Result<()> {
        if self.bytes.is_empty() && self.physical != Physical::Boolean {
            let [levels, values] = self.last;
            self.headroom = (levels + levels / 8).next_multiple_of(64);
            self.bytes = self.pool.reserve(self.headroom + values + values / 32)?;
            self.bytes.resize(self.headroom)?;
        }
        match values {
            Values::Bits(bits) => self.bits.extend_from_bytes(bits.bytes(), 0..bits.len()),
            Values::Words32(words) => self.bytes.append(cast_slice(words))?,
            Values::Codes(_) => return Err(Error::usage("codes were given to a chunk that has no dictionary")),
            Values::Words64(words) => self.bytes.append(cast_slice(words))?,
            Values::Bytes(arrays) if self.physical == Physical::ByteArray => {
                plain::encode_byte_arrays(arrays, &mut self.bytes)?;
            }
            Values::Bytes(arrays) => arrays.concatenate(self.bytes.extend(arrays.total_len())?),
        }
        Ok(())
    }

    /// A page's body: `levels`, and the values in an encoding that suits their type. Forgets the values.
    pub fn drain(&mut self, levels: &[u8], encoding: Encoding) -> Result<Buffer> {
        self.last = [levels.len(), self.size()];
        let (mut plain, headroom) =
            (std::mem::replace(&mut self.bytes, self.pool.empty()), std::mem::take(&mut self.headroom));
        if encoding == Encoding::PLAIN && self.physical != Physical::Boolean && levels.len() <= headroom {
            plain.advance(headroom - levels.len());
            plain[..levels.len()].copy_from_slice(levels);
            return Ok(plain);
        }
        plain.advance(headroom);
        let mut body = self.pool.empty();
        body.append(levels)?;
        self.encode(&plain, encoding, &mut body)?;
        self.bits.truncate(0);
        Ok(body)
    }

    /// The first values in `encoding`.
    pub fn sample(&self, encoding: Encoding) -> Result<Buffer> {
        let values = &self.bytes[self.headroom..];
        let len = match plain_width(self.physical) {
            Some(width) => SAMPLE.next_multiple_of(width),
            None => {
                let add = |len, value: &[u8]| if len < SAMPLE { len + 4 + value.len() } else { len };
                plain::byte_arrays(values).fold(0, add)
            }
        };
        let mut page = self.pool.empty();
        self.encode(&values[..len.min(values.len())], encoding, &mut page).map(|()| page)
    }

    /// Appends PLAIN `bytes`, or the bits of a boolean column, in `encoding`.
    fn encode(&self, bytes: &[u8], encoding: Encoding, out: &mut Buffer) -> Result<()> {
        if let Some(custom) = self.custom {
            let (plain, count) = match plain_width(self.physical) {
                Some(width) => (bytes, bytes.len() / width),
                None if self.physical == Physical::Boolean => (self.bits.bytes(), self.bits.len()),
                None => (bytes, plain::byte_arrays(bytes).count()),
            };
            return custom.encode(self.physical, plain, count, out);
        }
        match (encoding, plain_width(self.physical)) {
            (Encoding::RLE, _) => {
                let mut values = vec![0u8; self.bits.len()];
                unpack(self.bits.bytes(), 1, &mut values);
                with_length(out, |out| hybrid::encode(&values, 1, out))
            }
            (Encoding::DELTA_BINARY_PACKED, Some(4)) => delta::encode::<u32>(cast_slice(bytes), out),
            (Encoding::DELTA_BINARY_PACKED, _) => delta::encode::<u64>(cast_slice(bytes), out),
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, _) => delta_length::encode(plain::byte_arrays(bytes), out),
            (Encoding::DELTA_BYTE_ARRAY, None) => delta_bytes::encode(plain::byte_arrays(bytes), out),
            (Encoding::DELTA_BYTE_ARRAY, Some(width)) => delta_bytes::encode(bytes.chunks(width), out),
            (Encoding::BYTE_STREAM_SPLIT, Some(width)) => byte_stream_split::encode(bytes, width, out),
            (Encoding::ALP, Some(4)) => alp::encode::<f32>(cast_slice(bytes), out),
            (Encoding::ALP, _) => alp::encode::<f64>(cast_slice(bytes), out),
            _ if self.physical == Physical::Boolean => out.append(self.bits.bytes()),
            _ => out.append(bytes),
        }
    }
}
