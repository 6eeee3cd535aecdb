//! The values of a page that has no dictionary.

use marquetry_base::{Buffer, Error, Pool, Result};
use marquetry_encoding::{byte_stream_split, delta, delta_bytes, delta_length, hybrid, plain};
use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;
use marquetry_kernels::{Bitmap, unpack};

use super::Values;
use super::page::with_length;
use crate::plain_width;

/// Collects a page's values as PLAIN. Other encodings start from that when the page is cut.
pub(super) struct PlainValues {
    physical: Physical,
    bytes: Buffer,
    bits: Bitmap,
}

impl PlainValues {
    pub fn new(physical: Physical, pool: &Pool) -> Self {
        Self { physical, bytes: pool.empty(), bits: Bitmap::default() }
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.bits.len() / 8
    }

    pub fn push(&mut self, values: Values<'_>) -> Result<()> {
        match values {
            Values::Bits(bits) => self.bits.extend_from_bytes(bits.bytes(), 0..bits.len()),
            Values::Words32(words) => self.bytes.append(bytemuck::cast_slice(words))?,
            Values::Codes(_) => return Err(Error::usage("codes were given to a chunk that has no dictionary")),
            Values::Words64(words) => self.bytes.append(bytemuck::cast_slice(words))?,
            Values::Bytes(arrays) if self.physical == Physical::ByteArray => {
                plain::encode_byte_arrays(arrays, &mut self.bytes)?;
            }
            Values::Bytes(arrays) => arrays.concatenate(self.bytes.extend(arrays.total_len())?),
        }
        Ok(())
    }

    /// Appends the values to `out` in an encoding that suits their type, and forgets them.
    pub fn drain(&mut self, encoding: Encoding, out: &mut Buffer) -> Result<()> {
        let bytes = &self.bytes;
        match (encoding, plain_width(self.physical)) {
            (Encoding::RLE, _) => {
                let mut values = vec![0u8; self.bits.len()];
                unpack(self.bits.bytes(), 1, &mut values);
                with_length(out, |out| hybrid::encode(&values, 1, out))
            }
            (Encoding::DELTA_BINARY_PACKED, Some(4)) => delta::encode::<u32>(bytes.typed(), out),
            (Encoding::DELTA_BINARY_PACKED, _) => delta::encode::<u64>(bytes.typed(), out),
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, _) => delta_length::encode(plain::byte_arrays(bytes), out),
            (Encoding::DELTA_BYTE_ARRAY, None) => delta_bytes::encode(plain::byte_arrays(bytes), out),
            (Encoding::DELTA_BYTE_ARRAY, Some(width)) => delta_bytes::encode(bytes.chunks(width), out),
            (Encoding::BYTE_STREAM_SPLIT, Some(width)) => byte_stream_split::encode(bytes, width, out),
            _ if self.physical == Physical::Boolean => out.append(self.bits.bytes()),
            _ => out.append(bytes),
        }?;
        self.bytes.truncate(0);
        self.bits.truncate(0);
        Ok(())
    }
}
