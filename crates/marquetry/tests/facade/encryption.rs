//! Encrypted files: what they hide, which keys they need, and what is refused.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Int64Array, ListArray, StringViewArray};
use marquetry::{
    Cause, Compression, Dataset, DatasetWriter, Decryption, Encryption, EncryptionAlgorithm, Explain, Input, Key,
    KeyRequest, KeyRetriever, KeyRing, Kind, PageVersion, Predicate, Protection, col,
};
use marquetry_column::page::Pages;
use marquetry_format::thrift::FileMetaData;

use crate::*;

const ROWS: usize = 600;

fn key(byte: u8) -> Key {
    Key::new(&vec![byte; 16 + 8 * usize::from(byte % 3)]).unwrap()
}

/// `id` has no dictionary and the footer's key, `name` and `marks` have their own keys, and `open` has none.
fn people() -> RecordBatch {
    let rows = || 0..ROWS as i32;
    let marks = rows().map(|row| (row % 5 > 0).then(|| (0..row % 3).map(move |item| Some(row + item))));
    RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from_iter_values(rows().map(|row| i64::from(row) * 2))) as ArrayRef),
        ("name", Arc::new(StringViewArray::from_iter_values(rows().map(|row| format!("secret{:02}", row / 20))))),
        ("marks", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(marks))),
        ("open", Arc::new(Int64Array::from_iter_values(rows().map(i64::from)))),
    ])
    .unwrap()
}

fn encryption() -> Encryption {
    Encryption::new(key(0))
        .column("name", Protection::Key(key(1).with_metadata("names")))
        .column("marks", Protection::Key(key(2)))
        .column("open", Protection::Plaintext)
}

fn ring() -> KeyRing {
    KeyRing::new().footer(key(0)).named("names", key(1)).column("marks", key(2))
}

/// No checksums, so that nothing but authentication can notice a change.
fn options(encryption: Encryption) -> WriteOptions {
    let options = WriteOptions::new().compression(Compression::None).checksums(false).bloom_filter("id");
    options.row_group_rows(ROWS / 2).page_rows(50).encryption(encryption)
}

fn encrypted(encryption: Encryption) -> Vec<u8> {
    write(&people(), &options(encryption)).unwrap()
}

fn open(bytes: &[u8], keys: impl Into<Decryption>) -> Result<ParquetFile> {
    ParquetFile::new(Input::from_bytes(bytes.to_vec()).with_keys(keys))
}

fn all(file: &ParquetFile) -> Result<Vec<RecordBatch>> {
    file.read(&ReadOptions::new())?.collect()
}

/// The error from each column that gives one. The others must have their values.
fn failures(file: &ParquetFile) -> Vec<(String, Kind, Option<Cause>)> {
    let table = people();
    let failure = |column: usize| {
        let name = table.schema().field(column).name().clone();
        let read = file.read(&ReadOptions::new().columns([&name])).and_then(Iterator::collect::<Result<Vec<_>>>);
        let error = read.map(|batches| assert_rows(&batches, &table.project(&[column]).unwrap())).err()?;
        assert!(error.place().column.as_ref().is_some_and(|path| path.starts_with(&name)), "{error}");
        Some((name, error.kind(), error.cause()))
    };
    (0..table.num_columns()).filter_map(failure).collect()
}

#[test]
fn every_mode_round_trips_and_shows_no_value() {
    for case in 0..32 {
        let [signed, ctr, v2, summed, compressed] = [0, 1, 2, 3, 4].map(|bit| case >> bit & 1 == 1);
        let algorithm = if ctr { EncryptionAlgorithm::GcmCtr } else { EncryptionAlgorithm::Gcm };
        let options = options(encryption().plaintext_footer(signed).algorithm(algorithm))
            .page_version(if v2 { PageVersion::V2 } else { PageVersion::V1 })
            .checksums(summed)
            .compression(if compressed { Compression::Snappy } else { Compression::None });
        let bytes = write(&people(), &options).unwrap();
        assert!(bytes.starts_with(if signed { b"PAR1" } else { b"PARE" }) && bytes.ends_with(&bytes[..4]));
        let shows = |part: &[u8]| bytes.windows(part.len()).any(|window| window == part);
        assert!(!shows(b"secret") && !shows(&1198i64.to_le_bytes()) && shows(b"marks") == signed, "{case}");
        let file = open(&bytes, Decryption::new(ring()).allow_unauthenticated_pages(ctr)).unwrap();
        assert_rows(&all(&file).unwrap(), &people());
        assert_eq!(file.statistics(1).unwrap().max, Some((b"secret29".into(), true)));
        assert_eq!(file.footer().seal().is_some(), summed);
    }
}

