//! Opening sound, odd and damaged files.

use std::{ops::Range, sync::Mutex};

use marquetry_base::{Bytes, Kind, Result, Source};
use marquetry_footer::{Footer, MAGIC, read_raw, write};
use marquetry_format::thrift::*;

/// The footer's offset in every file made here.
const START: u64 = 1000;

/// Two columns, and two row groups of five rows.
fn metadata() -> FileMetaData<'static> {
    let root = SchemaElement { name: b"root", num_children: Some(2), ..Default::default() };
    let (r#type, repetition_type) = (Some(Type::INT32), Some(FieldRepetitionType::REQUIRED));
    let leaf = |name| SchemaElement { name, r#type, repetition_type, ..Default::default() };
    let chunk = |data_page_offset| ColumnChunk {
        meta_data: Some(ColumnMetaData { data_page_offset, total_compressed_size: 100, ..Default::default() }),
        ..Default::default()
    };
    let group = |offset| RowGroup {
        columns: vec![chunk(offset), chunk(offset + 100)],
        total_byte_size: 300,
        num_rows: 5,
        sorting_columns: Some(vec![SortingColumn { column_idx: 1, descending: true, nulls_first: false }]),
        file_offset: Some(offset),
        total_compressed_size: Some(200),
        ordinal: Some(7),
    };
    FileMetaData {
        version: 99,
        schema: vec![root, leaf(b"a"), leaf(b"b")],
        num_rows: 10,
        row_groups: vec![group(4), group(204)],
        key_value_metadata: Some(vec![KeyValue { key: b"k", value: Some(b"\xff") }, KeyValue::default()]),
        created_by: Some(b"writer \xff"),
        column_orders: Some(vec![ColumnOrder::TypeOrder(TypeDefinedOrder); 2]),
        ..Default::default()
    }
}

fn file(metadata: &FileMetaData) -> Vec<u8> {
    let mut file = MAGIC.to_vec();
    file.resize(START as usize, 0);
    write(metadata, &mut file).unwrap();
    file
}

fn open(file: &[u8]) -> Result<Footer> {
    Footer::open(&Bytes::copy_from_slice(file))
}

fn open_changed(change: impl FnOnce(&mut FileMetaData)) -> Result<Footer> {
    let mut metadata = metadata();
    change(&mut metadata);
    open(&file(&metadata))
}

#[track_caller]
fn assert_damaged<T: std::fmt::Debug>(result: Result<T>, text: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == Kind::Damaged && error.place().offset.is_some(), "{error}");
    assert!(error.to_string().contains(text), "{error}");
}

#[test]
fn what_was_written_is_read() {
    let (metadata, footer) = (metadata(), open_changed(|_| ()).unwrap());
    assert_eq!((footer.version(), footer.rows(), footer.offset()), (99, 10, START));
    assert_eq!(footer.created_by(), Some("writer \u{fffd}"));
    assert_eq!(footer.key_values(), [("k".into(), Some(vec![0xff].into())), (Bytes::new(), None)]);
    assert_eq!(footer.column_orders(), metadata.column_orders.as_deref());
    assert_eq!(FileMetaData::decode(footer.bytes()).unwrap(), (metadata.clone(), footer.bytes().len()));
    assert!(!footer.is_encrypted());
    for (index, written) in metadata.row_groups.iter().enumerate() {
        let group = &footer.row_groups()[index];
        assert_eq!((group.rows, group.total_byte_size, group.total_compressed_size), (5, 300, Some(200)));
        assert_eq!((group.file_offset, group.ordinal), (written.file_offset, Some(7)));
        assert_eq!(Some(&group.sorting_columns), written.sorting_columns.as_ref());
        assert_eq!(written.columns, [0, 1].map(|column| footer.chunk(index, column).unwrap()));
    }
    assert_eq!(footer.chunk(0, 2).unwrap_err().kind(), Kind::Usage);
    assert_eq!(footer.chunk(2, 0).unwrap_err().kind(), Kind::Usage);
}

#[test]
fn empty_cut_and_foreign_files_are_told_apart() {
    let sound = file(&metadata());
    assert_damaged(open(b""), "empty");
    (4..sound.len()).for_each(|length| assert_damaged(open(&sound[..length]), "cut"));
    assert_damaged(open(b"PAR1PAR1"), "cut");
    assert_damaged(open(b"a"), "not a Parquet file");
    assert_damaged(open(b"name,price\nbolt,3\n"), "not a Parquet file");
    assert_damaged(open(&sound[1..]), "the magics differ");
    assert_damaged(open(b"PAR1\0\0\0\0PAR1"), "length is given as 0");
    assert_damaged(open(b"PAR1\0\x02\0\0\0PAR1"), "length is given as 2");
}

#[test]
fn the_magic_names_a_later_level_or_encryption() {
    assert_eq!(open(b"PAR7\0\x01\0\0\0PAR7").unwrap_err().kind(), Kind::Unsupported);
    assert_damaged(open(b"PARE\0\x01\0\0\0PARE"), "in the footer");
    let algorithm = EncryptionAlgorithm::AesGcmV1(AesGcmV1::default());
    assert!(open_changed(|file| file.encryption_algorithm = Some(algorithm)).unwrap().is_encrypted());
}

