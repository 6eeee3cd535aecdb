//! Each limit refuses what is over it and says how to raise it, and the defaults admit large files.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::{ArrayRef, Int32Array, Int64Array, RecordBatch, StructArray};
use marquetry::*;
use marquetry_format::schema::Repetition::Required;
use marquetry_format::thrift::{self, FieldRepetitionType, SchemaElement};

use crate::parts::{Page, int, paged};
use crate::{assert_rows, read, table, write};

const LEVELS: [Level; 2] = [Level::ONE, Level::TWO];

fn numbers(columns: usize, rows: i64) -> RecordBatch {
    let values: ArrayRef = Arc::new(Int64Array::from_iter_values((0..rows).map(|row| row * row * 7919)));
    RecordBatch::try_from_iter((0..columns).map(|column| (format!("c{column}"), values.clone()))).unwrap()
}

fn nested(depth: usize, rows: i64) -> RecordBatch {
    (1..depth).fold(numbers(3, rows), |inner, _| table(StructArray::from(inner)))
}

#[test]
fn each_limit_holds_for_files_and_datasets_at_both_levels_and_under_encryption() {
    let (table, usual, key) = (nested(3, 5000), Limits::new(), Key::new(&[7; 16]).unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    for (level, is_encrypted) in LEVELS.into_iter().flat_map(|level| [(level, false), (level, true)]) {
        let encryption = is_encrypted.then(|| Encryption::new(key.clone()));
        std::fs::write(&file, write(&table, &WriteOptions::new().level(level).encryption(encryption)).unwrap())
            .unwrap();
        let keys = Decryption::new(KeyRing::new().footer(key.clone())).allow_plaintext(true);
        let both = |limits| -> [Result<Vec<_>>; 2] {
            let input = Input::open(file.path()).unwrap().with_keys(keys.clone()).with_limits(limits);
            let dataset = Dataset::open([file.path()]).unwrap().with_keys(keys.clone()).with_limits(limits);
            let options = ReadOptions::new();
            [input.read(&options).and_then(Iterator::collect), dataset.read(&options).and_then(Iterator::collect)]
        };
        for (limits, flag) in [
            (usual.footer_bytes(300), "--footer-limit (Limits::footer_bytes)"),
            (usual.schema_depth(2), "--depth-limit (Limits::schema_depth)"),
            (usual.columns(2), "--column-limit (Limits::columns)"),
            (usual.page_bytes(100), "--page-limit (Limits::page_bytes)"),
        ] {
            for error in both(limits).map(Result::unwrap_err) {
                assert!(error.kind() == Kind::Limit && error.message().ends_with(flag), "{error}");
            }
        }
        let enough = usual.footer_bytes(3000).schema_depth(3).columns(3).page_bytes(41_000).memory_bytes(1 << 20);
        both(enough).into_iter().for_each(|batches| assert_rows(&batches.unwrap(), &table));
    }
}

#[test]
fn a_reads_memory_limit_overrides_that_of_its_input() {
    let table = table(Int64Array::from_iter_values((0..10_000).map(|row| row * row)));
    let bytes = write(&table, &WriteOptions::new().encoding("v", Encoding::Plain)).unwrap();
    let input = Input::from_bytes(bytes).with_limits(Limits::new().memory_bytes(5000));
    let error = input.clone().read(&ReadOptions::new()).unwrap().next().unwrap().unwrap_err();
    assert!(error.message().ends_with("limit of 5000; raise it with --memory-limit (Limits::memory_bytes)"), "{error}");
    assert_rows(
        &input.read(&ReadOptions::new().memory_limit(1 << 20)).unwrap().collect::<Result<Vec<_>>>().unwrap(),
        &table,
    );
}

#[test]
fn batches_that_the_caller_keeps_do_not_count() {
    let table = table(Int64Array::from(vec![1; 1_000_000]));
    let bytes = write(&table, &WriteOptions::new()).unwrap();
    assert_rows(&read(&bytes, &ReadOptions::new().memory_limit(200_000)).unwrap(), &table);
}

#[test]
fn the_deepest_schemas_are_read() {
    for level in LEVELS {
        let bytes = write(&nested(128, 2), &WriteOptions::new().level(level)).unwrap();
        assert_eq!(read(&bytes, &ReadOptions::new()).unwrap()[0].num_rows(), 2);
    }
    let bytes = paged(&int("v", Required), &[(1, &[Page::v1(1, thrift::Encoding::PLAIN, &[], &[0; 4])])], |footer| {
        let repetition_type = Some(FieldRepetitionType::REQUIRED);
        let group = SchemaElement { name: b"g", num_children: Some(1), repetition_type, ..Default::default() };
        footer.schema.splice(1..1, vec![group; Limits::DEEPEST - 1]);
    });
    assert_eq!(read(&bytes, &ReadOptions::new()).unwrap_err().kind(), Kind::Limit);
    let input = Input::from_bytes(bytes).with_limits(Limits::new().schema_depth(Limits::DEEPEST));
    assert_eq!(input.read(&ReadOptions::new()).unwrap().next().unwrap().unwrap().num_rows(), 1);
}

#[test]
fn the_defaults_admit_100_000_columns_and_40_000_row_groups() {
    let (field, value) = (int("v", Required), [Page::v1(1, thrift::Encoding::PLAIN, &[], &[7, 0, 0, 0])]);
    let wide = paged(&field, &[(1, &value)], |footer| {
        let (other, chunk) =
            (SchemaElement { name: b"w", ..footer.schema[1].clone() }, footer.row_groups[0].columns[0].clone());
        footer.schema[0].num_children = Some(100_000);
        footer.schema.resize(100_001, other);
        footer.row_groups[0].columns.resize(100_000, chunk);
    });
    let tall = paged(&field, &vec![(1, &value[..]); 40_000], |_| ());
    for (file, options) in [(wide, ReadOptions::new().columns(["v"])), (tall, ReadOptions::new().row_groups([39_999]))]
    {
        assert_rows(&read(&file, &options).unwrap(), &table(Int32Array::from(vec![7])));
    }
}

struct Counted(Bytes, AtomicU64);

impl Source for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.1.fetch_add(range.end - range.start, Relaxed);
        self.0.read(range)
    }
}

