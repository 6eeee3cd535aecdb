//! An opened file's metadata.

use std::{fmt, ops::Range, sync::Arc};

use marquetry_base::{Bytes, Error, Result, Source};
use marquetry_checksum::seal::{self, Seal};
use marquetry_compat::Quirks;
use marquetry_compat::trust::Trust;
use marquetry_crypto::Decryption;
use marquetry_format::schema::Schema;
use marquetry_format::thrift::{ColumnChunk, ColumnMetaData, ColumnOrder, Reader};

use crate::decrypt::Secrets;
use crate::frame::{Frame, HEAD};
use crate::outline::{Outline, RowGroup};
use crate::{Doubts, Sealing};

/// Room for the dictionary page's header, which some writers left out of a chunk's size.
const DICTIONARY_HEADER_ALLOWANCE: u64 = 100;

/// A file's metadata. It keeps the footer's bytes, and decodes a column chunk each time it is asked for one.
#[derive(Clone)]
pub struct Footer {
    bytes: Bytes,
    offset: u64,
    version: i32,
    schema: Schema,
    rows: u64,
    row_groups: Vec<RowGroup>,
    chunk_starts: Vec<u32>,
    created_by: Option<String>,
    key_values: Vec<(Bytes, Option<Bytes>)>,
    column_orders: Option<Vec<ColumnOrder>>,
    pub(crate) secrets: Option<Secrets>,
    quirks: Quirks,
    sealing: Sealing,
}

impl Footer {
    /// Reads a file's footer, and checks it against the seal if there is one.
    pub fn open(source: &dyn Source) -> Result<Self> {
        let (footer, doubts) = Self::inspect(source)?;
        doubts.into_iter().next().map_or(Ok(footer), Err)
    }

    /// Reads any footer that can be decoded, and gives the reasons for which [`open`](Self::open) would refuse it.
    pub fn inspect(source: &dyn Source) -> Result<(Self, Doubts)> {
        Self::inspect_with_keys(source, None)
    }

    /// The same for a file that may be encrypted. With keys, a footer that fails authentication is an error.
    pub fn inspect_with_keys(source: &dyn Source, keys: Option<&Decryption>) -> Result<(Self, Doubts)> {
        let frame = Frame::open(source)?;
        let (mut doubts, sealing) = Doubts::of_frame(&frame)?;
        let footer = match Self::decode(&frame, keys, sealing) {
            Ok(footer) => footer,
            Err(error) => return Err(doubts.into_iter().next().unwrap_or(error.at_offset(frame.offset))),
        };
        if matches!(footer.sealing, Sealing::Unsealed | Sealing::Missing) {
            doubts.add_gap(&frame, &footer)?;
        }
        Ok((footer, doubts))
    }

    fn decode(frame: &Frame, keys: Option<&Decryption>, sealing: Sealing) -> Result<Self> {
        let (secrets, bytes) =
            frame.is_encrypted().then(|| Secrets::of_encrypted(&frame.footer(), keys)).transpose()?.unzip();
        let (bytes, offset) = (bytes.unwrap_or_else(|| frame.footer()), frame.offset);
        let mut reader = Reader::new(&bytes);
        let Outline { file, row_groups, chunk_starts } = Outline::read(&mut reader)
            .map_err(|error| error.context("in the footer").at_offset(offset + reader.position() as u64))?;
        let secrets = match secrets {
            None => Secrets::of_plaintext(&file, bytes.split_at(reader.position()), keys)?,
            decrypted => decrypted,
        };
        let schema = Schema::from_elements(&file.schema).map_err(|error| error.at_offset(offset))?;
        let rows = check_row_groups(&row_groups, schema.columns().len(), offset)?;
        // Some writers leave the total at 0.
        if file.num_rows != 0 && u64::try_from(file.num_rows) != Ok(rows) {
            let message = format!("the file claims {} rows, but its row groups have {rows}", file.num_rows);
            return Err(Error::damaged(message).at_offset(offset));
        }
        let created_by = file.created_by.map(|text| String::from_utf8_lossy(text).into_owned());
        let pairs: Vec<_> = file.key_value_metadata.iter().flatten().map(|pair| (pair.key, pair.value)).collect();
        let share = |part| bytes.slice_ref(part);
        Ok(Self {
            offset,
            version: file.version,
            schema,
            rows,
            row_groups,
            secrets: secrets.map(|secrets| secrets.for_chunks(chunk_starts.len())),
            chunk_starts,
            quirks: Quirks::of(created_by.as_deref(), &pairs),
            created_by,
            key_values: pairs.iter().map(|&(key, value)| (share(key), value.map(share))).collect(),
            column_orders: file.column_orders,
            sealing: match sealing {
                Sealing::Unsealed if file.created_by.is_some_and(seal::is_declared) => Sealing::Missing,
                found => found,
            },
            bytes: bytes.clone(),
        })
    }

    /// The file's fields and columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The rows of all row groups together. It fits an `i64`.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The row groups, empty ones included. Each has one chunk for each column.
    pub fn row_groups(&self) -> &[RowGroup] {
        &self.row_groups
    }

