//! Feeding one column of the staged batches to its chunk writer, in slices that fit a page and the cache.

use std::ops::Range;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_data::ArrayData;
use marquetry_base::{Error, Kind, Pool, Result};
use marquetry_column::write::{Chunk, ChunkWriter, Page, Rows, Settings, Values};
use marquetry_crypto::Cipher;
use marquetry_format::schema::Column;
use marquetry_format::thrift::Encoding;
use marquetry_kernels::expand;
use rayon::prelude::*;

use super::shred::{Shredder, Slots};
use super::stage::Stage;
use super::values::Extractor;
use crate::schema::store::{Step, StoredColumn};

const SLICE_ROWS: usize = 4096;

pub(super) struct ColumnWriter {
    path: Vec<Step>,
    shredder: Shredder,
    extractor: Extractor,
    chunk: ChunkWriter,
    slice_rows: usize,
    /// The entries of the Arrow dictionary last seen, and their codes in the chunk's dictionary if it took them.
    adopted: Option<(ArrayData, Option<Vec<u32>>)>,
    outcome: Result<()>,
    duration: Duration,
}

impl ColumnWriter {
    pub fn new(column: Column, stored: StoredColumn, mut settings: Settings, pool: &Pool) -> Result<Self> {
        // Only the dictionary page records the order of categories.
        if stored.ordered {
            if settings.encoding != Encoding::RLE_DICTIONARY {
                return Err(Error::usage(format!(
                    "an ordered dictionary would lose its order as {}",
                    settings.encoding
                )));
            }
            settings.dictionary_bytes = 1 << 30;
        }
        Ok(Self {
            path: stored.path,
            shredder: Shredder::default(),
            extractor: Extractor { physical: column.physical, convert: stored.convert, pool: pool.clone() },
            chunk: ChunkWriter::new(column, settings, pool.clone())?,
            slice_rows: if stored.encoded { 64 } else { SLICE_ROWS },
            adopted: None,
            outcome: Ok(()),
            duration: Duration::ZERO,
        })
    }

    pub fn encrypt_with(&mut self, cipher: Option<Cipher>) {
        self.chunk.encrypt_with(cipher);
    }

    /// About how many bytes the open chunk has.
    pub fn size(&self) -> usize {
        self.chunk.size()
    }

    /// How long the last call of `encode` took.
    pub fn last_duration(&self) -> Duration {
        self.duration
    }

    /// Encodes the staged rows, and with `last` all that the chunk holds back. With `share`, idle threads help to
    /// compress. Any error is kept for [`outcome`](Self::outcome).
    pub fn encode(&mut self, stage: &Stage, last: bool, share: bool) {
        let started = share.then(Instant::now);
        self.outcome = self.try_encode(stage, last, share);
        self.duration = started.map_or(self.duration, |started| started.elapsed());
    }

    fn try_encode(&mut self, stage: &Stage, last: bool, share: bool) -> Result<()> {
        for (batch, rows) in stage.parts() {
            let mut rows = rows.clone();
            while !rows.is_empty() {
                rows.start += self.write_slice(batch, rows.clone())?;
                if !share {
                    self.chunk.new_pages().iter_mut().try_for_each(Page::pack)?;
                }
            }
        }
        if last {
            self.chunk.flush()?;
        }
        let pages = self.chunk.new_pages();
        if share { pages.par_iter_mut().try_for_each(Page::pack) } else { pages.iter_mut().try_for_each(Page::pack) }
    }

    pub fn outcome(&mut self) -> Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }

    pub fn finish(&mut self) -> Result<Chunk> {
        self.adopted = None;
        self.chunk.finish()
    }

    /// Writes the first of `rows` and says how many. That is none if they proved too large to write at once.
    fn write_slice(&mut self, batch: &RecordBatch, rows: Range<usize>) -> Result<usize> {
        let count = rows.len().min(self.slice_rows).min(self.chunk.room());
        let target = self.chunk.portion();
        let limit = if count == 1 { usize::MAX } else { 2 * target };
        let size = self.try_slice(batch, rows.start..rows.start + count, limit)?;
        self.slice_rows =
            size.map_or(count / 16, |size| count.saturating_mul(target) / size.max(1)).clamp(1, SLICE_ROWS);
        Ok(if size.is_some_and(|size| size <= limit) { count } else { 0 })
    }

    /// Writes the rows if their size is within `limit`. Gives that size, unless they are too large to measure.
    fn try_slice(&mut self, batch: &RecordBatch, rows: Range<usize>, limit: usize) -> Result<Option<usize>> {
        let count = rows.len();
        let Some(slots) = fitting(self.shredder.shred(batch, rows, &self.path, limit), count)? else { return Ok(None) };
        let codes = self.adopt_dictionary(&slots)?;
        let Shredder { repetition, definition, .. } = &self.shredder;
        let write = |values: Values<'_>| {
            let size = values.plain_len().max(definition.len());
            if size <= limit {
                self.chunk.write(Rows { count, repetition, definition, values })?;
            }
            Ok(Some(size))
        };
        if let Some(codes) = codes {
            return { write }(Values::Codes(codes.typed()));
        }
        let Some(slots) = fitting(slots.into_plain(), count)? else { return Ok(None) };
        self.extractor.with_values(&slots, write)
    }

    /// For a dictionary array, its values as codes in the chunk's dictionary. That takes all its entries in their
    /// order, so the order of categories survives, and no value is hashed twice.
    fn adopt_dictionary(&mut self, slots: &Slots) -> Result<Option<marquetry_base::Buffer>> {
        let Some(entries) =
            slots.array.as_any_dictionary_opt().filter(|_| self.chunk.has_dictionary()).map(|array| array.values())
        else {
            return Ok(None);
        };
        let identity = entries.to_data();
        if self.adopted.as_ref().is_none_or(|(last, _)| !last.ptr_eq(&identity)) {
            let mut entries = Slots::all(entries.clone());
            entries.keep = entries.validity();
            // An entry that cannot be stored is a fault only if a row uses it.
            let small = entries.range.len().max(entries.span()) <= self.chunk.settings().dictionary_bytes;
            let adopt = || self.extractor.with_values(&entries, |values| Ok(self.chunk.adopt(values))).ok().flatten();
            let mut codes = small.then(adopt).flatten();
            if let (Some(codes), Some(valid)) = (&mut codes, &entries.keep) {
                codes.resize(valid.len(), 0);
                expand(bytemuck::cast_slice_mut(codes), 4, valid);
            }
            self.adopted = Some((identity, codes));
        }
        self.adopted
            .iter()
            .find_map(|(_, codes)| codes.as_ref())
            .map(|codes| self.extractor.codes(slots, codes))
            .transpose()
    }
}

/// `None` if the rows passed a limit, and there are several, so that fewer may not.
fn fitting(slots: Result<Slots>, rows: usize) -> Result<Option<Slots>> {
    match slots {
        Err(error) if error.kind() == Kind::Limit && rows > 1 => Ok(None),
        slots => slots.map(Some),
    }
}
