//! The writer refuses its options before any byte, or writes only features that the level and each named reader allow.
//! No magic of a later level opens, and a list of experiments survives being written.

use arbitrary::Arbitrary;
use marquetry::*;
use marquetry_compat::{Declaration, Quirks};
use marquetry_conformance::ours;

use crate::samples::{self, TABLE};
use crate::spelled;

#[derive(Arbitrary)]
struct Case<'a> {
    level: u8,
    opt_ins: [Option<Feature>; 2],
    readers: [Option<DeployedReader>; 2],
    compression: Option<Compression>,
    version: PageVersion,
    encodings: [Option<Encoding>; 2],
    magic: Level,
    text: &'a [u8],
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let Some(case) = spelled::<Case>(data) else { return };
    let experiments = Declaration::parse_list(case.text);
    assert_eq!(Declaration::parse_list(Declaration::list(&experiments).as_bytes()), experiments);
    Quirks::of(Some(&String::from_utf8_lossy(case.text)), &[(b"org.apache.spark.version", Some(case.text))]);

    let (level, readers) = (Level::new(case.level % 3 + 1).unwrap(), case.readers.into_iter().flatten());
    let mut options =
        WriteOptions::new().threads(1).level(level).readable_by(readers.clone()).page_version(case.version);
    options = case.opt_ins.into_iter().flatten().fold(options, WriteOptions::allow);
    options = case.compression.into_iter().fold(options, WriteOptions::compression);
    for (name, encoding) in ["number", "word"].into_iter().zip(case.encodings) {
        options = encoding.into_iter().fold(options, |options, encoding| options.encoding(name, encoding));
    }
    let mut sink = Vec::new();
    if let Err(error) = Writer::new(&mut sink, TABLE.schema.clone(), &options).map(drop) {
        return assert!(matches!(error.kind(), Kind::Usage | Kind::Unsupported) && sink.is_empty(), "{error}");
    }

    let file = ours::write(&TABLE, &options).unwrap();
    let features = Features::of(Input::from_bytes(file.clone())).unwrap();
    let mut used = features.columns.iter().flatten().flat_map(|column| &column.features).chain(&features.file);
    assert!(features.level == level && used.all(|feature| feature.level() <= level));
    assert!(readers.clone().all(|reader| features.outcome(reader).is_read()));
    samples::read(file.clone()).unwrap().check(&TABLE).unwrap();

    let magic = case.magic.magic();
    let renamed = [&magic, &file[4..file.len() - 4], &magic].concat();
    assert_eq!(ParquetFile::from_bytes(renamed).is_ok(), case.magic == level);
}
