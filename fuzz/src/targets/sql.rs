//! Any predicate, with any literals, is refused as wrong usage or keeps the same rows whether or not the file offers
//! anything to skip by. No row passes both it and its opposite.
//!
//! An input is SQL if it parses, and otherwise the recipe for a predicate.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_schema::{DataType, Field, TimeUnit};
use marquetry::{Compression, Encoding, Kind, ParquetFile, Predicate, Result, WriteOptions};
use marquetry_conformance::ours;

use crate::{noise, samples, spelled, tables};

const NAMES: [&str; 9] = ["i", "u", "f", "d", "s", "b", "day", "at", "t"];

/// One table, with every aid to skipping and with none.
static FILES: LazyLock<[ParquetFile; 2]> = LazyLock::new(|| {
    use {DataType::*, TimeUnit::*};
    let instant = Timestamp(Millisecond, Some("UTC".into()));
    let types =
        [Int8, UInt64, Float32, Decimal128(25, 3), Utf8, FixedSizeBinary(16), Date32, instant, Time64(Nanosecond)];
    let fields = NAMES.into_iter().zip(types).map(|(name, of)| Field::new(name, of, true).into()).collect();
    let recipe = [vec![59], noise().concat()].concat();
    let table = tables::filled(&mut Unstructured::new(&recipe), fields, 60).unwrap().into();
    let options = WriteOptions::new().compression(Compression::None).threads(1);
    let aided = NAMES.into_iter().fold(options.clone().page_rows(10).row_group_rows(30), WriteOptions::bloom_filter);
    let bare = NAMES.into_iter().fold(options.statistics(false), |it, name| it.encoding(name, Encoding::Plain));
    [aided, bare].map(|options| ParquetFile::from_bytes(ours::write(&table, &options).unwrap()).unwrap())
});

/// Each kind of condition and literal.
pub fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        "i < 300 AND NOT (u >= 1e19 OR f <> 'NaN')",
        "d BETWEEN -0.0005 AND 12.5 OR f IN (0.1, -0.0, NULL)",
        "s LIKE 'é%' OR \"s\" > 'oak' AND s IS NOT NULL",
        "b = x'00ff' OR b < '123e4567-e89b-12d3-a456-426614174000'",
        "day >= DATE '1970-02-01' AND at < '1970-01-01T00:00:00.05+01:00'",
        "t NOT BETWEEN '00:00:00.000000001' AND '23:59:59' AND TRUE",
    ];
    texts.into_iter().map(Vec::from).chain(noise().into_iter().take(12)).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let parsed = str::from_utf8(data).ok().and_then(|text| text.parse().ok());
    let Some(predicate) = parsed.or_else(|| spelled(data).map(with_known_names)) else { return };
    match kept(&FILES[1], predicate.clone()) {
        Ok(rows) => {
            assert_eq!(kept(&FILES[0], predicate.clone()).unwrap(), rows, "{predicate:?}");
            assert!(kept(&FILES[0], !predicate).unwrap_or_default().iter().all(|row| !rows.contains(row)));
        }
        Err(error) => assert!(matches!(error.kind(), Kind::Usage | Kind::Limit), "{error}"),
    }
}

fn with_known_names(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::Column(name, condition) => Predicate::Column(NAMES[name.len() % NAMES.len()].into(), condition),
        Predicate::And(parts) => Predicate::And(parts.into_iter().map(with_known_names).collect()),
        Predicate::Or(parts) => Predicate::Or(parts.into_iter().map(with_known_names).collect()),
        Predicate::Not(inner) => Predicate::Not(with_known_names(*inner).into()),
        other => other,
    }
}

fn kept(file: &ParquetFile, predicate: Predicate) -> Result<Vec<u64>> {
    let table = ours::read(file, &samples::reading().columns(["i"]).row_numbers("row").filter(predicate))?;
    Ok(table.batches.iter().flat_map(|batch| batch["row"].as_primitive::<UInt64Type>().values().to_vec()).collect())
}
