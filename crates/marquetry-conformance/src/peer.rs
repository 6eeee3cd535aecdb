//! Whole files through arrow-rs, whose `crc` feature makes it verify page checksums.

use std::sync::Arc;

use anyhow::Result;
use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::encryption::decrypt::FileDecryptionProperties;
use parquet::file::properties::WriterProperties;

use crate::Table;

/// Reads every row with the default options.
pub fn read(file: &Bytes) -> Result<Table> {
    read_with(file, ArrowReaderMetadata::load(file, Default::default())?)
}

/// Reads every row of an encrypted file, with INT96 timestamps in microseconds.
pub fn decrypt(file: &Bytes, keys: Arc<FileDecryptionProperties>) -> Result<Table> {
    let options = ArrowReaderOptions::new().with_file_decryption_properties(keys);
    let schema = ArrowReaderMetadata::load(file, options.clone())?.schema().clone();
    let coarser = |field: &FieldRef| match field.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, None) => {
            field.as_ref().clone().with_data_type(DataType::Timestamp(TimeUnit::Microsecond, None)).into()
        }
        _ => field.clone(),
    };
    let schema = Schema::new(schema.fields().iter().map(coarser).collect::<Vec<_>>());
    read_with(file, ArrowReaderMetadata::load(file, options.with_schema(schema.into()))?)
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
