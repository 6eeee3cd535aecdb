//! Reasons not to believe a footer, even if it can be decoded.

use std::sync::Arc;

use marquetry_base::{Cause, Error, Kind, Result, Source};
use marquetry_checksum::seal::{Seal, Trailer};
use marquetry_compat::Level;

use crate::Footer;
use crate::frame::{ENCRYPTED_MAGIC, Frame, HEAD, MAGIC};

/// What is known of a file's seal.
#[derive(Clone, Debug)]
pub enum Sealing {
    /// The file has none, and declares none.
    Unsealed,
    /// It matches the footer.
    Sealed(Arc<Seal>),
    /// It is declared and not found: destroyed, of a later version, or left mid-file by a tool that appended.
    Missing,
    /// It is damaged, or it does not match the footer.
    Broken,
}

/// Why a file whose footer has been decoded must not be read.
#[derive(Debug, Default)]
pub struct Doubts {
    /// It does not start with the magic that it ends with.
    pub head: Option<Error>,
    /// It is two files, one after the other.
    pub joined: Option<Error>,
    /// Its seal is [broken](Sealing::Broken).
    pub seal: Option<Error>,
}

impl IntoIterator for Doubts {
    type Item = Error;
    type IntoIter = std::iter::Flatten<std::array::IntoIter<Option<Error>, 3>>;

    fn into_iter(self) -> Self::IntoIter {
        [self.head, self.joined, self.seal].into_iter().flatten()
    }
}

impl Doubts {
    /// Those that show before the footer is decoded, and the seal if it is sound.
    pub(crate) fn of_frame(frame: &Frame) -> Result<(Self, Sealing)> {
        let mut doubts = Self { head: frame.head_fault(), ..Self::default() };
        let open = |trailer: Trailer| {
            let written_at = trailer.range().end;
            if written_at != frame.offset {
                doubts.joined = joined_at(frame, frame.offset.saturating_sub(written_at))?;
                let message =
                    format!("the seal was written before a footer at {written_at}, so bytes were added or lost");
                return Err(Error::damaged(message).at_offset(frame.offset));
            }
            if !trailer.covers_tail(&frame.tail()) {
                let message = if frame.level() == Level::ONE { MISMATCH } else { "the footer does not match the seal" };
                return Err(Error::damaged(message).at_offset(frame.offset));
            }
            Seal::open(frame, trailer)
        };
        let sealing = match Trailer::before(frame, frame.offset).and_then(|trailer| trailer.map(open).transpose()) {
            Ok(seal) => seal.map_or(Sealing::Unsealed, |seal| Sealing::Sealed(seal.into())),
            Err(error) if error.kind() == Kind::Damaged => {
                doubts.seal = Some(error.because(Cause::BrokenSeal));
                Sealing::Broken
            }
            Err(error) => return Err(error),
        };
        Ok((doubts, sealing))
    }

    /// Looks for the start of a second file as far into this one as the footer is from the bytes that it describes.
    pub(crate) fn add_gap(&mut self, frame: &Frame, footer: &Footer) -> Result<()> {
        let last = footer.row_groups().len().checked_sub(1).zip(footer.schema().columns().len().checked_sub(1));
        let Some(chunk) = last.and_then(|(group, column)| footer.stored_chunk(group, column).ok()) else {
            return Ok(());
        };
        let (Some((group, column)), Some(metadata)) = (last, &chunk.meta_data) else { return Ok(()) };
        let end = |offset: Option<i64>, len: Option<i32>| u64::try_from(offset?.checked_add(len?.into())?).ok();
        let ends = [
            footer.chunk_range(group, column, metadata).ok().map(|range| range.end),
            end(chunk.column_index_offset, chunk.column_index_length),
            end(chunk.offset_index_offset, chunk.offset_index_length),
            end(metadata.bloom_filter_offset, metadata.bloom_filter_length),
        ];
        self.joined =
            joined_at(frame, frame.offset.saturating_sub(ends.into_iter().flatten().max().unwrap_or(u64::MAX)))?;
        Ok(())
    }
}

const MISMATCH: &str = "the footer does not match the seal: either the file is damaged, or a tool such as fastparquet \
    edited its footer in place. After an edit, `marq seal` seals it again; --ignore-seal (Input::ignore_seal) reads anyway";

/// The error for a file in which one file ends and another starts at `offset`.
pub fn joined_at(source: &dyn Source, offset: u64) -> Result<Option<Error>> {
    let is_joint = offset > 2 * HEAD
        && offset + HEAD <= source.size()
        && source
            .read(offset - HEAD..offset + HEAD)?
            .as_chunks()
            .0
            .iter()
            .all(|it| [MAGIC, ENCRYPTED_MAGIC].contains(it));
    let message =
        || format!("two Parquet files have been concatenated; the last starts at byte {offset}, so split them there");
    Ok(is_joint.then(|| Error::damaged(message()).at_offset(offset)))
}
