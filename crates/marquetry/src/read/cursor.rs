//! A unit of work: decoding one column of one segment, or finding its rows that pass the filter.

use arrow_array::ArrayRef;
use marquetry_base::Result;
use marquetry_column::read::{Batch, ChunkReader};

use super::Job;
use super::assemble::Leaf;
use super::segments::Segment;
use crate::filter::{Selection, Sieve};
use crate::schema::bind::BoundColumn;

/// The most bytes of strings that one unit copies ahead of the caller.
const COPY_AHEAD: usize = 8 << 20;

/// A place in a row group.
#[expect(clippy::large_enum_variant, reason = "a cursor is always boxed")]
pub(super) enum Cursor {
    /// A chunk's reader, and the array of its dictionary.
    Column(ChunkReader, Option<ArrayRef>),
    Filter(Sieve),
}

/// What a unit of work gives.
pub(super) enum Output {
    Pieces(Vec<Piece>),
    Selection(Selection),
}

/// One column of one batch.
pub(super) enum Piece {
    Built(Leaf),
    /// Strings from a dictionary can be any number of times larger with offsets, so some wait as views.
    Decoded(Batch),
}

impl Piece {
    pub fn into_leaf(self, column: &BoundColumn) -> Result<Leaf> {
        match self {
            Self::Built(leaf) => Ok(leaf),
            Self::Decoded(batch) => Leaf::new(column, batch, &mut None),
        }
    }
}

impl Cursor {
    pub fn position(&self) -> u64 {
        match self {
            Self::Column(reader, _) => reader.position(),
            Self::Filter(sieve) => sieve.position,
        }
    }

    /// Does a unit with the cursor in `place`, or a new one, and leaves it there if it is sound and has rows left.
    /// The unit after the binding's columns is the filter.
    pub fn work(place: &mut Option<Box<Self>>, job: &Job, unit: usize, segment: &Segment) -> Result<Output> {
        let group = &segment.group;
        let mut cursor = match (place.take(), job.binding.columns.get(unit)) {
            (Some(cursor), _) => cursor,
            (None, Some(column)) => Box::new(Self::Column(group.columns[unit].open(job, group, &column.plan)?, None)),
            (None, None) => Box::new(Self::Filter(Sieve::default())),
        };
        let output = match &mut *cursor {
            Self::Column(reader, entries) => {
                Output::Pieces(decode(reader, entries, &job.binding.columns[unit], segment)?)
            }
            Self::Filter(sieve) => {
                let (filter, node) = job.filter.as_ref().zip(group.filter.as_ref()).expect("the group has a filter");
                let open = |test: usize| group.tested[test].open(job, group, &filter.tests[test].plan);
                Output::Selection(sieve.select(
                    (filter, node),
                    segment.batches().map(|(rows, _)| rows),
                    group.batch_rows,
                    &open,
                )?)
            }
        };
        if let (Some(awaited), Output::Selection(selection)) = (&group.awaited, &output) {
            awaited.announce(job, &segment.rows, selection);
        }
        *place = (cursor.position() < group.rows).then_some(cursor);
        Ok(output)
    }
}

fn decode(
    reader: &mut ChunkReader,
    entries: &mut Option<ArrayRef>,
    column: &BoundColumn,
    segment: &Segment,
) -> Result<Vec<Piece>> {
    let (mut pieces, mut copied) = (Vec::with_capacity(segment.batches().size_hint().0), 0);
    for (rows, selected) in segment.batches() {
        reader.skip(rows.start - reader.position())?;
        let batch = match selected {
            Some(selected) => reader.read_selected(selected),
            None => reader.read((rows.end - rows.start) as usize),
        }?;
        pieces.push(if copied > COPY_AHEAD {
            Piece::Decoded(batch)
        } else {
            let leaf = Leaf::new(column, batch, entries)?;
            copied += leaf.copied_bytes();
            Piece::Built(leaf)
        });
    }
    Ok(pieces)
}
