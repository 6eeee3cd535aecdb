//! Any table comes back exactly, `verify` agrees with all that the file claims, arrow-rs reads the same values, and the
//! file does not depend on the vector level.

use arbitrary::{Result, Unstructured};
use marquetry::{Input, Level, ParquetFile, ReadOptions, SimdLevel};
use marquetry_audit::{Verdict, VerifyOptions, verify};
use marquetry_conformance::{Table, ours, peer};

use crate::tables;

/// Checks one input.
pub fn run(data: &[u8]) {
    check(&mut Unstructured::new(data)).ok();
}

fn check(input: &mut Unstructured) -> Result<()> {
    let (further, batch_rows, most_rows) =
        (input.int_in_range(0..=3)?, input.int_in_range(8..=200)?, *input.choose(&[20, 70, 300])?);
    let batch = tables::table(input, most_rows)?;
    let cut = input.int_in_range(0..=batch.num_rows())?;
    let table =
        Table { schema: batch.schema(), batches: vec![batch.slice(0, cut), batch.slice(cut, batch.num_rows() - cut)] };
    let options = tables::options(input, &table)?;

    let bytes = ours::write(&table, &options).unwrap();
    let file = ParquetFile::from_bytes(bytes.clone()).unwrap();
    let read = || ours::read(&file, &ReadOptions::new().threads(1).batch_rows(batch_rows)).unwrap();
    let found = read();
    assert_eq!(found.schema, table.schema);
    found.check(&table).unwrap();
    match further {
        0 => {
            let report = verify(&Input::from_bytes(bytes), &VerifyOptions { deep: true, progress: None }).unwrap();
            assert_eq!(report.verdict, Verdict::Intact, "{report:?}");
        }
        1 => marquetry_kernels::at_each_level(|| {
            assert!(ours::write(&table, &options).unwrap() == bytes, "{} differs", SimdLevel::current());
            read().check(&table).unwrap();
        }),
        _ if file.footer().level() == Level::ONE => peer::read(&bytes).unwrap().check(&table).unwrap(),
        _ => {}
    }
    Ok(())
}
