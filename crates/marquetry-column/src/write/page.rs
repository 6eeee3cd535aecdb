//! An encoded page, before and after it is compressed, encrypted and checksummed.

use marquetry_base::{Buffer, Error, Pool, Result};
use marquetry_checksum::page_crc;
use marquetry_checksum::seal::Entry;
use marquetry_codec::Compression;
use marquetry_crypto::{Cipher, Module};
use marquetry_format::thrift::{
    DataPageHeader, DataPageHeaderV2, DictionaryPageHeader, Encoding, PageHeader, PageType,
};

use super::choice::handicapped;
use super::statistics::Statistics;
use super::{PageVersion, Settings};

/// At its lowest level Zstandard all but copies its input.
const STORED: Compression = Compression::Zstd(-131_072);

/// What a data page holds, besides its values.
#[derive(Default)]
pub(super) struct Facts {
    pub rows: usize,
    pub entries: usize,
    /// The bytes of repetition and definition levels.
    pub level_lengths: [usize; 2],
    pub statistics: Statistics,
}

/// An encoded page. [Packing](Self::pack) is the costly step, and pages can take it on any thread.
pub struct Page {
    pub(super) kind: PageType,
    pub(super) encoding: Encoding,
    pub(super) facts: Facts,
    /// Empty until the page is packed.
    pub(super) header: Vec<u8>,
    pub(super) body: Buffer,
    pub(super) uncompressed_len: usize,
    /// In an encrypted chunk: its cipher, and the modules of this header and body.
    pub(super) cipher: Option<(Cipher, [Module; 2])>,
    entry: Entry,
    settings: Settings,
    pool: Pool,
}

impl Page {
    pub(super) fn data(encoding: Encoding, facts: Facts, body: Buffer, settings: Settings, pool: Pool) -> Self {
        let kind = match settings.page_version {
            PageVersion::V1 => PageType::DATA_PAGE,
            PageVersion::V2 => PageType::DATA_PAGE_V2,
        };
        Self {
            kind,
            encoding,
            facts,
            header: Vec::new(),
            uncompressed_len: body.len(),
            body,
            cipher: None,
            entry: Entry::default(),
            settings,
            pool,
        }
    }

    pub(super) fn dictionary(entries: usize, body: Buffer, settings: Settings, pool: Pool) -> Self {
        let facts = Facts { entries, ..Facts::default() };
        Self { kind: PageType::DICTIONARY_PAGE, ..Self::data(Encoding::PLAIN, facts, body, settings, pool) }
    }

    /// The header and the body of a packed page.
    pub fn parts(&self) -> [&[u8]; 2] {
        [&self.header, &self.body]
    }

    /// What a seal records of a packed page that has a checksum.
    pub fn seal_entry(&self) -> Entry {
        self.entry
    }

    pub(super) fn stored_len(&self) -> usize {
        self.header.len() + self.body.len()
    }

    /// Compresses and encrypts the page, takes its checksum and writes its header, unless that has been done.
    pub fn pack(&mut self) -> Result<()> {
        if !self.header.is_empty() {
            return Ok(());
        }
        let uncompressed_page_size = narrow(self.uncompressed_len)?;
        let compressed = self.compress()?;
        // A page waits for its row group, in a buffer of its own size. Encryption is the move into that.
        match &self.cipher {
            Some((cipher, [_, module])) => {
                let mut stored = self.pool.take(self.body.len() + cipher.overhead(*module))?;
                cipher.encrypt_into(*module, &self.body, &mut stored)?;
                self.body = stored;
            }
            None => self.body.shrink()?,
        }
        // A tag says more than a CRC that only the key reveals, and arrow-rs would hold that CRC against the plaintext.
        let has_tag = self.cipher.as_ref().is_some_and(|(cipher, [_, module])| cipher.authenticates(*module));
        let mut header = PageHeader {
            r#type: self.kind,
            uncompressed_page_size,
            compressed_page_size: narrow(self.body.len())?,
            crc: (self.settings.checksums && !has_tag).then(|| page_crc(&self.body).cast_signed()),
            ..PageHeader::default()
        };
        let (num_values, encoding) = (narrow(self.facts.entries)?, self.encoding);
        match self.kind {
            PageType::DICTIONARY_PAGE => {
                header.dictionary_page_header = Some(DictionaryPageHeader { num_values, encoding, is_sorted: None });
            }
            PageType::DATA_PAGE => {
                header.data_page_header = Some(DataPageHeader {
                    num_values,
                    encoding,
                    definition_level_encoding: Encoding::RLE,
                    repetition_level_encoding: Encoding::RLE,
                    statistics: None,
                });
            }
            _ => {
                header.data_page_header_v2 = Some(DataPageHeaderV2 {
                    num_values,
                    num_nulls: narrow(self.facts.statistics.nulls as usize)?,
                    num_rows: narrow(self.facts.rows)?,
                    encoding,
                    repetition_levels_byte_length: narrow(self.facts.level_lengths[0])?,
                    definition_levels_byte_length: narrow(self.facts.level_lengths[1])?,
                    is_compressed: Some(compressed),
                    statistics: None,
                });
            }
        }
        self.header.reserve(40);
        header.encode(&mut self.header);
        if let Some((cipher, [module, _])) = &self.cipher {
            self.header = cipher.encrypt(*module, &self.header)?;
        }
        // The offset index holds the size with the header.
        narrow(self.stored_len())?;
        if self.settings.checksums {
            self.entry = match self.cipher {
                Some(_) => Entry::encrypted_page(&self.header, &self.body),
                None => Entry::page(&self.header, &self.body),
            };
        }
        Ok(())
    }

    /// Says whether the page is now compressed.
    fn compress(&mut self) -> Result<bool> {
        let (compression, v2) = (self.settings.compression, self.kind == PageType::DATA_PAGE_V2);
        if compression == Compression::None {
            return Ok(false);
        }
        let (levels, values) = self.body.split_at(if v2 { self.facts.level_lengths.iter().sum() } else { 0 });
        let mut body = self.pool.take(levels.len() + compression.bound(values.len()))?;
        let mut len = compression.compress(values, &mut body[levels.len()..])?;
        let is_small_gain = len < values.len() && values.len() < handicapped(len, values.len());
        if is_small_gain && self.settings.skips_small_gains && matches!(compression, Compression::Zstd(_)) {
            len = STORED.compress(values, &mut body[levels.len()..])?;
        }
        if v2 && len >= values.len() {
            return Ok(false);
        }
        body[..levels.len()].copy_from_slice(levels);
        body.truncate(levels.len() + len);
        self.body = body;
        Ok(true)
    }
}

pub(super) fn narrow(size: usize) -> Result<i32> {
    i32::try_from(size).map_err(|_| Error::limit("one row needs a page of over 2 GiB, which the format cannot hold"))
}

/// Appends a 32-bit length, and then what `write` appends.
pub(super) fn with_length(out: &mut Buffer, write: impl FnOnce(&mut Buffer) -> Result<()>) -> Result<()> {
    let start = out.len();
    out.extend(4)?;
    write(out)?;
    let len = narrow(out.len() - start - 4)?;
    out[start..start + 4].copy_from_slice(&len.to_le_bytes());
    Ok(())
}
