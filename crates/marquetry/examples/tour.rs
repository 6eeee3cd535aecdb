//! Writes a table, reads it back, and shows how a damaged copy is refused.

use std::error::Error;
use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, RecordBatch, StringArray};
use marquetry::{ParquetFile, ReadOptions, SimdLevel, WriteOptions, Writer};

const ROWS: i64 = 300_000;

fn main() -> Result<(), Box<dyn Error>> {
    let woods = ["oak", "ash", "walnut", "maple", "cherry"];
    let table = RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from_iter_values(0..ROWS)) as _),
        ("wood", Arc::new(StringArray::from_iter_values((0..ROWS).map(|id| woods[(id * id % 5) as usize]))) as _),
        (
            "price",
            Arc::new(Float64Array::from_iter(
                (0..ROWS).map(|id| (id % 7 > 0).then_some((id * id % 9973) as f64 / 100.0)),
            )) as _,
        ),
    ])?;

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("veneers.parquet");
    let mut writer = Writer::create(&path, table.schema(), &WriteOptions::new().row_group_rows(100_000))?;
    writer.write(&table)?;
    writer.finish()?;
    let mut bytes = std::fs::read(&path)?;
    println!("Wrote {ROWS} rows in {} bytes.", bytes.len());

    let mut rows = 0;
    for batch in ParquetFile::open(&path)?.read(&ReadOptions::new())? {
        let batch = batch?;
        assert_eq!(batch, table.slice(rows, batch.num_rows()));
        rows += batch.num_rows();
    }
    println!("Read the same {rows} rows back, checksums verified, with {} kernels.", SimdLevel::current());

    let (copy, flipped) = (folder.path().join("damaged.parquet"), bytes.len() * 3 / 5);
    bytes[flipped] ^= 1;
    std::fs::write(&copy, bytes)?;
    let error = ParquetFile::open(&copy)?.read(&ReadOptions::new())?.find_map(Result::err);
    println!("Flipped one bit of byte {flipped} in a copy. Reading that gives:\n  {}", error.ok_or("no error")?);
    Ok(())
}