    /// Decodes the metadata of one chunk, and decrypts it. If that fails, `meta_data` is absent or has no statistics,
    /// and [`cipher`](Self::cipher) says why.
    pub fn chunk(&self, row_group: usize, column: usize) -> Result<ColumnChunk<'_>> {
        let mut chunk = self.stored_chunk(row_group, column)?;
        if chunk.encrypted_column_metadata.is_some()
            && let Ok((_, metadata)) = self.unlock(row_group, column, &chunk)
        {
            chunk.meta_data = metadata;
        }
        Ok(chunk)
    }

    /// The same as it is stored, which needs no key.
    #[inline]
    pub fn stored_chunk(&self, row_group: usize, column: usize) -> Result<ColumnChunk<'_>> {
        match ColumnChunk::decode(&self.bytes[self.chunk_start(row_group, column)?..]) {
            Ok((chunk, _)) => Ok(chunk),
            Err(error) => Err(self.in_chunk(error.context("in the footer"), row_group, column)),
        }
    }

    /// Where a chunk's pages lie in the file. The first page may be a dictionary even if the metadata has none.
    ///
    /// For writers that understate the size, the range runs on past the last page, so stop at `num_values`.
    /// A chunk with no values and no bytes has an empty range, whatever its offsets.
    pub fn chunk_range(&self, row_group: usize, column: usize, metadata: &ColumnMetaData) -> Result<Range<u64>> {
        self.chunk_start(row_group, column)?;
        let size = metadata.total_compressed_size;
        if size == 0 && metadata.num_values == 0 {
            return Ok(HEAD..HEAD);
        }
        let damaged = |message| self.in_chunk(Error::damaged(message), row_group, column);
        let offsets = metadata.dictionary_page_offset.into_iter().chain([metadata.data_page_offset]);
        let start = (offsets.filter(|&offset| offset >= HEAD as i64).min())
            .ok_or_else(|| damaged(format!("the chunk's pages cannot start at {}", metadata.data_page_offset)))?
            as u64;
        let end =
            (u64::try_from(size).ok().map(|size| start + size).filter(|&end| end <= self.offset)).ok_or_else(|| {
                damaged(format!("the chunk's {size} bytes at {start} do not lie before the footer at {}", self.offset))
            })?;
        let allowance = if self.quirks.short_chunk_sizes { DICTIONARY_HEADER_ALLOWANCE } else { 0 };
        Ok(start..end.saturating_add(allowance).min(self.offset))
    }

    /// The writer's name and version. Bytes that are not UTF-8 are replaced.
    pub fn created_by(&self) -> Option<&str> {
        self.created_by.as_deref()
    }

    /// The file's key-value metadata, in the order stored. Keys may repeat.
    pub fn key_values(&self) -> &[(Bytes, Option<Bytes>)] {
        &self.key_values
    }

    /// The version number. It says nothing reliable about the features that the file uses.
    pub fn version(&self) -> i32 {
        self.version
    }

    /// How each column's bounds were compared. `None` unless the file gives exactly one order for each column.
    pub fn column_orders(&self) -> Option<&[ColumnOrder]> {
        self.column_orders.as_deref().filter(|orders| orders.len() == self.schema.columns().len())
    }

    /// The footer's bytes, decrypted, without the length and magic that follow.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Where the footer starts in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The known faults of the file's writer.
    pub fn quirks(&self) -> Quirks {
        self.quirks
    }

    /// What is known of the file's seal.
    pub fn sealing(&self) -> &Sealing {
        &self.sealing
    }

    /// The seal, if it is sound and matches the footer.
    pub fn seal(&self) -> Option<&Arc<Seal>> {
        if let Sealing::Sealed(seal) = &self.sealing { Some(seal) } else { None }
    }

    /// Whether the file was sealed and no longer is. Its statistics, indexes and bloom filters must then not be used.
    pub fn has_lost_seal(&self) -> bool {
        matches!(self.sealing, Sealing::Missing | Sealing::Broken)
    }

    /// What can be believed of a column's statistics, indexes and bloom filters.
    pub fn trust(&self, column: usize) -> Trust<'_> {
        let order = self.column_orders().map(|orders| &orders[column]);
        let trust = Trust::new(self.created_by(), &self.schema.columns()[column], order, self.quirks);
        if self.has_lost_seal() { trust.without_seal() } else { trust }
    }

    /// Where a chunk's metadata starts in the footer.
    fn chunk_start(&self, row_group: usize, column: usize) -> Result<usize> {
        Ok(self.chunk_starts[self.chunk_index(row_group, column)?] as usize)
    }

    /// A chunk's number among all those of the file.
    pub(crate) fn chunk_index(&self, row_group: usize, column: usize) -> Result<usize> {
        let index = self.row_groups.get(row_group).and_then(|group| group.chunks.clone().nth(column));
        index.ok_or_else(|| Error::usage(format!("there is no column {column} in row group {row_group}")))
    }

    #[cold]
    pub(crate) fn in_chunk(&self, error: Error, row_group: usize, column: usize) -> Error {
        let offset = self.offset + self.chunk_start(row_group, column).unwrap_or(0) as u64;
        error.in_row_group(row_group).in_column(self.schema.path(column).join(".")).at_offset(offset)
    }
}

/// A summary, because the bytes can run to megabytes.
impl fmt::Debug for Footer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Footer")
            .field("rows", &self.rows)
            .field("row_groups", &self.row_groups.len())
            .field("columns", &self.schema.columns().len())
            .field("created_by", &self.created_by)
            .finish_non_exhaustive()
    }
}

/// Checks that each row group has every column, and sums the rows.
fn check_row_groups(row_groups: &[RowGroup], columns: usize, footer_offset: u64) -> Result<u64> {
    row_groups.iter().enumerate().try_fold(0, |rows, (index, group)| {
        let damaged =
            |message| Error::damaged(message).in_row_group(index).at_offset(footer_offset + group.start as u64);
        match (group.chunks.len(), rows + group.rows) {
            (chunks, _) if chunks != columns => {
                Err(damaged(format!("the row group has {chunks} chunks, but the schema has {columns} columns")))
            }
            (_, rows) if rows > i64::MAX as u64 => Err(damaged("the row groups claim 2^63 rows or more".into())),
            (_, rows) => Ok(rows),
        }
    })
}
