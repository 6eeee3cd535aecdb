//! How the `parquet` crate does the work. Its `crc` feature makes it verify page checksums; it cannot write them.

use std::io::Write;

use anyhow::{Result, ensure};
use arrow_array::RecordBatch;
use marquetry::{Bytes, Compression, Predicate};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ArrowWriter, ProjectionMask};
use parquet::basic::{self, BrotliLevel, GzipLevel, ZstdLevel};
use parquet::encryption::decrypt::FileDecryptionProperties;
use parquet::encryption::encrypt::FileEncryptionProperties;
use parquet::file::metadata::ParquetStatisticsPolicy::{KeepAll, SkipAll};
use parquet::file::properties::{DEFAULT_MAX_ROW_GROUP_ROW_COUNT, WriterProperties, WriterVersion};
use parquet::file::reader::ChunkReader;
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;

use crate::case::{BATCH_ROWS, Case, Form};
use crate::{encrypted, pushdown};

/// Its name in reports.
pub const ENGINE: &str = "arrow-rs";

/// The settings of a read.
#[derive(Clone)]
pub struct Read<'a> {
    pub options: ArrowReaderOptions,
    pub columns: Option<&'a [String]>,
    pub filter: Option<&'a Predicate>,
    pub batch_rows: usize,
    /// Whether row groups are read in parallel.
    pub parallel: bool,
    /// Whether batches are kept, or dropped as they come.
    pub keep: bool,
}

impl<'a> Read<'a> {
    /// Collects on one thread, and skips the metadata that a read does not need.
    pub fn new(case: &'a Case, form: Form) -> Self {
        let (string, binary) = match form {
            Form::NoStrings => None,
            Form::Views => Some((ArrowStringType::Utf8View, ArrowBinaryType::BinaryView)),
            Form::Offsets => Some((ArrowStringType::Utf8, ArrowBinaryType::Binary)),
        }
        .unzip();
        let filter = case.filter.as_ref().map(|(_, filter)| filter);
        let mut options = ArrowReaderOptions::new()
            .with_arrow_string_type(string)
            .with_arrow_binary_type(binary)
            .with_column_stats_policy(if filter.is_some() { KeepAll } else { SkipAll })
            .with_encoding_stats_policy(SkipAll)
            .with_size_stats_policy(SkipAll);
        if case.plain_twin.is_some() {
            let keys = FileDecryptionProperties::builder(encrypted::KEY.into()).build().expect("the key has 16 bytes");
            options = options.with_file_decryption_properties(keys);
        }
        Self { options, columns: case.columns.as_deref(), filter, batch_rows: BATCH_ROWS, parallel: false, keep: true }
    }

    /// Reads a file that is in memory.
    pub fn bytes(&self, bytes: &Bytes) -> Result<Vec<RecordBatch>> {
        self.run(bytes.clone(), || Ok(bytes.clone()))
    }

    /// Reads `input`. Clones of a `File` share a position, so each parallel task gets its own from `reopen`.
    pub fn run<T: ChunkReader + 'static>(
        &self,
        input: T,
        reopen: impl Fn() -> std::io::Result<T> + Sync,
    ) -> Result<Vec<RecordBatch>> {
        let file = ArrowReaderMetadata::load(&input, self.options.clone())?;
        let mask = self.columns.map_or_else(ProjectionMask::all, |names| {
            let fields = file.schema().fields().iter().enumerate();
            let roots = fields.filter(|(_, field)| names.contains(field.name())).map(|(index, _)| index);
            ProjectionMask::roots(file.parquet_schema(), roots)
        });
        let read = |input, row_groups| {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input, file.clone());
            let builder = match self.filter {
                Some(filter) => pushdown::apply(builder, filter, row_groups)?,
                None => builder.with_row_groups(row_groups),
            };
            let batches = builder.with_projection(mask.clone()).with_batch_size(self.batch_rows).build()?;
            Ok(batches.filter(|batch| self.keep || batch.is_err()).collect::<Result<Vec<_>, _>>()?)
        };
        let row_groups = 0..file.metadata().num_row_groups();
        if !self.parallel {
            return read(input, row_groups.collect());
        }
        let parts: Vec<_> =
            row_groups.into_par_iter().map(|group| read(reopen()?, vec![group])).collect::<Result<_>>()?;
        Ok(parts.into_iter().flatten().collect())
    }
}

/// The table as the input of a write.
pub fn table(case: &Case, form: Form) -> Result<Vec<RecordBatch>> {
    let batches = Read::new(case, form).bytes(&case.bytes)?;
    ensure!(!batches.is_empty(), "it has no rows to write");
    Ok(batches)
}

/// The defaults, but for what the case asks for.
pub fn properties(case: &Case) -> Result<WriterProperties> {
    let mut builder = WriterProperties::builder().set_compression(match case.compression {
        Compression::None => basic::Compression::UNCOMPRESSED,
        Compression::Snappy => basic::Compression::SNAPPY,
        Compression::Gzip(level) => basic::Compression::GZIP(GzipLevel::try_new(level)?),
        Compression::Brotli(level) => basic::Compression::BROTLI(BrotliLevel::try_new(level)?),
        Compression::Custom(_) => anyhow::bail!("arrow-rs has no experimental codecs"),
        Compression::Lz4 => basic::Compression::LZ4_RAW,
        Compression::Zstd(level) => basic::Compression::ZSTD(ZstdLevel::try_new(level)?),
    });
    if case.plain_twin.is_some() {
        builder =
            builder.with_file_encryption_properties(FileEncryptionProperties::builder(encrypted::KEY.into()).build()?);
    }
    if case.v2_pages {
        // This version would also change the encoding that a full dictionary gives way to.
        builder = builder.set_writer_version(WriterVersion::PARQUET_2_0).set_encoding(basic::Encoding::PLAIN);
    }
    for (column, encoding) in &case.encodings {
        let path = ColumnPath::from(column.as_str());
        builder = builder.set_column_dictionary_enabled(path.clone(), false);
        builder = builder.set_column_encoding(path, encoding.to_string().parse()?);
    }
    Ok(builder.build())
}

/// Writes a table, with `parallel` encoding the columns of each row group at once.
pub fn write<W: Write + Send>(
    sink: W,
    table: &[RecordBatch],
    properties: &WriterProperties,
    parallel: bool,
) -> Result<W> {
    let mut writer = ArrowWriter::try_new(sink, table[0].schema(), Some(properties.clone()))?;
    if !parallel {
        table.iter().try_for_each(|batch| writer.write(batch))?;
        return Ok(writer.into_inner()?);
    }
    let (mut file, factory) = writer.into_serialized_writer()?;
    for (index, batches) in table.chunks(DEFAULT_MAX_ROW_GROUP_ROW_COUNT / BATCH_ROWS).enumerate() {
        let shred = |batch: &RecordBatch| {
            let mut leaves = Vec::new();
            for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                leaves.extend(compute_leaves(field, array)?);
            }
            Ok(leaves)
        };
        let shredded: Vec<_> = batches.par_iter().map(shred).collect::<Result<_>>()?;
        let columns = factory.create_column_writers(index)?.into_par_iter().enumerate().with_max_len(1);
        let chunks = columns.map(|(leaf, mut column)| {
            shredded.iter().try_for_each(|leaves| column.write(&leaves[leaf]))?;
            column.close()
        });
        let mut group = file.next_row_group()?;
        for chunk in chunks.collect::<Vec<_>>() {
            chunk?.append_to_row_group(&mut group)?;
        }
        group.close()?;
    }
    Ok(file.into_inner()?)
}