#[test]
fn a_key_that_is_missing_or_wrong_fails_only_its_columns() {
    let missing = |name: &str| (name.to_owned(), Kind::Unsupported, Some(Cause::MissingKey));
    for signed in [false, true] {
        let bytes = encrypted(encryption().plaintext_footer(signed));
        let file = open(&bytes, KeyRing::new().footer(key(0)).column("name", key(4))).unwrap();
        assert_eq!(failures(&file), [("name".into(), Kind::Damaged, None), missing("marks")]);
        assert_eq!(file.statistics(1).unwrap(), Default::default());
        assert_eq!(open(&bytes, ring().footer(key(3))).unwrap_err().kind(), Kind::Damaged);
        assert_eq!(open(&bytes, KeyRing::new()).unwrap_err().cause(), Some(Cause::MissingKey));
        match ParquetFile::from_bytes(bytes.clone()) {
            Err(error) => assert!(!signed && error.cause() == Some(Cause::MissingKey)),
            Ok(file) => {
                assert_eq!(failures(&file), ["id", "name", "marks"].map(missing));
                let keys = Decryption::new(KeyRing::new().column("name", key(1))).allow_plaintext(true);
                assert_eq!(failures(&open(&bytes, keys).unwrap()), ["id", "marks"].map(missing));
            }
        }
    }
}

#[test]
fn a_retriever_is_asked_once_for_each_key_that_a_read_needs() {
    struct Counting(Arc<AtomicUsize>);
    impl KeyRetriever for Counting {
        fn retrieve(&self, request: KeyRequest<'_>) -> Result<Option<Key>> {
            self.0.fetch_add(1, Relaxed);
            if request.column == Some("name") {
                return Err(std::io::Error::other("the service is down").into());
            }
            ring().retrieve(request)
        }
    }
    let asked = Arc::new(AtomicUsize::new(0));
    let file = open(&encrypted(encryption()), Counting(asked.clone())).unwrap();
    assert_eq!(asked.load(Relaxed), 1);
    assert_eq!([failures(&file), failures(&file)].concat(), vec![("name".into(), Kind::Io, None); 2]);
    assert_eq!(asked.load(Relaxed), 3);
}

#[test]
fn what_cannot_be_authenticated_is_refused_unless_allowed() {
    let ctr = encrypted(encryption().algorithm(EncryptionAlgorithm::GcmCtr));
    assert_eq!(failures(&open(&ctr, ring()).unwrap()).len(), 3);

    let signed = encrypted(encryption().plaintext_footer(true));
    let start = open(&signed, ring()).unwrap().footer().offset() as usize;
    let (metadata, len) = FileMetaData::decode(&signed[start..]).unwrap();
    let mut stripped = signed[..start].to_vec();
    marquetry_footer::write(&FileMetaData { encryption_algorithm: None, ..metadata }, &mut stripped).unwrap();
    assert_eq!(open(&stripped, ring()).unwrap_err().kind(), Kind::Usage);
    assert_eq!(failures(&open(&stripped, Decryption::new(ring()).allow_plaintext(true)).unwrap()).len(), 3);

    let unsigned = [&signed[..start + len], &(len as u32).to_le_bytes(), b"PAR1"].concat();
    assert_eq!(open(&unsigned, Decryption::new(ring()).allow_plaintext(true)).unwrap_err().kind(), Kind::Damaged);
}

#[test]
fn an_aad_prefix_tells_files_apart() {
    let kind = |bytes: &[u8], prefix: Option<&str>| {
        open(bytes, prefix.into_iter().fold(Decryption::new(ring()), Decryption::aad_prefix)).err().map(|it| it.kind())
    };
    let outcomes = |encryption| {
        let bytes = encrypted(encryption);
        [None, Some("may"), Some("june")].map(|prefix| kind(&bytes, prefix))
    };
    let (usage, may) = (Some(Kind::Usage), encryption().aad_prefix("may"));
    assert_eq!(outcomes(encryption()), [None, usage, usage]);
    assert_eq!(outcomes(may.clone()), [None, None, usage]);
    assert_eq!(outcomes(may.store_aad_prefix(false)), [usage, None, Some(Kind::Damaged)]);
}

fn filtered(file: &ParquetFile, filter: Predicate) -> Result<(Vec<RecordBatch>, Explain)> {
    let mut reader = file.read(&ReadOptions::new().filter(filter))?;
    Ok((reader.by_ref().collect::<Result<_>>()?, reader.explain()))
}

