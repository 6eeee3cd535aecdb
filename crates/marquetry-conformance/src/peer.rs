//! Whole files through arrow-rs, whose `crc` feature makes it verify page checksums.

use anyhow::Result;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::properties::WriterProperties;

use crate::Table;

/// Reads every row with the default options.
pub fn read(file: &Bytes) -> Result<Table> {
    read_with(file, ArrowReaderMetadata::load(file, Default::default())?)
}

/// Reads every row as `metadata` directs.
pub fn read_with(file: &Bytes, metadata: ArrowReaderMetadata) -> Result<Table> {
    // Two rows of a gigabyte each overflow the offsets of one batch.
    let groups = metadata.metadata().row_groups();
    let has_huge_rows = groups.iter().any(|group| group.total_byte_size() / group.num_rows().max(1) > 1 << 20);
    let schema = metadata.schema().clone();
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata);
    let reader = builder.with_batch_size(if has_huge_rows { 1 } else { 1000 }).build()?;
    Ok(Table { schema, batches: reader.collect::<Result<_, _>>()? })
}

/// Writes a file in memory.
pub fn write(table: &Table, properties: WriterProperties) -> Result<Bytes> {
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema.clone(), Some(properties))?;
    table.batches.iter().try_for_each(|batch| writer.write(batch))?;
    Ok(writer.into_inner()?.into())
}
