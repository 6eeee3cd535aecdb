//! One pass over the footer that decodes everything but the column chunks, and notes where those start.
//!
//! It stands in for the generated readers of `FileMetaData` and `RowGroup`, so it uses their field ids.

use std::ops::Range;

use marquetry_base::{Error, Result};
use marquetry_format::thrift::{ColumnChunk, Decode, FileMetaData, Reader, SortingColumn, WireType, missing_field};

use crate::shapes::ChunkSkipper;

/// A row group's own metadata. Its chunks come from [`Footer::chunk`](crate::Footer::chunk).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowGroup {
    /// How many rows it has.
    pub rows: u64,
    /// The number in the file of its first row.
    pub first_row: u64,
    /// The uncompressed size of its chunks, as the writer gave it.
    pub total_byte_size: i64,
    /// Their stored size, as the writer gave it.
    pub total_compressed_size: Option<i64>,
    /// Where the writer said that it starts. Some writers are wrong.
    pub file_offset: Option<i64>,
    /// Its number in the file, as the writer gave it.
    pub ordinal: Option<i16>,
    /// The keys that its rows are sorted by, if any.
    pub sorting_columns: Vec<SortingColumn>,
    /// Where its metadata starts in the footer.
    pub(crate) start: usize,
    /// Its part of the chunk starts.
    pub(crate) chunks: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// Every field but `row_groups`.
    pub file: FileMetaData<'a>,
    pub row_groups: Vec<RowGroup>,
    /// Where each `ColumnChunk` starts in the footer.
    pub chunk_starts: Vec<u32>,
}

impl<'a> Outline<'a> {
    /// Reads a footer of less than 4 GiB.
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let mut outline = Self::default();
        let required = [(1, "version"), (2, "schema"), (3, "num_rows"), (4, "row_groups")];
        read_struct(reader, "FileMetaData", &required, |reader, id, wire| match id {
            1 => reader.read_into(&mut outline.file.version, wire),
            2 => reader.read_into(&mut outline.file.schema, wire),
            3 => reader.read_into(&mut outline.file.num_rows, wire),
            4 if is_list_of_structs(wire, reader) => outline.read_row_groups(reader).map(|()| true),
            5 => reader.read_into(&mut outline.file.key_value_metadata, wire),
            6 => reader.read_into(&mut outline.file.created_by, wire),
            7 => reader.read_into(&mut outline.file.column_orders, wire),
            8 => reader.read_into(&mut outline.file.encryption_algorithm, wire),
            9 => reader.read_into(&mut outline.file.footer_signing_key_metadata, wire),
            _ => reader.skip(wire).map(|()| false),
        })?;
        Ok(outline)
    }

    fn read_row_groups(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        let (_, count) = reader.list()?;
        let mut skipper = ChunkSkipper::default();
        self.row_groups.clear();
        for index in 0..count {
            let group = self.read_row_group(reader, &mut skipper, count - index - 1);
            self.row_groups.push(group.map_err(|error| error.in_row_group(index))?);
        }
        Ok(())
    }

    fn read_row_group(
        &mut self,
        reader: &mut Reader<'a>,
        skipper: &mut ChunkSkipper<'a>,
        later: usize,
    ) -> Result<RowGroup> {
        let (mut group, mut rows) = (RowGroup { start: reader.position(), ..Default::default() }, 0_i64);
        let required = [(1, "columns"), (2, "total_byte_size"), (3, "num_rows")];
        read_struct(reader, "RowGroup", &required, |reader, id, wire| match id {
            1 if is_list_of_structs(wire, reader) => {
                let (first, (_, count)) = (self.chunk_starts.len(), reader.list()?);
                group.chunks = first..first + count;
                skipper.skip_row_group(reader, count, later, &mut self.chunk_starts).map(|()| true)
            }
            2 => reader.read_into(&mut group.total_byte_size, wire),
            3 => reader.read_into(&mut rows, wire),
            4 => reader.read_into(&mut group.sorting_columns, wire),
            5 => reader.read_into(&mut group.file_offset, wire),
            6 => reader.read_into(&mut group.total_compressed_size, wire),
            7 => reader.read_into(&mut group.ordinal, wire),
            _ => reader.skip(wire).map(|()| false),
        })?;
        group.rows = rows.try_into().map_err(|_| Error::damaged(format!("the row group claims {rows} rows")))?;
        Ok(group)
    }
}

fn is_list_of_structs(wire: WireType, reader: &Reader) -> bool {
    Vec::<ColumnChunk>::accepts(wire, reader)
}

/// Hands each field to `read_field`, which says whether it took the value. It may take only ids below 32.
fn read_struct<'a>(
    reader: &mut Reader<'a>,
    name: &str,
    required: &[(i16, &str)],
    mut read_field: impl FnMut(&mut Reader<'a>, i16, WireType) -> Result<bool>,
) -> Result<()> {
    let (mut previous, mut seen) = (0, 0_u32);
    while let Some((id, wire)) = reader.field(previous)? {
        if read_field(reader, id, wire)? {
            seen |= 1 << id;
        }
        previous = id;
    }
    required.iter().find(|(id, _)| seen & 1 << id == 0).map_or(Ok(()), |(_, field)| Err(missing_field(name, field)))
}
