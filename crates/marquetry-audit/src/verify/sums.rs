//! Holding all of a file's bytes against its seal or its sidecar. Neither needs the footer.

use std::ops::Range;

use marquetry::{Result, Source};
use marquetry_checksum::seal::{Extent, Seal};
use marquetry_checksum::sidecar::{BadBlock, Sidecar};
use marquetry_checksum::{Sum, page_crc};
use marquetry_format::thrift::PageHeader;
use rayon::prelude::*;

use crate::{Fault, Part, finding};

/// Small enough that the bytes are still in cache when they are summed.
const WINDOW: u64 = 256 << 10;

/// The extents that do not match the seal, and faults for the blocks of its table that are themselves damaged.
pub(crate) fn bad_extents(
    source: &dyn Source,
    seal: &Seal,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(Vec<Extent>, Vec<Fault>)> {
    let check_block = |number: usize| -> Result<(Vec<Extent>, Option<Fault>)> {
        let extents = match finding(seal.extents(source, number))? {
            Ok(extents) => extents,
            Err(error) => return Ok((Vec::new(), Some(Fault::new(Part::Seal, &error, Some(seal.block(number).0))))),
        };
        let windows: Vec<_> = extents.chunk_by(|a, b| a.start / WINDOW == b.start / WINDOW).collect();
        let check_window = |extents: &[Extent]| {
            let range = extents[0].start..extents[extents.len() - 1].range().end;
            let mut bytes = source.read(range.clone())?;
            progress(range.end - range.start);
            let mut is_bad = |extent: &Extent| !matches(extent, &bytes.split_to(extent.entry.size() as usize));
            Ok(extents.iter().copied().filter(|extent| is_bad(extent)).collect())
        };
        Ok((
            windows
                .into_par_iter()
                .with_min_len(share(source))
                .map(check_window)
                .collect::<Result<Vec<Vec<_>>>>()?
                .concat(),
            None,
        ))
    };
    source.expect_all();
    let blocks = (0..seal.blocks()).into_par_iter().with_min_len(share(source)).map(check_block);
    let found: Vec<_> = blocks.filter(|it| !matches!(it, Ok((bad, None)) if bad.is_empty())).collect::<Result<_>>()?;
    let (extents, faults): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    Ok((extents.concat(), faults.into_iter().flatten().collect()))
}

/// The fewest items for one thread. A remote file is summed in order, as it is fetched; one thread outruns a network.
fn share(source: &dyn Source) -> usize {
    if source.is_remote() { usize::MAX } else { 1 }
}

/// Whether an extent's bytes match every sum that covers them.
pub(crate) fn matches(extent: &Extent, bytes: &[u8]) -> bool {
    let as_page = |(header, len): (PageHeader, usize)| {
        page_crc(&bytes[..len]) == extent.entry.crc32 && header.crc == Some(page_crc(&bytes[len..]).cast_signed())
    };
    Sum::Crc32c.of(bytes) == extent.entry.crc32c
        && if extent.entry.is_page {
            PageHeader::decode(bytes).is_ok_and(as_page)
        } else {
            page_crc(bytes) == extent.entry.crc32
        }
}

/// The blocks before `end` that do not match the sidecar. `end` is the file's end, or that of a block.
pub(crate) fn bad_blocks(
    source: &dyn Source,
    sidecar: &Sidecar,
    end: u64,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<BadBlock>> {
    let window = WINDOW.next_multiple_of(sidecar.block_size());
    let check = |number: u64| {
        let range = number * window..end.min((number + 1) * window);
        progress(range.end - range.start);
        sidecar.bad_blocks(range.start, &source.read(range)?)
    };
    source.expect_all();
    let windows = (0..end.div_ceil(window) as usize).into_par_iter().with_min_len(share(source));
    let found = windows.map(|number| check(number as u64)).filter(|it| !it.as_ref().is_ok_and(Vec::is_empty));
    Ok(found.collect::<Result<Vec<_>>>()?.concat())
}

/// Joins ranges that touch. They are in order.
pub(crate) fn joined(ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}
