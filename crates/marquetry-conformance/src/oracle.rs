//! What each file of parquet-testing holds, according to something other than Marquetry.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::{ArrayRef, Int32Array, MapArray, RecordBatch, StringArray, TimestampMicrosecondArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::SchemaRef;
use bytes::Bytes;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};

use crate::{Table, peer};

/// The columns and pages that a file's documentation says have a wrong checksum.
pub fn damaged_pages(name: &str) -> &'static [(&'static str, usize)] {
    match name {
        "datapage_v1-corrupt-checksum" => &[("a", 0), ("b", 1)],
        "rle-dict-uncompressed-corrupt-checksum" => &[("long_field", 0), ("binary_field", 0)],
        _ => &[],
    }
}

/// The rows of a sound file: as arrow-rs reads them, unless it cannot.
pub fn rows(name: &str, path: &Path) -> Result<Table> {
    let file = std::fs::read(path)?.into();
    match name {
        "dict-page-offset-zero" => part_keys(),
        "int96_from_spark" => spark_timestamps(),
        "large_string_map.brotli" => large_string_map(),
        "nation.dict-malformed" => with_true_chunk_sizes(&file),
        "repeated_no_annotation" => with_true_row_count(&file),
        _ => peer::read(&file),
    }
}

/// The rows in the `_expect.csv` beside a file, if it has one. The CSV has no types, so it gets those of `schema`.
pub fn listed_rows(name: &str, path: &Path, schema: &SchemaRef) -> Result<Option<Table>> {
    let path = path.with_file_name(format!("{name}_expect.csv"));
    if !path.exists() {
        return Ok(None);
    }
    let records: Vec<_> = csv::Reader::from_path(path)?.into_records().collect::<Result<_, _>>()?;
    let strict = CastOptions { safe: false, ..Default::default() };
    let columns = schema.fields().iter().enumerate().map(|(column, field)| {
        let cells = records.iter().map(|record| record.get(column).filter(|cell| !cell.is_empty()));
        cast_with_options(&cells.collect::<StringArray>(), field.data_type(), &strict)
    });
    Ok(Some(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?.into()))
}

/// The documented microseconds. They overflow the nanoseconds that arrow-rs reads.
fn spark_timestamps() -> Result<Table> {
    let micros = TimestampMicrosecondArray::from(vec![
        Some(1_704_141_296_123_456),
        Some(1_704_070_800_000_000),
        Some(253_402_225_200_000_000),
        Some(1_735_599_600_000_000),
        None,
        Some(9_089_380_393_200_000_000),
    ]);
    Ok(RecordBatch::try_from_iter([("a", Arc::new(micros) as ArrayRef)])?.into())
}

/// The documented rows: twice a map from 2^30 letters to 1. An unoptimised arrow-rs takes minutes over the Brotli.
fn large_string_map() -> Result<Table> {
    let (key, value) = ("a".repeat(1 << 30), Int32Array::from(vec![Some(1), None]));
    // The null makes the value field nullable, and the slice drops it.
    let map = MapArray::new_from_strings([&*key, ""].into_iter(), &value, &[0, 1, 2])?.slice(0, 1);
    let row = RecordBatch::try_from_iter_with_nullable([("arr", Arc::new(map) as ArrayRef, true)])?;
    Ok(Table { schema: row.schema(), batches: vec![row.clone(), row] })
}

/// The rows that PyArrow 27 and DuckDB 2.0 read. arrow-rs cannot parse the footer.
fn part_keys() -> Result<Table> {
    let keys = Arc::new(Int32Array::from_value(1552, 39)) as ArrayRef;
    Ok(RecordBatch::try_from_iter_with_nullable([("l_partkey", keys, true)])?.into())
}

/// Reads a file that claims no rows although its row groups have some.
fn with_true_row_count(file: &Bytes) -> Result<Table> {
    let stated = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let rows = stated.row_groups().iter().map(|group| group.num_rows()).sum();
    let header = FileMetaData::new(1, rows, None, None, stated.file_metadata().schema_descr_ptr(), None);
    read_as(file, ParquetMetaData::new(header, stated.row_groups().to_vec()))
}

/// Reads a file of one row group whose chunk sizes are too small, by letting each chunk run up to the next.
fn with_true_chunk_sizes(file: &Bytes) -> Result<Table> {
    let mut metadata = ParquetMetaDataReader::new().parse_and_finish(file)?.into_builder();
    let mut group = metadata.take_row_groups().pop().context("the file has no row group")?;
    let (body, tail) = file.split_at(file.len() - 8);
    let mut end = body.len() as u64 - u64::from(u32::from_le_bytes(tail[..4].try_into()?));
    for chunk in group.columns_mut().iter_mut().rev() {
        let (start, _) = chunk.byte_range();
        *chunk = chunk.clone().into_builder().set_total_compressed_size((end - start).try_into()?).build()?;
        end = start;
    }
    read_as(file, metadata.add_row_group(group).build())
}

fn read_as(file: &Bytes, metadata: ParquetMetaData) -> Result<Table> {
    peer::read_with(file, ArrowReaderMetadata::try_new(Arc::new(metadata), Default::default())?)
}