#[test]
#[cfg(feature = "encryption")]
fn padding_after_an_encrypted_bloom_header_is_dropped() {
    use marquetry_crypto::{Encryption, Encryptor, Key, Module};
    let cipher = Encryptor::new(Encryption::new(Key::new(&[1; 16]).unwrap()), 0, &[]).unwrap().footer();
    let filter = marquetry_format::bloom::encode(vec![1, 2, 3]);
    let (header, bits) = filter.split_at(filter.len() - 32);
    let stored = [&[header, &[0; 80]].concat(), bits]
        .into_iter()
        .zip(Module::BLOOM_FILTER)
        .map(|(part, module)| cipher.encrypt(module, part).unwrap())
        .collect::<Vec<_>>();
    let opened = marquetry_footer::Aid::BloomFilter.open(Some(&cipher), Some(stored.concat().into()));
    assert_eq!(opened.unwrap().unwrap(), filter);
}

#[test]
fn counts_must_agree() {
    assert_eq!(open_changed(|file| file.num_rows = 0).unwrap().rows(), 10);
    assert_damaged(open_changed(|file| file.num_rows = 11), "claims 11 rows");
    assert_damaged(open_changed(|file| file.num_rows = -10), "claims -10 rows");
    assert_damaged(open_changed(|file| file.row_groups[1].num_rows = -5), "row group 1");
    assert_damaged(open_changed(|file| file.row_groups[1].num_rows = i64::MAX), "2^63");
    assert_damaged(open_changed(|file| file.row_groups[1].columns.truncate(1)), "1 chunks, but the schema has 2");
    assert_eq!(open_changed(|file| file.column_orders = Some(Vec::new())).unwrap().column_orders(), None);
    assert_damaged(open(b"PAR1\x15\x02\0\x03\0\0\0PAR1"), "FileMetaData.schema is missing");
}

#[test]
fn the_raw_footer_is_there_when_the_schema_is_broken() {
    let file = Bytes::from(file(&FileMetaData { schema: Vec::new(), ..metadata() }));
    assert_damaged(Footer::open(&file), "no root");
    assert_eq!(read_raw(&file).unwrap(), (file.slice(START as usize..file.len() - 8), START));
}

#[test]
fn a_broken_chunk_fails_only_when_asked_for() {
    let (mut file, mut chunk) = (file(&metadata()), Vec::new());
    metadata().row_groups[1].columns[1].encode(&mut chunk);
    let start = file.windows(chunk.len()).position(|bytes| bytes == chunk).unwrap();
    // The first field of the ColumnMetaData becomes an i64.
    file[start + 3] = 0x16;
    let footer = open(&file).unwrap();
    footer.chunk(1, 0).unwrap();
    assert_damaged(footer.chunk(1, 1), &format!("row group 1, column \"b\", offset {start}"));
    assert_damaged(footer.chunk(1, 1), "ColumnMetaData.type is missing");
}

#[test]
fn a_chunk_starts_at_its_lowest_plausible_offset() {
    let range = |footer: &Footer, dictionary_page_offset, data_page_offset, total_compressed_size| {
        let metadata =
            ColumnMetaData { dictionary_page_offset, data_page_offset, total_compressed_size, ..Default::default() };
        footer.chunk_range(0, 1, &metadata)
    };
    let footer = open_changed(|_| ()).unwrap();
    for (dictionary, data) in [(None, 40), (Some(0), 40), (Some(40), 40), (Some(40), 45), (Some(45), 40), (Some(40), 0)]
    {
        assert_eq!(range(&footer, dictionary, data, 10).unwrap(), 40..50);
    }
    assert!(range(&footer, None, 0, 0).unwrap().is_empty());
    assert_eq!(range(&footer, None, 990, 10).unwrap(), 990..START);
    for (offset, size) in [(0, 10), (-9, 10), (990, 11), (40, -1), (i64::MAX, i64::MAX)] {
        assert_damaged(range(&footer, None, offset, size), "row group 0, column \"b\"");
    }
    let old = open_changed(|file| file.created_by = Some(b"parquet-mr version 1.2.8")).unwrap();
    assert_eq!(range(&old, None, 40, 10).unwrap(), 40..150);
    assert_eq!(range(&old, None, 980, 10).unwrap(), 980..START);
}

/// A source that notes the length of each read.
struct Watched(Bytes, Mutex<Vec<u64>>);

impl Source for Watched {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.1.lock().unwrap().push(range.end - range.start);
        self.0.read(range)
    }
}

#[test]
fn only_a_long_footer_needs_another_read() {
    for (padding, expected_reads) in [(0, 1), (65_000, 2), (70_000, 3)] {
        let file = file(&FileMetaData { created_by: Some(&vec![b'w'; padding]), ..metadata() });
        let source = Watched(file.into(), Mutex::default());
        assert_eq!(Footer::open(&source).unwrap().created_by().unwrap().len(), padding);
        let reads = source.1.into_inner().unwrap();
        // This file has a gap before its footer, and so eight bytes are read where a second file would start.
        let others = reads.iter().filter(|len| **len != 8).count();
        assert!(others == expected_reads && reads[0] <= 64 << 10, "{reads:?}");
    }
}

#[test]
fn after_any_flipped_bit_the_lazy_and_the_whole_decode_agree() {
    let sound = file(&metadata());
    for bit in START as usize * 8..sound.len() * 8 {
        let mut file = sound.clone();
        file[bit / 8] ^= 1 << (bit % 8);
        match open(&file) {
            Err(error) => assert!(error.place().offset.is_some(), "{error}"),
            Ok(footer) => {
                let count = footer.schema().columns().len();
                let groups = 0..footer.row_groups().len();
                let lazy: Result<Vec<_>> =
                    groups.flat_map(|g| (0..count).map(move |c| (g, c))).map(|(g, c)| footer.chunk(g, c)).collect();
                let whole = FileMetaData::decode(footer.bytes())
                    .map(|(file, _)| file.row_groups.into_iter().flat_map(|group| group.columns).collect::<Vec<_>>());
                assert_eq!(lazy.ok(), whole.ok(), "bit {bit}");
            }
        }
    }
}