#[test]
fn statistics_indexes_and_bloom_filters_prune() {
    for signed in [false, true] {
        let file = open(&encrypted(encryption().plaintext_footer(signed)), ring()).unwrap();
        let (batches, explain) = filtered(&file, col("name").eq("secret23")).unwrap();
        assert_rows(&batches, &people().slice(460, 20));
        assert_eq!((explain.row_groups_by_statistics, explain.rows_by_page_index), (1, 250));
        let (batches, explain) = filtered(&file, col("id").eq(701)).unwrap();
        assert_eq!((batches.len(), explain.row_groups_by_bloom_filter), (0, 1));
    }
}

/// Each data page of a chunk, with its header.
fn data_pages(file: &ParquetFile, row_group: usize, column: usize) -> Vec<Range<usize>> {
    let chunk = file.chunk(&file.source(), row_group, column).unwrap();
    let mut pages = Pages::new(chunk.source, chunk.range).decrypted_by(chunk.cipher);
    let all: Vec<_> = std::iter::from_fn(|| pages.next_page().unwrap()).collect();
    all[all.len() - 6..].iter().map(|page| page.offset as usize..page.body.end as usize).collect()
}

#[test]
fn a_page_is_refused_anywhere_but_in_its_own_place() {
    let [bytes, sibling] = [(); 2].map(|()| encrypted(Encryption::new(key(0))));
    let file = open(&bytes, ring()).unwrap();
    let target = data_pages(&file, 0, 0)[3].clone();
    let donors = [(0, 0, 2), (0, 0, 4), (1, 0, 3), (0, 3, 3)]
        .map(|(row_group, column, page)| &bytes[data_pages(&file, row_group, column)[page].clone()]);
    for donor in donors.into_iter().chain([&sibling[target.clone()]]) {
        // The whole page, and then its body alone.
        for len in [target.len(), 50 * 8 + 32] {
            let mut changed = bytes.clone();
            changed[target.end - len..target.end].copy_from_slice(&donor[target.len() - len..]);
            let file = open(&changed, ring()).unwrap();
            for error in [all(&file).unwrap_err(), filtered(&file, col("id").eq(320)).unwrap_err()] {
                assert_eq!((error.kind(), error.place().page), (Kind::Damaged, Some(3)), "{error}");
            }
        }
    }
}

#[test]
fn the_writer_refuses_what_it_cannot_protect() {
    let kind = |table: &RecordBatch, options: WriteOptions| write(table, &options).err().map(|error| error.kind());
    let misspelt = encryption().column("nmae", Protection::Key(key(1)));
    assert_eq!(kind(&people(), options(misspelt)), Some(Kind::Usage));
    let for_polars = options(encryption()).readable_by(["polars".parse().unwrap()]);
    assert_eq!(kind(&people(), for_polars), Some(Kind::Usage));
    assert_eq!(Key::new(&[0; 15]).unwrap_err().kind(), Kind::Usage);

    let like = WriteOptions::new().like(&open(&encrypted(encryption()), ring()).unwrap());
    let choices = [like.clone(), like.clone().encryption(None), like.encryption(encryption())];
    assert_eq!(choices.map(|options| kind(&people(), options)), [Some(Kind::Usage), None, None]);

    let flags = table(arrow_array::BooleanArray::from(vec![true; 32_769]));
    let small = WriteOptions::new().compression(Compression::None).encryption(Encryption::new(key(0)));
    assert_eq!(kind(&flags, small.clone().page_rows(1)), Some(Kind::Limit));
    assert_eq!(kind(&flags, small.row_group_rows(1)), Some(Kind::Limit));
}

#[test]
fn keys_are_not_printed() {
    let key = Key::new(&[199; 16]).unwrap();
    let text = format!("{:?} {:?}", options(Encryption::new(key.clone())), KeyRing::new().footer(key));
    assert!(text.contains("Key { .. }") && !text.contains("199"), "{text}");
}

#[test]
fn datasets_are_written_and_read() {
    let (folder, table) = (tempfile::tempdir().unwrap(), people().slice(0, 3));
    let options = WriteOptions::new().encryption(Encryption::new(key(0)));
    let mut writer = DatasetWriter::create(folder.path().join("t"), table.schema(), &["open"], &options).unwrap();
    writer.write(&table).unwrap();
    writer.finish().unwrap();
    let (dataset, names) = (Dataset::open([folder.path().join("t")]).unwrap(), ReadOptions::new().columns(["name"]));
    assert_eq!(dataset.read(&names).err().unwrap().cause(), Some(Cause::MissingKey));
    let batches: Vec<_> = dataset.with_keys(ring()).read(&names).unwrap().collect::<Result<_>>().unwrap();
    assert_rows(&batches, &table.project(&[1]).unwrap());
}
