//! What is written comes back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int16Type};
use arrow_array::*;
use arrow_schema::{Field, Schema};
use fastrand::Rng;
use marquetry::{Compression, Encoding, Level, PageVersion, ParquetFile, ReadOptions, WriteOptions, Writer};
use marquetry_format::schema::Physical;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{assert_rows, random, read, table, write};

pub fn random_options(rng: &mut Rng, table: &RecordBatch) -> WriteOptions {
    use {Compression as C, Encoding::*};
    let mut options = WriteOptions::new()
        .compression([C::None, C::Snappy, C::Lz4, C::Zstd(1), C::Gzip(1)][rng.usize(..5)])
        .page_version(if rng.bool() { PageVersion::V1 } else { PageVersion::V2 })
        .page_rows([7, 100, 1 << 15][rng.usize(..3)])
        .page_bytes([300, 1 << 20][rng.usize(..2)])
        .dictionary_bytes([200, 1 << 20][rng.usize(..2)])
        .row_group_rows([90, 1 << 20][rng.usize(..2)]);
    if rng.bool() {
        options = options.level(Level::TWO);
        // The writer then chooses the encodings.
        if rng.bool() {
            return options;
        }
    }
    let empty = ParquetFile::from_bytes(write(&table.slice(0, 0), &options).unwrap()).unwrap();
    let schema = empty.footer().schema();
    for (index, column) in schema.columns().iter().enumerate() {
        let choices = match column.physical {
            Physical::Boolean => [Rle, Rle],
            Physical::Int32 | Physical::Int64 => [DeltaBinaryPacked, ByteStreamSplit],
            Physical::ByteArray => [DeltaLengthByteArray, DeltaByteArray],
            Physical::Fixed(_) => [ByteStreamSplit, DeltaByteArray],
            _ => [ByteStreamSplit, Plain],
        };
        options = options
            .encoding(schema.path(index).join("."), [choices[0], choices[1], Dictionary, Dictionary][rng.usize(..4)]);
    }
    options
}

#[test]
fn random_nested_tables_with_nulls_and_slices() {
    marquetry_kernels::at_each_level(|| {
        let config =
            Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
        let outcome = TestRunner::new(config).run(&proptest::num::u64::ANY, |seed| {
            let rng = &mut Rng::with_seed(seed);
            let rows = [0, 1, 20, 200, 700][rng.usize(..5)];
            let table = random::table(rng, rows);
            let mut writer = Writer::new(Vec::new(), table.schema(), &random_options(rng, &table)).unwrap();
            let cut = rng.usize(..=rows);
            writer.write(&table.slice(0, cut)).unwrap();
            writer.write(&table.slice(cut, rows - cut)).unwrap();
            let options = ReadOptions::new().batch_rows([13, 64, 8192][rng.usize(..3)]).threads(rng.usize(1..4));
            assert_rows(&read(&writer.finish().unwrap(), &options).unwrap(), &table);
            Ok(())
        });
        outcome.unwrap();
    });
}

#[test]
fn threads_change_neither_the_file_nor_the_rows() {
    let rng = &mut Rng::with_seed(3);
    let rows = 150_000;
    let lists = (0..rows).map(|_| rng.bool().then(|| (0..rng.i16(0..4)).map(Some).collect::<Vec<_>>()));
    let table = RecordBatch::try_from_iter([
        ("list", Arc::new(ListArray::from_iter_primitive::<Int16Type, _, _>(lists)) as _),
        (
            "text",
            Arc::new(StringViewArray::from_iter(
                (0..rows).map(|row| (row % 9 > 0).then(|| format!("{:0>150}", row / 3))),
            )) as _,
        ),
        ("code", Arc::new(Int64Array::from_iter_values((0..rows).map(|row| row * row % 1000))) as _),
    ])
    .unwrap();
    let options = WriteOptions::new().compression(Compression::None).row_group_rows(120_000);
    let bytes = write(&table, &options.clone().threads(1)).unwrap();
    for threads in [2, 5] {
        assert!(write(&table, &options.clone().threads(threads)).unwrap() == bytes);
        let options = ReadOptions::new().threads(threads);
        assert_rows(&read(&bytes, &options).unwrap(), &table);
        assert_rows(&read(&bytes, &options.columns(["text"]).batch_rows(50)).unwrap(), &table.project(&[1]).unwrap());
    }
}

