//! Statistics, refusals, and what a failed write leaves behind.

use std::sync::Arc;
use std::{fs, io};

use arrow_array::*;
use arrow_schema::{DataType, Field, Schema};
use marquetry::{Encoding, Kind, ParquetFile, ReadOptions, WriteOptions, Writer};
use marquetry_format::thrift;

use crate::{assert_rows, read, table, write};

/// The chunk's bounds, merged from pages of two rows, and its counts of nulls and NaNs.
fn statistics(array: impl Array + 'static) -> (Option<[Vec<u8>; 2]>, i64, Option<i64>) {
    let table = table(array);
    let [first, second] = [Encoding::Dictionary, Encoding::Plain].map(|encoding| {
        let file =
            ParquetFile::from_bytes(write(&table, &WriteOptions::new().page_rows(2).encoding("v", encoding)).unwrap())
                .unwrap();
        let found = file.footer().chunk(0, 0).unwrap().meta_data.unwrap().statistics.unwrap();
        let bounds = found.min_value.zip(found.max_value).map(|(min, max)| [min.to_vec(), max.to_vec()]);
        (bounds, found.null_count.unwrap(), found.nan_count)
    });
    assert_eq!(first, second);
    first
}

fn bounds(min: impl AsRef<[u8]>, max: impl AsRef<[u8]>) -> Option<[Vec<u8>; 2]> {
    Some([min.as_ref().to_vec(), max.as_ref().to_vec()])
}

#[test]
fn bounds_follow_the_order_of_each_type() {
    assert_eq!(
        statistics(Int32Array::from(vec![Some(5), None, Some(-300), Some(256)])),
        (bounds((-300i32).to_le_bytes(), 256i32.to_le_bytes()), 1, None)
    );
    assert_eq!(
        statistics(UInt64Array::from(vec![1, 256, u64::MAX])).0,
        bounds(1u64.to_le_bytes(), u64::MAX.to_le_bytes())
    );
    assert_eq!(statistics(StringArray::from(vec!["mole", "émeu", "moleskin", "mol"])).0, bounds("mol", "émeu"));
    assert_eq!(statistics(BooleanArray::from(vec![true, true, false])).0, bounds([0], [1]));
    let decimals = Decimal128Array::from(vec![128, -1, -129, 5]).with_precision_and_scale(38, 0).unwrap();
    assert_eq!(statistics(decimals).0, bounds((-129i128).to_be_bytes(), 128i128.to_be_bytes()));
    assert_eq!(statistics(IntervalYearMonthArray::from(vec![1, 2])).0, None);
}

#[test]
fn float_bounds_leave_out_nan_and_cover_both_zeros() {
    let floats = Float64Array::from(vec![f64::NAN, -1.5, -2.5, -f64::NAN, -0.0]);
    assert_eq!(statistics(floats), (bounds((-2.5f64).to_le_bytes(), 0f64.to_le_bytes()), 0, Some(2)));
    assert_eq!(statistics(Float32Array::from(vec![0.0, 1.0])).0, bounds((-0f32).to_le_bytes(), 1f32.to_le_bytes()));
    assert_eq!(statistics(Float32Array::from(vec![f32::NAN; 3])), (None, 0, Some(3)));
    let categories =
        DictionaryArray::new(Int8Array::from(vec![0, 0, 1]), Arc::new(Float32Array::from(vec![f32::NAN, 2.0, 9.0])));
    assert_eq!(statistics(categories), (bounds(2f32.to_le_bytes(), 2f32.to_le_bytes()), 0, Some(2)));
}

#[test]
fn long_bounds_are_shortened_outwards() {
    assert_eq!(statistics(StringArray::from(vec!["木".repeat(30)])).0, bounds("木".repeat(21), "木".repeat(20) + "朩"));
    assert_eq!(statistics(BinaryArray::from_iter_values([[&[7][..], &[255; 70]].concat()])).0.unwrap()[1], [8]);
    assert_eq!(statistics(BinaryArray::from_iter_values([[255; 70]])).0, None);
}

