//! The level 2 draft.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use arrow_array::*;
use marquetry::{
    Bytes, Dataset, Encryption, Input, Key, KeyRing, Kind, Level, ParquetFile, Protection, ReadOptions, Result, Source,
    WriteOptions, col,
};
use marquetry_checksum::page_crc;
use marquetry_format::thrift::Encoding;

use crate::{assert_rows, read, table, write};

fn level_2() -> WriteOptions {
    WriteOptions::new().level(Level::TWO)
}

/// Every third column is text, which needs the Arrow schema to come back with offsets.
fn wide(columns: usize) -> RecordBatch {
    let column = |number: usize| -> ArrayRef {
        let values = (0..20).map(|row| (row * 1000 + number) as i32);
        match number % 3 {
            0 => Arc::new(StringArray::from_iter_values(values.map(|value| value.to_string()))),
            _ => Arc::new(Int32Array::from_iter_values(values)),
        }
    };
    RecordBatch::try_from_iter((0..columns).map(|number| (format!("c.{number}"), column(number)))).unwrap()
}

struct Watched(Bytes, Mutex<u64>);

impl Source for Watched {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        *self.1.lock().unwrap() += range.end - range.start;
        self.0.read(range)
    }
}

#[test]
fn reading_some_columns_fetches_no_more_for_ten_times_as_many() {
    let fetched = [700, 7000].map(|columns| {
        let table = wide(columns);
        let bytes = write(&table, &level_2().row_group_rows(10)).unwrap();
        let source = Arc::new(Watched(bytes.into(), Mutex::default()));
        let options = ReadOptions::new().columns(["c.600", "c.3", "c.44"]).filter(col("c.5").lt(4000));
        let batches = Input::from_source(source.clone()).read(&options).unwrap().collect::<Result<Vec<_>>>().unwrap();
        assert_rows(&batches, &table.project(&[600, 3, 44]).unwrap().slice(0, 4));
        *source.1.lock().unwrap()
    });
    assert!(fetched[1] < fetched[0] * 3 / 2, "{fetched:?}");
}

#[test]
fn a_name_that_is_not_found_gets_its_suggestion() {
    let bytes = write(&wide(100), &level_2()).unwrap();
    let error = read(&bytes, &ReadOptions::new().columns(["c.1", "C.77"])).unwrap_err();
    assert!(error.message().contains("did you mean \"c.77\"?"), "{error}");
}

#[test]
fn each_chunk_gets_the_encoding_that_suits_it() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let rows = 0..50_000_i64;
    let columns: [(ArrayRef, _); 4] = [
        (Arc::new(Int64Array::from_iter_values(rows.clone().map(|row| row / 4 * 1001))), Encoding::DELTA_BINARY_PACKED),
        (
            Arc::new(Float64Array::from_iter_values(rows.clone().map(|_| rng.u32(..900_000) as f64 / 100.0))),
            Encoding::ALP,
        ),
        (Arc::new(Float32Array::from_iter_values(rows.clone().map(|_| rng.f32() + 1.0))), Encoding::BYTE_STREAM_SPLIT),
        (Arc::new(Int64Array::from_iter_values(rows.map(|_| 1 << rng.u32(..60)))), Encoding::RLE_DICTIONARY),
    ];
    for (column, encoding) in columns {
        let (table, options) = (table(column), ReadOptions::new());
        let bytes = write(&table, &level_2()).unwrap();
        assert_rows(&read(&bytes, &options).unwrap(), &table);
        assert!(bytes.len() <= write(&table, &WriteOptions::new()).unwrap().len() * 9 / 8);
        let file = ParquetFile::from_bytes(bytes).unwrap();
        let encodings = file.footer().chunk(0, 0).unwrap().meta_data.unwrap().encodings;
        assert!(encodings.contains(&encoding), "{encodings:?} lack {encoding}");
    }
}

#[test]
fn damaged_statistics_cost_only_the_pruning() {
    let table = table(Int64Array::from_iter_values(0..100));
    let mut bytes = write(&table, &level_2().row_group_rows(10)).unwrap();
    // With no page index, the statistics are the first module.
    let footer = ParquetFile::from_bytes(bytes.clone()).unwrap().footer().clone();
    let first = footer.seal().unwrap().trailer().range().start - footer.modules_size().unwrap();
    bytes[first as usize + 20] ^= 1;
    assert_rows(&read(&bytes, &ReadOptions::new().filter(col("v").ge(95))).unwrap(), &table.slice(95, 5));
    let error = ParquetFile::from_bytes(bytes).unwrap().footer().chunk(0, 0).unwrap_err();
    assert!(error.kind() == Kind::Damaged && error.message().contains("statistics"), "{error}");
}