#[test]
fn null_empty_and_run_end_encoded_arrays() {
    let runs: RunArray<Int16Type> = [Some("a"), Some("a"), None, Some("b"), Some("b")].into_iter().collect();
    let empty_values = FixedSizeBinaryArray::try_new_with_len(0, Vec::<u8>::new().into(), None, 4).unwrap();
    let nulls = RecordBatch::try_from_iter_with_nullable([("v", Arc::new(NullArray::new(9)) as _, true)]).unwrap();
    for table in [table(runs), nulls, table(empty_values)] {
        assert_rows(&read(&write(&table, &WriteOptions::new()).unwrap(), &ReadOptions::new()).unwrap(), &table);
    }
}

#[test]
fn a_table_without_columns_keeps_its_row_count() {
    let table = table(NullArray::new(5)).project(&[]).unwrap();
    assert_rows(&read(&write(&table, &WriteOptions::new()).unwrap(), &ReadOptions::new()).unwrap(), &table);
}

#[test]
fn categories_keep_their_order_even_if_unused_or_many() {
    let categories: ArrayRef = Arc::new(StringArray::from(vec!["low", "middle", "high"]));
    for keys in [[Some(2), Some(0)], [None, None]] {
        let array = Arc::new(DictionaryArray::new(Int8Array::from(keys.to_vec()), categories.clone()));
        let field = Field::new("v", array.data_type().clone(), true).with_dict_is_ordered(true);
        let table = RecordBatch::try_new(Schema::new(vec![field]).into(), vec![array]).unwrap();
        let bytes = write(&table, &WriteOptions::new().dictionary_bytes(4)).unwrap();
        let batches = read(&bytes, &ReadOptions::new().batch_rows(1)).unwrap();
        let [first, second] = [0, 1].map(|batch| batches[batch].column(0).as_dictionary::<Int8Type>().values());
        assert!(first == &categories && first.to_data().ptr_eq(&second.to_data()));
        assert!(write(&table, &WriteOptions::new().encoding("v", Encoding::Plain)).is_err());
    }
}

#[test]
fn a_required_dictionary_two_structs_below_a_null() {
    let wrap = |array: ArrayRef, nulls: Option<Vec<bool>>| {
        let field = Field::new("f", array.data_type().clone(), false);
        StructArray::new(vec![field].into(), vec![array], nulls.map(Into::into))
    };
    let words: DictionaryArray<Int8Type> = ["a", "b"].into_iter().collect();
    let table = table(wrap(Arc::new(wrap(Arc::new(words), None)), Some(vec![false, true])));
    assert_rows(&read(&write(&table, &WriteOptions::new()).unwrap(), &ReadOptions::new()).unwrap(), &table);
}

#[test]
fn one_long_string_many_times() {
    let (long, rows) = ("x".repeat(2000), 30_000);
    let repeated =
        table(DictionaryArray::new(Int8Array::from(vec![0; rows]), Arc::new(StringArray::from(vec![&*long]))));
    let plain = table(StringArray::from(vec![&*long; rows]));
    for dictionary_bytes in [1000, 3000] {
        let options = WriteOptions::new().dictionary_bytes(dictionary_bytes);
        let mut writer = Writer::new(Vec::new(), plain.schema(), &options).unwrap();
        writer.write(&repeated).unwrap();
        assert_rows(&read(&writer.finish().unwrap(), &ReadOptions::new().threads(2)).unwrap(), &plain);
    }
}

#[test]
fn batches_shrink_when_their_values_outnumber_the_dictionary_keys() {
    let part = |first: i64| {
        table(DictionaryArray::new(
            Int8Array::from_iter_values(0..100),
            Arc::new(Int64Array::from_iter_values(first..first + 100)),
        ))
    };
    let mut writer = Writer::new(Vec::new(), part(0).schema(), &WriteOptions::new()).unwrap();
    [0, 100, 200].into_iter().try_for_each(|first| writer.write(&part(first))).unwrap();
    let batches = read(&writer.finish().unwrap(), &ReadOptions::new()).unwrap();
    let values = batches
        .iter()
        .flat_map(|batch| batch.column(0).as_dictionary::<Int8Type>().downcast_dict::<Int64Array>().unwrap());
    assert!(values.eq((0..300).map(Some)));
}

#[test]
fn a_large_dictionary_of_decimals_is_converted_as_it_is_used() {
    for precision in [12, 24] {
        let values = (0..200_000).map(|row| (row % 9 > 0).then_some(i128::from(row % 50_000 - 20_000) * 1_000_003));
        let table = table(Decimal128Array::from_iter(values).with_precision_and_scale(precision, 2).unwrap());
        let bytes = write(&table, &WriteOptions::new().compression(Compression::None)).unwrap();
        assert!(bytes.len() < 1_200_000, "the dictionary was kept");
        assert_rows(&read(&bytes, &ReadOptions::new()).unwrap(), &table);
    }
}
