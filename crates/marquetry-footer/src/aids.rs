//! Finding a chunk's page index and bloom filter.

use std::ops::Range;

use marquetry_base::{Bytes, Error, Result, Source};
use marquetry_crypto::{Cipher, Module, first_module_len};
use marquetry_format::thrift::{BloomFilterHeader, ColumnChunk};

use crate::Footer;

/// What a chunk may offer for skipping data, besides its statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aid {
    /// The bounds and counts of its pages.
    ColumnIndex,
    /// The places and first rows of its pages.
    OffsetIndex,
    /// Its bloom filter.
    BloomFilter,
}

impl Aid {
    /// All three.
    pub const ALL: [Self; 3] = [Self::ColumnIndex, Self::OffsetIndex, Self::BloomFilter];

    /// Its name in messages.
    pub fn name(self) -> &'static str {
        ["column index", "offset index", "bloom filter"][self as usize]
    }

    /// Its stored form in an encrypted chunk. A bloom filter's header and bits are a module each.
    pub fn encrypt(self, cipher: &Cipher, plain: &[u8]) -> Result<Vec<u8>> {
        match *self.modules() {
            [header, bits] => {
                let (first, second) = plain.split_at(BloomFilterHeader::decode(plain)?.1);
                Ok([cipher.encrypt(header, first)?, cipher.encrypt(bits, second)?].concat())
            }
            _ => cipher.encrypt(self.modules()[0], plain),
        }
    }

    /// Decrypts its stored form, if the chunk has both a cipher and this aid.
    pub fn open(self, cipher: Option<&Cipher>, stored: Option<Bytes>) -> Result<Option<Bytes>> {
        let (Some(cipher), Some(stored)) = (cipher, &stored) else { return Ok(stored) };
        let plain = match *self.modules() {
            [header, bits] => {
                let (first, second) =
                    stored.split_at(first_module_len(stored).unwrap_or(0).min(stored.len() as u64) as usize);
                let header = cipher.decrypt(header, first)?;
                // parquet-java pads the header with zeros, which must not be taken for bits.
                [&header[..BloomFilterHeader::decode(&header)?.1], &cipher.decrypt(bits, second)?].concat()
            }
            _ => cipher.decrypt(self.modules()[0], stored)?,
        };
        Ok(Some(plain.into()))
    }

    fn modules(self) -> &'static [Module] {
        match self {
            Self::ColumnIndex => &[Module::COLUMN_INDEX],
            Self::OffsetIndex => &[Module::OFFSET_INDEX],
            Self::BloomFilter => &Module::BLOOM_FILTER,
        }
    }
}

impl Footer {
    /// Where a chunk's index or bloom filter lies, if it has one.
    pub fn aid_range(&self, source: &dyn Source, chunk: &ColumnChunk, aid: Aid) -> Result<Option<Range<u64>>> {
        let bloom =
            chunk.meta_data.as_ref().map_or((None, None), |it| (it.bloom_filter_offset, it.bloom_filter_length));
        let (offset, len) = match aid {
            Aid::ColumnIndex => (chunk.column_index_offset, chunk.column_index_length),
            Aid::OffsetIndex => (chunk.offset_index_offset, chunk.offset_index_length),
            Aid::BloomFilter => bloom,
        };
        // Some writers give zeros for what they did not write.
        let Some(offset) = offset.filter(|offset| *offset != 0 && len != Some(0)) else { return Ok(None) };
        let end = self.offset();
        let outside = || Error::damaged(format!("the {} at {offset} does not lie before the footer", aid.name()));
        let start = u64::try_from(offset).ok().filter(|start| *start < end).ok_or_else(outside)?;
        let len = match len {
            Some(len) => i64::from(len),
            None if aid != Aid::BloomFilter => return Ok(None),
            None if chunk.crypto_metadata.is_some() => {
                let module =
                    |at: u64| first_module_len(&source.read(at.min(end)..end.min(at + 4))?).ok_or_else(outside);
                let header = module(start)?;
                (header + module(start + header)?) as i64
            }
            None => {
                let (header, len) = BloomFilterHeader::decode(&source.read(start..end.min(start + 256))?)?;
                len as i64 + i64::from(header.num_bytes)
            }
        };
        u64::try_from(len)
            .ok()
            .filter(|len| *len <= end - start)
            .map(|len| Some(start..start + len))
            .ok_or_else(outside)
    }

    /// The bytes of a chunk's index or bloom filter, if it has one, checked against any seal and still as stored.
    pub fn read_aid(&self, source: &dyn Source, chunk: &ColumnChunk, aid: Aid) -> Result<Option<Bytes>> {
        let Some(range) = self.aid_range(source, chunk, aid)? else { return Ok(None) };
        let bytes = source.read(range.clone())?;
        self.seal().map(|seal| seal.check_other(source, range.start, &bytes)).transpose()?;
        Ok(Some(bytes))
    }

    /// The same, and decrypted if the chunk of this row group and column is encrypted.
    pub fn open_aid(
        &self,
        source: &dyn Source,
        (row_group, column): (usize, usize),
        chunk: &ColumnChunk,
        aid: Aid,
    ) -> Result<Option<Bytes>> {
        aid.open(self.cipher(row_group, column, chunk)?.as_ref(), self.read_aid(source, chunk, aid)?)
    }
}