#[test]
fn the_bytes_fetched_follow_the_size_of_the_file() {
    let plain = WriteOptions::new().compression(Compression::None);
    for (level, scale) in LEVELS.into_iter().flat_map(|level| [(level, 1), (level, 10)]) {
        for (table, options) in [
            (numbers(2, 10_000 * scale), plain.clone()),
            (numbers(100 * scale as usize, 10), plain.clone()),
            (numbers(2, 1000 * scale), plain.clone().row_group_rows(10)),
            (numbers(2, 1000 * scale), plain.clone().page_rows(10)),
        ] {
            let source = Arc::new(Counted(write(&table, &options.level(level)).unwrap().into(), AtomicU64::new(0)));
            let options = ReadOptions::new().filter(col("c0").gt(7919)).threads(1);
            let batches = Input::from_source(source.clone()).read(&options).unwrap();
            assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), table.num_rows() - 2);
            assert!(source.1.load(Relaxed) < 3 * source.size(), "{:?} of {}", source.1, source.size());
        }
    }
}

#[test]
fn a_footer_over_the_limit_is_not_fetched() {
    for level in LEVELS {
        let source =
            Arc::new(Counted(write(&numbers(5000, 1), &WriteOptions::new().level(level)).unwrap().into(), 0.into()));
        let input = Input::from_source(source.clone()).with_limits(Limits::new().footer_bytes(100_000));
        assert_eq!(ParquetFile::new(input).unwrap_err().kind(), Kind::Limit);
        assert!(source.1.load(Relaxed) < 100_000);
    }
}

#[test]
fn a_file_that_shrinks_between_batches_gives_right_rows_and_then_an_error() {
    let (file, table) = (tempfile::NamedTempFile::new().unwrap(), numbers(2, 100_000));
    for (level, threads, tenths) in LEVELS.into_iter().flat_map(|level| [(level, 1, 0), (level, 2, 5), (level, 1, 8)]) {
        let bytes = write(&table, &WriteOptions::new().level(level).row_group_rows(2000)).unwrap();
        std::fs::write(&file, &bytes).unwrap();
        let mut reader = Input::open(file.path()).unwrap().read(&ReadOptions::new().threads(threads)).unwrap();
        let first = reader.next().unwrap();
        file.as_file().set_len(bytes.len() as u64 * tenths / 10).unwrap();
        let mut outcomes: Vec<_> = [first].into_iter().chain(reader).collect();
        let error = outcomes.pop().unwrap().unwrap_err();
        assert!(error.kind() == Kind::Io && error.message().contains("shrank"), "{error}");
        let batches: Vec<_> = outcomes.into_iter().map(Result::unwrap).collect();
        assert_rows(&batches, &table.slice(0, 2000 * batches.len()));
    }
}
