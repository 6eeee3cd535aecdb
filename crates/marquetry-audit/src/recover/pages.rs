//! Walking the pages of a file that has no footer.

use std::sync::Arc;

use marquetry::{Bytes, ChecksumPolicy, Limits, Result, Source};
use marquetry_base::Pool;
use marquetry_codec::Codec;
use marquetry_column::page::{Content, Layout, Page, Pages};
use marquetry_footer::MAGIC;
use marquetry_format::thrift::{BloomFilterHeader, ColumnChunk, ColumnIndex, ColumnMetaData, OffsetIndex};

use super::tail::starts_footer;
use crate::finding;

/// The most that is read to recognise something that is not a page.
const LOOKAHEAD: u64 = 1 << 20;

/// A whole page that decompresses, and matches its CRC if it has one.
pub(super) struct Found {
    pub page: Page,
    /// `None` for a V2 page that is not compressed, which any chunk may have.
    pub codec: Option<Codec>,
}

/// What follows the last page that was found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum After {
    /// The indexes or the footer, so there were no more pages.
    End,
    /// A dictionary page that is cut or damaged. It starts a chunk.
    Dictionary,
    /// Anything else, or nothing.
    Unknown,
}

/// The pages from the start of a file, up to the first thing that is not one and cannot be stepped over.
pub(super) fn walk(source: &Arc<dyn Source>, pool: &Pool, limits: Limits) -> Result<(Vec<Found>, After)> {
    let mut likely = None;
    let (mut found, mut offset, size) = (Vec::<Found>::new(), MAGIC.len() as u64, source.size());
    while offset < size {
        let mut pages = Pages::new(source.clone(), offset..size).within(limits);
        while let Ok(Some(page)) = finding(pages.next_page())? {
            let stored = pages.body(&page)?;
            let is_sound = !matches!(page.content, Content::Other(_))
                && ChecksumPolicy::VerifyPresent.check(page.crc, &stored).is_ok();
            let Some(codec) = is_sound.then(|| codec_of(&page, &stored, likely, pool)).flatten() else { break };
            (offset, likely) = (page.body.end, codec.or(likely));
            found.push(Found { page, codec });
        }
        let bytes = source.read(offset..size.min(offset + LOOKAHEAD))?;
        match between_chunks(&bytes) {
            Some(len) => offset += len,
            None if starts_footer(&bytes) || is_index(&bytes) => return Ok((found, After::End)),
            // A header's first field is the page's type.
            None if bytes.starts_with(&[0x15, 4, 0x15]) => return Ok((found, After::Dictionary)),
            None => break,
        }
    }
    Ok((found, After::Unknown))
}

/// The size of what some writers put between chunks: a bloom filter, or a copy of the chunk's metadata.
fn between_chunks(bytes: &[u8]) -> Option<u64> {
    let bloom = || {
        BloomFilterHeader::decode(bytes).ok().and_then(|(it, len)| Some(u64::try_from(it.num_bytes).ok()? + len as u64))
    };
    let chunk = || ColumnChunk::decode(bytes).ok().filter(|(it, _)| it.meta_data.is_some()).map(|(_, len)| len as u64);
    bloom().or_else(|| ColumnMetaData::decode(bytes).ok().map(|(_, len)| len as u64)).or_else(chunk)
}

fn is_index(bytes: &[u8]) -> bool {
    ColumnIndex::decode(bytes).is_ok() || OffsetIndex::decode(bytes).is_ok()
}

/// The codec that gives the page its stated size, unless none does.
fn codec_of(page: &Page, stored: &Bytes, likely: Option<Codec>, pool: &Pool) -> Option<Option<Codec>> {
    let levels = match page.content {
        Content::Data { layout: Layout::V2 { compressed: false, .. }, .. } => return Some(None),
        Content::Data { layout: Layout::V2 { lengths, .. }, .. } => lengths.iter().sum(),
        _ => 0,
    };
    let (input, len) = (stored.get(levels..)?, page.uncompressed_len.checked_sub(levels)?);
    if input.is_empty() && len == 0 {
        return Some(None);
    }
    use Codec::{Brotli, Gzip, Lz4Legacy, Lz4Raw, Snappy, Zstd};
    let mut all = likely.into_iter().chain([Snappy, Zstd, Gzip, Lz4Raw, Lz4Legacy, Brotli, Codec::None]);
    all.find(|codec| codec.check_len(input, len).and_then(|()| codec.decompress(input, &mut pool.take(len)?)).is_ok())
        .map(Some)
}
