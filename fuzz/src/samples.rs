//! Small files from Marquetry's writer.

use std::sync::{Arc, LazyLock};

use arbitrary::Unstructured;
use arrow_array::types::Int64Type;
use arrow_array::*;
use fastrand::Rng;
use marquetry::*;
use marquetry_conformance::{Table, ours};

use crate::{MEMORY, tables};

/// The rows of [`PLAIN`] and [`ENCRYPTED`].
pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let numbers = || (0..36).map(|row| (row % 7 != 3).then_some(row));
    let words = numbers().map(|it| it.map(|it| ["oak", "", "ébène", "a wood with a long name"][it as usize / 9]));
    let lists = numbers().map(|it| it.map(|len| numbers().skip(2).take(len as usize % 4)));
    let columns: [(_, ArrayRef); 3] = [
        ("number", Arc::new(numbers().collect::<Int64Array>())),
        ("word", Arc::new(words.collect::<StringArray>())),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
    ];
    RecordBatch::try_from_iter(columns).unwrap().into()
});

/// Sealed files of each level. The first two are not compressed.
pub static PLAIN: LazyLock<Vec<Bytes>> = LazyLock::new(|| {
    let packed = options().compression(Compression::Snappy).page_version(PageVersion::V2);
    written([options(), options().level(Level::TWO), packed.clone(), packed.level(Level::TWO)])
});

/// Sealed files with each kind of footer, which [`keys`] open.
pub static ENCRYPTED: LazyLock<Vec<Bytes>> = LazyLock::new(|| written(encrypting()));

static KEY: LazyLock<Key> = LazyLock::new(|| Key::new(&[7; 16]).unwrap());

/// Several row groups, each with several pages.
pub fn options() -> WriteOptions {
    let options = WriteOptions::new().compression(Compression::None).page_rows(12).row_group_rows(24);
    options.bloom_filter("word").arrow_schema(false).threads(1)
}

/// Options for each kind of encrypted footer.
pub fn encrypting() -> [WriteOptions; 3] {
    let encryption = Encryption::new(KEY.clone()).column("word", Protection::Key(KEY.clone())).aad_prefix("table");
    [
        options().encryption(encryption.clone()),
        options().encryption(encryption.clone().plaintext_footer(true)),
        options().encryption(encryption).level(Level::TWO),
    ]
}

/// [`TABLE`] in each of these ways.
pub fn written(options: impl IntoIterator<Item = WriteOptions>) -> Vec<Bytes> {
    options.into_iter().map(|options| ours::write(&TABLE, &options).unwrap()).collect()
}

/// Sealed files of many types, encodings and codecs.
pub fn varied() -> Vec<Bytes> {
    let file = |seed| {
        let mut rng = Rng::with_seed(seed);
        let recipe: Vec<_> = (0..600).map(|_| rng.u8(..)).collect();
        let input = &mut Unstructured::new(&recipe);
        let table = tables::table(input, 40).unwrap().into();
        let options = tables::options(input, &table).unwrap().arrow_schema(seed % 3 > 0);
        // Mutations seldom survive decompression.
        ours::write(&table, &if seed % 8 == 0 { options } else { options.compression(Compression::None) }).unwrap()
    };
    (0..200).map(file).filter(|file| file.len() < 4000).chain(PLAIN.iter().cloned()).collect()
}

/// The one key, for whatever asks.
pub fn keys() -> Decryption {
    struct Any;
    impl KeyRetriever for Any {
        fn retrieve(&self, _: KeyRequest<'_>) -> Result<Option<Key>> {
            Ok(Some(KEY.clone()))
        }
    }
    Decryption::new(Any)
}

/// An input that may be encrypted.
pub fn input(file: Bytes) -> Input {
    bounded(file).with_keys(keys().allow_plaintext(true))
}

/// An input that cannot claim much memory.
pub fn bounded(file: Bytes) -> Input {
    Input::from_bytes(file).with_limits(Limits::new().memory_bytes(MEMORY).page_bytes(MEMORY as _))
}

/// Opens a file that may be encrypted.
pub fn open(file: Bytes) -> Result<ParquetFile> {
    ParquetFile::new(input(file))
}

/// Every row of such a file.
pub fn read(file: Bytes) -> Result<Table> {
    ours::read(&open(file)?, &reading())
}

/// One thread, and little memory.
pub fn reading() -> ReadOptions {
    ReadOptions::new().threads(1).memory_limit(MEMORY)
}