#[test]
fn other_drafts_revisions_and_flags_are_unsupported() {
    let good = write(&wide(1), &level_2()).unwrap();
    let end = good.len();
    let footer = ParquetFile::from_bytes(good.clone()).unwrap().footer().offset() as usize;
    for (at, bytes, words) in
        [(end - 20, &b"ELSEWISE"[..], "draft"), (end - 24, &[2], "revision 2"), (end - 28, &[4], "flags")]
    {
        let mut file = good.clone();
        file[at..at + bytes.len()].copy_from_slice(bytes);
        let crc = page_crc(&[&file[footer..end - 12], &file[end - 8..]].concat());
        file[end - 12..end - 8].copy_from_slice(&crc.to_le_bytes());
        // Such a file need not have this revision's seal.
        file[footer - 48..footer].fill(0);
        let error = ParquetFile::from_bytes(file).unwrap_err();
        assert!(error.kind() == Kind::Unsupported && error.message().contains(words), "{error}");
    }
}

#[test]
fn checksums_cannot_be_left_out() {
    for options in [level_2().seal(false), level_2().checksums(false)] {
        assert_eq!(write(&wide(1), &options).unwrap_err().kind(), Kind::Usage);
    }
}

#[test]
fn encryption_hides_the_modules_and_keeps_the_magic() {
    let (table, key) = (wide(100), |byte| Key::new(&[byte; 16]).unwrap());
    let encryption = Encryption::new(key(1)).column("c.51", Protection::Key(key(2)));
    let bytes = write(&table, &level_2().row_group_rows(10).encryption(Some(encryption.clone()))).unwrap();
    assert!(bytes.starts_with(b"PAR2") && bytes.ends_with(b"PAR2"));
    assert!(!bytes.windows(4).any(|it| it == b"c.51") && !bytes.windows(5).any(|it| it == b"19051"));
    assert_eq!(ParquetFile::from_bytes(bytes.clone()).unwrap_err().kind(), Kind::Unsupported);

    let read = |keys: KeyRing, name: &str| {
        let options = ReadOptions::new().columns([name]).filter(!col(name).is_null());
        Input::from_bytes(bytes.clone()).with_keys(keys).read(&options)?.collect::<Result<Vec<_>>>()
    };
    let footer_only = || KeyRing::new().footer(key(1));
    assert_rows(&read(footer_only(), "c.50").unwrap(), &table.project(&[50]).unwrap());
    assert_rows(&read(footer_only().column("c.51", key(2)), "c.51").unwrap(), &table.project(&[51]).unwrap());
    assert_eq!(read(footer_only(), "c.51").unwrap_err().kind(), Kind::Unsupported);
    assert_eq!(read(footer_only().column("c.51", key(3)), "c.51").unwrap_err().kind(), Kind::Damaged);
    let signed = level_2().encryption(Some(encryption.plaintext_footer(true)));
    assert_eq!(write(&table, &signed).unwrap_err().kind(), Kind::Usage);
}

#[test]
fn a_dataset_fetches_only_the_fields_that_it_reads() {
    let (table, folder) = (wide(200), tempfile::tempdir().unwrap());
    let mut bytes = write(&table, &level_2()).unwrap();
    let name = bytes.windows(5).rposition(|bytes| bytes == b"c.199").unwrap();
    bytes[name] ^= 1;
    std::fs::write(folder.path().join("part.parquet"), bytes).unwrap();
    let read = |options| Dataset::open([folder.path()])?.read(&options)?.collect::<Result<Vec<_>>>();
    assert_rows(&read(ReadOptions::new().columns(["c.3"])).unwrap(), &table.project(&[3]).unwrap());
    assert_eq!(read(ReadOptions::new()).unwrap_err().kind(), Kind::Damaged);
}

#[test]
fn the_magic_alone_does_not_make_a_file_one_of_the_draft() {
    let mut bytes = write(&wide(1), &WriteOptions::new().seal(false)).unwrap();
    let last = bytes.len() - 1;
    (bytes[3], bytes[last]) = (b'2', b'2');
    assert_eq!(ParquetFile::from_bytes(bytes).unwrap_err().kind(), Kind::Unsupported);
}
