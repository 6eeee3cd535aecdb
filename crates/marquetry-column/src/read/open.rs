//! From a stored page to its streams of levels and values.

use marquetry_base::{Bytes, Error, Result};
use marquetry_codec::Codec;
use marquetry_compat::Feature;
use marquetry_encoding::{bit_packed, bit_width, hybrid, plain};
use marquetry_format::thrift::{Encoding, PageType};

use super::levels::{LevelDecoder, Levels};
use super::{Form, Plan};
use crate::page::Layout;

/// The three parts of a data page.
#[derive(Clone)]
pub(super) struct Streams {
    pub repetition: LevelDecoder,
    pub definition: LevelDecoder,
    pub values: Bytes,
    /// PLAIN byte arrays, if they have been [walked](Self::walk).
    pub walked: Option<plain::Walked>,
}

impl Streams {
    /// Finds the byte arrays of a PLAIN page that will be decoded twice, since that is most of the work.
    pub fn walk(&mut self, plan: &Plan, entries: usize) -> Result<()> {
        // More entries than bytes means mostly nulls, whose levels could be far larger than the page.
        if let Form::Views { text } = plan.form
            && entries <= self.values.len()
        {
            let (mut levels, max) = (Levels::new(plan, entries)?, plan.column.max_definition);
            let count = levels.read_definitions(&mut self.definition.clone(), max, entries)?;
            self.walked = Some(plain::Walked::new(self.values.clone(), count, text, &plan.pool)?);
        }
        Ok(())
    }
}

/// Admits a page that holds neither values nor a dictionary, unless its type is unknown and so it might.
pub(super) fn pass_over(page_type: PageType) -> Result<()> {
    let admit = |feature: Feature| feature.admit(format_args!("a page has the type {page_type}"));
    Feature::of_page_type(page_type).map_or(Ok(()), admit)
}

pub(super) fn decompress(plan: &Plan, codec: Codec, stored: Bytes, len: usize) -> Result<Bytes> {
    if codec == Codec::None {
        if stored.len() != len {
            return Err(Error::damaged(format!("an uncompressed page has {} bytes, not {len}", stored.len())));
        }
        return Ok(stored);
    }
    codec.check_len(&stored, len)?;
    let mut plain = plan.pool.take(len)?;
    codec.decompress(&stored, &mut plain)?;
    Ok(plain.freeze())
}

pub(super) fn streams(
    plan: &Plan,
    codec: Codec,
    layout: Layout,
    entries: usize,
    mut stored: Bytes,
    len: usize,
) -> Result<Streams> {
    let widths = [plan.column.max_repetition, plan.column.max_definition].map(|max| bit_width(max.into()));
    match layout {
        Layout::V1 { encodings } => {
            let mut values = decompress(plan, codec, stored, len)?;
            let repetition = v1_levels(plan, &mut values, encodings[0], widths[0], entries)?;
            let definition = v1_levels(plan, &mut values, encodings[1], widths[1], entries)?;
            Ok(Streams { repetition, definition, values, walked: None })
        }
        Layout::V2 { lengths, compressed } => {
            let repetition = hybrid_levels(split(&mut stored, lengths[0])?, widths[0])?;
            let definition = hybrid_levels(split(&mut stored, lengths[1])?, widths[1])?;
            let len = len.checked_sub(lengths[0] + lengths[1]).ok_or_else(levels_overrun)?;
            let codec = if compressed || plan.quirks.v2_always_compressed { codec } else { Codec::None };
            Ok(Streams { repetition, definition, values: decompress(plan, codec, stored, len)?, walked: None })
        }
    }
}

/// Takes one kind of levels off the front of a V1 page.
fn v1_levels(plan: &Plan, page: &mut Bytes, encoding: Encoding, width: usize, entries: usize) -> Result<LevelDecoder> {
    match encoding {
        // Writers declare anything for levels that do not exist.
        _ if width == 0 => Ok(LevelDecoder::Absent),
        Encoding::RLE => hybrid_levels(length_prefixed(page)?, width),
        Encoding::BIT_PACKED if plan.quirks.reversed_bit_packed_levels => {
            Err(Error::unsupported("this writer's BIT_PACKED levels may be in either bit order"))
        }
        Encoding::BIT_PACKED => {
            let data = split(page, entries.saturating_mul(width).div_ceil(8))?;
            Ok(LevelDecoder::BitPacked(bit_packed::Decoder::new(data, width)))
        }
        other => Err(Error::unsupported(format!("levels have the encoding {other}"))),
    }
}

fn hybrid_levels(data: Bytes, width: usize) -> Result<LevelDecoder> {
    Ok(if width == 0 { LevelDecoder::Absent } else { LevelDecoder::Hybrid(hybrid::Decoder::new(data, width)?) })
}

/// Takes a 32-bit length, and that many bytes, off the front of `page`.
pub(super) fn length_prefixed(page: &mut Bytes) -> Result<Bytes> {
    let len = page.first_chunk().map(|len| u32::from_le_bytes(*len)).ok_or_else(levels_overrun)?;
    Ok(split(page, (len as usize).saturating_add(4))?.slice(4..))
}

fn split(page: &mut Bytes, len: usize) -> Result<Bytes> {
    if len > page.len() { Err(levels_overrun()) } else { Ok(page.split_to(len)) }
}

fn levels_overrun() -> Error {
    Error::damaged("a stream of levels or bits is longer than its page")
}
