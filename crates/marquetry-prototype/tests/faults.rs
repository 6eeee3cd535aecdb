//! The comparison finds each way in which a prototype can be wrong.

use std::process::ExitCode;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int32Array, RecordBatch};
use marquetry::experiment::{Buffer, Change, Decoded, FixedDecoder, Physical, Pool, Spare, ValueEncoding};
use marquetry::{Bytes, Error, Experiment, Result, WriteOptions, Writer};

/// PLAIN doubles, with one flaw.
#[derive(Debug, PartialEq)]
enum Flaw {
    None,
    LosesTheSignOfZero,
    CannotRead,
    CannotSkip,
}

impl ValueEncoding for Flaw {
    fn suits(&self, physical: Physical) -> bool {
        physical == Physical::Double
    }

    fn encode(&self, _: Physical, plain: &[u8], _: usize, out: &mut Buffer) -> Result<()> {
        let is_lost = |value: &[u8]| *self == Self::LosesTheSignOfZero && value == (-0f64).to_le_bytes();
        plain.chunks(8).try_for_each(|value| out.append(if is_lost(value) { &[0; 8] } else { value }))
    }

    fn decode(&self, _: Physical, data: Bytes, _: &Pool) -> Result<Decoded> {
        match self {
            Self::CannotRead => Err(Error::damaged("no")),
            Self::CannotSkip => Ok(Decoded::Fixed(Box::new(NeverSkips(data)))),
            _ => Ok(Decoded::Plain(data)),
        }
    }
}

struct NeverSkips(Bytes);

impl FixedDecoder for NeverSkips {
    fn read(&mut self, out: &mut [u8]) -> Result<()> {
        out.copy_from_slice(&self.0.split_to(out.len()));
        Ok(())
    }

    fn skip(&mut self, _: usize) -> Result<()> {
        Ok(())
    }
}

impl Spare for NeverSkips {
    fn has_spare(&self) -> bool {
        false
    }
}

#[test]
fn a_wrong_value_is_named_and_fails_the_command() {
    let float = |row| match row {
        5 => f64::NAN,
        9000 => -0.0,
        _ => f64::from(row),
    };
    let columns: [(_, ArrayRef); 2] = [
        ("n", Arc::new(Int32Array::from_iter_values(0..10_000))),
        ("x\x1b", Arc::new(Float64Array::from_iter_values((0..10_000).map(float)))),
    ];
    let (table, folder) = (RecordBatch::try_from_iter(columns).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("in.parquet");
    let mut writer = Writer::create(&path, table.schema(), &WriteOptions::new().row_group_rows(3000)).unwrap();
    writer.write(&table).unwrap();
    writer.finish().unwrap();

    for (flaw, status, words) in [
        (&Flaw::None, 0, "exact   (whole file)"),
        (&Flaw::LosesTheSignOfZero, 1, "WRONG   (whole file): row 9000 differs"),
        (&Flaw::CannotRead, 1, "WRONG   (whole file): reading fails: "),
        (&Flaw::CannotSkip, 1, "WRONG   (whole file): after a skip, row 2503 differs"),
    ] {
        let experiment = Box::leak(Experiment::encoding("flawed", 50, Change::AddEverywhere, flaw).into());
        let mut out = Vec::new();
        let code = marquetry_prototype::run(&[experiment], ["compare", "--rounds=1", path.to_str().unwrap()], &mut out);
        let text = String::from_utf8(out).unwrap();
        assert!(text.contains(words) && text.contains("exact   n\n") && !text.contains('\x1b'), "{text}");
        assert_eq!(code, ExitCode::from(status), "{text}");
    }
}