#[test]
fn a_dictionary_is_kept_only_while_it_pays() {
    let encodings = |values: Int64Array| {
        let options = WriteOptions::new().page_rows(100).dictionary_bytes(4000);
        let file = ParquetFile::from_bytes(write(&table(values), &options).unwrap()).unwrap();
        let pages = file.footer().chunk(0, 0).unwrap().meta_data.unwrap().encoding_stats.unwrap();
        pages
            .iter()
            .filter(|pages| pages.page_type == thrift::PageType::DATA_PAGE)
            .map(|pages| pages.encoding)
            .collect::<Vec<_>>()
    };
    let (plain, codes) = (thrift::Encoding::PLAIN, thrift::Encoding::RLE_DICTIONARY);
    assert_eq!(encodings((0..5000).collect()), [plain]);
    assert_eq!(encodings((0..5000).map(|row| row % 300).collect()), [codes]);
    assert_eq!(encodings((0..5000).map(|row| row / 5).collect()), [codes, plain]);
}

#[test]
fn what_cannot_be_stored_exactly_is_refused() {
    let error = |table: RecordBatch| write(&table, &WriteOptions::new()).unwrap_err();
    insta::assert_snapshot!(error(table(Date64Array::from(vec![5]))), @r#"wrong usage in row group 0, column "v": the Date64 value 5 is not a whole number of days that a date can hold"#);
    assert_eq!(error(table(TimestampSecondArray::from(vec![i64::MAX]))).kind(), Kind::Usage);
    assert_eq!(
        error(table(Decimal128Array::from(vec![1 << 40]).with_precision_and_scale(5, 0).unwrap())).kind(),
        Kind::Usage
    );
    assert_eq!(error(table(StructArray::new_empty_fields(1, None))).kind(), Kind::Unsupported);
    let options = WriteOptions::new().encoding("v", Encoding::DeltaByteArray);
    insta::assert_snapshot!(write(&table(Int32Array::from(vec![1])), &options).unwrap_err(), @r#"wrong usage in column "v": int32 values cannot be written as DELTA_BYTE_ARRAY"#);
}

#[test]
fn a_batch_must_fit_the_schema() {
    let schema = Arc::new(Schema::new(vec![Field::new("v", DataType::Utf8, false)]));
    let attempt = |batch: RecordBatch| {
        let mut writer = Writer::new(Vec::new(), schema.clone(), &WriteOptions::new())?;
        writer.write(&batch).and_then(|()| writer.finish())
    };
    let bytes = attempt(table(StringViewArray::from(vec!["a"]))).unwrap();
    assert_rows(&read(&bytes, &ReadOptions::new()).unwrap(), &table(StringArray::from(vec!["a"])));
    assert_eq!(attempt(table(Int32Array::from(vec![1]))).unwrap_err().kind(), Kind::Usage);
    assert_eq!(attempt(table(StringArray::from(vec![None::<&str>]))).unwrap_err().kind(), Kind::Usage);
}

#[test]
fn only_finish_replaces_a_file() {
    let (folder, table) = (tempfile::tempdir().unwrap(), table(Int32Array::from(vec![1, 2])));
    let path = folder.path().join("t.parquet");
    fs::write(&path, "old").unwrap();
    let start = |options: WriteOptions| Writer::create(&path, table.schema(), &options.row_group_rows(1));
    assert_eq!(start(WriteOptions::new().replace(false)).unwrap_err().kind(), Kind::Io);

    start(WriteOptions::new()).unwrap().write(&table).unwrap();
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));

    let mut writer = start(WriteOptions::new()).unwrap();
    writer.write(&table).unwrap();
    writer.finish().unwrap();
    assert_rows(&read(&fs::read(&path).unwrap(), &ReadOptions::new()).unwrap(), &table);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_writer_that_has_failed_cannot_be_finished() {
    let table = table(Int64Array::from_iter_values((0..50_000).map(|row| row * row * row)));
    let mut room = [0; 1000];
    let mut writer =
        Writer::new(io::Cursor::new(&mut room[..]), table.schema(), &WriteOptions::new().row_group_rows(9000)).unwrap();
    assert_eq!(writer.write(&table).unwrap_err().kind(), Kind::Io);
    assert_eq!(writer.finish().unwrap_err().kind(), Kind::Usage);
}
