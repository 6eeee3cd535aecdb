//! Whole files through Marquetry.

use bytes::Bytes;
use marquetry::{ParquetFile, ReadOptions, Result, WriteOptions, Writer};

use crate::Table;

/// Reads every row.
pub fn read(file: &ParquetFile, options: &ReadOptions) -> Result<Table> {
    let reader = file.read(options)?;
    Ok(Table { schema: reader.schema(), batches: reader.collect::<Result<_>>()? })
}

/// Writes a file in memory.
pub fn write(table: &Table, options: &WriteOptions) -> Result<Bytes> {
    let mut writer = Writer::new(Vec::new(), table.schema.clone(), options)?;
    table.batches.iter().try_for_each(|batch| writer.write(batch))?;
    Ok(writer.finish()?.into())
}
