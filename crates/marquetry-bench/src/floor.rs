//! The time that checksums and the codec take alone, on one thread.

use std::hint::black_box;
use std::sync::Arc;

use anyhow::Result;
use marquetry::{Bytes, Compression};
use marquetry_checksum::page_crc;
use marquetry_codec::Codec;
use marquetry_column::page::{Content, Layout, Pages};
use parquet::file::metadata::ParquetMetaDataReader;

use crate::race::{Contender, timed};

/// Its name in reports.
pub const ENGINE: &str = "floor";

struct Page {
    stored: Bytes,
    has_crc: bool,
    /// The bytes of V2 levels, which come first and are never compressed.
    levels: usize,
    /// The codec of the rest.
    codec: Codec,
    /// The size of the rest after decompression.
    len: usize,
}

impl Page {
    fn decompress<'a>(&'a self, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
        if self.codec == Codec::None || self.len == 0 {
            return Ok(&self.stored[self.levels..]);
        }
        self.codec.decompress(&self.stored[self.levels..], &mut buffer[..self.len])?;
        Ok(&buffer[..self.len])
    }
}

/// The pages of a file that has been read without error, and a buffer that holds any of them.
fn pages(file: &Bytes, columns: Option<&[String]>) -> Result<(Vec<Page>, Vec<u8>)> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
    let mut found = Vec::new();
    for chunk in chunks.filter(|chunk| columns.is_none_or(|names| names.contains(&chunk.column_path().parts()[0]))) {
        let (start, len) = chunk.byte_range();
        let mut pages = Pages::new(Arc::new(file.clone()), start..start + len);
        while let Some(page) = pages.next_page()? {
            let (levels, compressed) = match page.content {
                Content::Data { layout: Layout::V2 { lengths, compressed }, .. } => (lengths.iter().sum(), compressed),
                _ => (0, true),
            };
            let codec = if compressed { Codec::from_id(chunk.compression_codec() as i32)? } else { Codec::None };
            let len = page.uncompressed_len.saturating_sub(levels);
            found.push(Page { stored: pages.body(&page)?, has_crc: page.crc.is_some(), levels, codec, len });
        }
    }
    let buffer = vec![0; found.iter().map(|page| page.len).max().unwrap_or(0)];
    Ok((found, buffer))
}

/// Checks the CRCs that `file` has, and decompresses its pages into one warm buffer.
pub fn read(file: &Bytes, columns: Option<&[String]>) -> Result<Contender<'static>> {
    let (pages, mut buffer) = pages(file, columns)?;
    let mut work = move || {
        for page in &pages {
            black_box(page.has_crc.then(|| page_crc(&page.stored)));
            black_box(page.decompress(&mut buffer)?);
        }
        Ok(())
    };
    Ok(Contender::new(ENGINE, "", move || timed(&mut work)))
}

/// Compresses the pages of `file` again, and computes their CRCs.
pub fn write(file: &Bytes, compression: Compression) -> Result<Contender<'static>> {
    let (pages, mut buffer) = pages(file, None)?;
    let plain = pages.iter().map(|page| Ok(page.decompress(&mut buffer)?.to_vec())).collect::<Result<Vec<_>>>()?;
    buffer.resize(compression.bound(buffer.len()), 0);
    let mut work = move || {
        for (page, plain) in pages.iter().zip(&plain) {
            let stored = match compression {
                Compression::None => &plain[..],
                _ => compression.compress(plain, &mut buffer).map(|len| &buffer[..len])?,
            };
            black_box((page_crc(&page.stored[..page.levels]), page_crc(stored)));
        }
        Ok(())
    };
    Ok(Contender::new(ENGINE, "", move || timed(&mut work)))
}
