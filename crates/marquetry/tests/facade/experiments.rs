//! Encodings, codecs and footer modules from outside the crate.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::SchemaRef;
use marquetry::experiment::*;
use marquetry::{
    Bytes, Encoding, Features, Input, Kind, Level, PageVersion, ParquetFile, ReadOptions, Result, WriteOptions, col,
};

use crate::{assert_rows, write};

/// The PLAIN bytes backwards.
#[derive(Debug)]
struct Backwards;

impl ValueEncoding for Backwards {
    fn suits(&self, physical: Physical) -> bool {
        physical != Physical::Double
    }

    fn encode(&self, _: Physical, plain: &[u8], count: usize, out: &mut Buffer) -> Result<()> {
        assert!(count <= 100 && (count == 0) == plain.is_empty());
        out.append(&plain.iter().rev().copied().collect::<Vec<_>>())
    }

    fn decode(&self, _: Physical, data: Bytes, _: &Pool) -> Result<Decoded> {
        Ok(Decoded::Plain(data.iter().rev().copied().collect()))
    }
}

static ENCODING: Experiment = Experiment::encoding("backwards", 50, Change::AddEverywhere, &Backwards);
static NAMESAKE: Experiment = Experiment::encoding("other", 50, Change::AddEverywhere, &Backwards);

impl Compressor for Backwards {
    fn bound(&self, len: usize) -> usize {
        len
    }

    fn compress(&self, input: &[u8], output: &mut [u8]) -> Result<usize, String> {
        output.iter_mut().zip(input.iter().rev()).for_each(|(out, byte)| *out = *byte);
        Ok(input.len())
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Result<usize, String> {
        self.compress(input, output)
    }
}

/// Notes each call.
#[derive(Debug)]
struct Log(String);

impl FooterModule for Log {
    fn start(&self, schema: &SchemaRef) -> Result<Box<dyn ModuleWriter>> {
        Ok(Box::new(Self(format!("{} fields", schema.fields().len()))))
    }
}

impl ModuleWriter for Log {
    fn add_rows(&mut self, row_group: usize, rows: &RecordBatch) -> Result<()> {
        self.0 += &format!(", {} rows in {row_group}", rows.num_rows());
        Ok(())
    }

    fn finish(self: Box<Self>, metadata: &FileMetaData<'_>) -> Result<Vec<u8>> {
        Ok(format!("{}, {} groups", self.0, metadata.row_groups.len()).into())
    }
}

static LOG: Log = Log(String::new());
static CODEC: Experiment = Experiment::codec("backwards-pages", 50, Change::NeedsLevel(Level::TWO), &Backwards);
static OTHER_CODEC: Experiment = Experiment::codec("other", 50, Change::NeedsLevel(Level::TWO), &Backwards);
static IGNORABLE: Experiment = Experiment::module("log", Change::Ignorable, &LOG);
static REQUIRED: Experiment = Experiment::module("vital-log", Change::NeedsLevel(Level::TWO), &LOG);

fn table() -> RecordBatch {
    let rows = || (0..300).map(|row| (row % 9 > 0 && row / 100 != 1).then_some(row));
    let decimals = Decimal128Array::from_iter(rows().map(|row| row.map(i128::from)));
    let columns: [(_, ArrayRef); 5] = [
        ("int", Arc::new(Int16Array::from_iter(rows()))),
        ("text", Arc::new(StringArray::from_iter(rows().map(|row| row.map(|row| format!("é{row}")))))),
        ("flag", Arc::new(BooleanArray::from_iter(rows().map(|row| row.map(|row| row % 4 == 0))))),
        ("decimal", Arc::new(decimals.with_precision_and_scale(30, 2).unwrap())),
        ("float", Arc::new(Float64Array::from_iter(rows().map(|row| row.map(f64::from))))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn options() -> WriteOptions {
    WriteOptions::new().page_rows(100)
}

fn open(bytes: &[u8], given: &[&'static Experiment]) -> Result<ParquetFile> {
    ParquetFile::new(given.iter().copied().fold(Input::from_bytes(bytes.to_vec()), Input::with_experiment))
}

fn read(file: &ParquetFile, options: ReadOptions) -> Result<Vec<RecordBatch>> {
    file.read(&options)?.collect()
}

/// The columns that fail for want of an experiment.
fn lost_columns(file: &ParquetFile) -> Vec<String> {
    let mut names: Vec<_> = table().schema().fields().iter().map(|field| field.name().clone()).collect();
    names.retain(|name| {
        let error = read(file, ReadOptions::new().columns([name])).err();
        error.inspect(|it| assert!(it.kind() == Kind::Unsupported && it.message().contains("\"backwards"))).is_some()
    });
    names
}

#[test]
fn an_encoding_serves_any_type_and_only_readers_that_have_its_name() {
    for version in [PageVersion::V1, PageVersion::V2] {
        let bytes = write(&table(), &options().page_version(version).experiment(&ENCODING)).unwrap();
        let file = open(&bytes, &[&NAMESAKE, &ENCODING]).unwrap();
        assert_rows(&read(&file, ReadOptions::new()).unwrap(), &table());
        assert_rows(&read(&file, ReadOptions::new().filter(col("text").eq("é250"))).unwrap(), &table().slice(250, 1));
        for given in [&[][..], &[&NAMESAKE]] {
            assert_eq!(lost_columns(&open(&bytes, given).unwrap()), ["int", "text", "flag", "decimal"]);
        }
    }
}

#[test]
fn a_file_names_only_the_experiments_that_it_uses() {
    let file = |table: &RecordBatch, options: WriteOptions| open(&write(table, &options).unwrap(), &[]).unwrap();
    let some = file(&table(), options().encoding("text", Encoding::Plain).experiment(&ENCODING));
    assert_eq!(lost_columns(&some), ["int", "flag", "decimal"]);
    assert_eq!(some.features().unwrap().experiments, [ENCODING.declaration().clone()]);
    let two = file(&table(), options().experiment_in("int", &ENCODING).experiment_in("flag", &ENCODING));
    assert_eq!(lost_columns(&two), ["int", "flag"]);

    let forged = options().key_value(Declaration::KEY, Some("a: encoding 0, add-everywhere".into()));
    let unsuited = file(&table().project(&[4]).unwrap(), options().experiment(&ENCODING));
    for plain in [file(&table(), options().like(&some)), file(&table(), forged), unsuited] {
        assert_eq!(plain.experiments().count(), 0);
    }
}

#[test]
fn what_may_not_be_written_is_refused() {
    for (options, words) in [
        (options().experiment(&ENCODING).experiment(&NAMESAKE), "the name or the number"),
        (options().experiment_in("float", &ENCODING), "double values cannot be written"),
        (options().experiment(&CODEC), "needs level 2"),
        (options().experiment(&IGNORABLE), "needs level 2"),
        (options().experiment_in("absent", &ENCODING), "absent"),
    ] {
        let error = write(&table(), &options).unwrap_err();
        assert!(error.kind() == Kind::Usage && error.message().contains(words), "{error}");
    }
}

#[test]
fn a_codec_is_written_at_level_two_and_fails_only_its_chunks() {
    let options = options().level(Level::TWO).experiment_in("text", &CODEC).experiment_in("int", &ENCODING);
    let bytes = write(&table(), &options).unwrap();
    assert_rows(&read(&open(&bytes, &[&CODEC, &ENCODING]).unwrap(), ReadOptions::new()).unwrap(), &table());
    assert_eq!(lost_columns(&open(&bytes, &[&OTHER_CODEC, &ENCODING]).unwrap()), ["text"]);
    assert_eq!(lost_columns(&open(&bytes, &[]).unwrap()), ["int", "text"]);

    let by_name = Input::from_bytes(bytes).with_experiment(&CODEC).read(&ReadOptions::new().columns(["text"]));
    assert_rows(&by_name.unwrap().collect::<Result<Vec<_>>>().unwrap(), &table().project(&[1]).unwrap());
}

#[test]
fn a_module_sees_rows_and_metadata_and_is_checked() {
    let mut bytes = write(&table(), &options().level(Level::TWO).row_group_rows(200).experiment(&IGNORABLE)).unwrap();
    let (file, log) = (open(&bytes, &[]).unwrap(), "5 fields, 200 rows in 0, 100 rows in 1, 2 groups");
    assert_eq!(file.module(&IGNORABLE).unwrap().unwrap(), log);
    assert_eq!(file.module(&REQUIRED).unwrap(), None);
    assert_eq!(file.module(&CODEC).unwrap_err().kind(), Kind::Usage);
    assert_rows(&read(&file, ReadOptions::new()).unwrap(), &table());

    let at = bytes.windows(log.len()).position(|window| window == log.as_bytes()).unwrap();
    bytes[at] ^= 1;
    assert_eq!(open(&bytes, &[]).and_then(|file| file.module(&IGNORABLE)).unwrap_err().kind(), Kind::Damaged);
}

#[test]
fn a_module_that_needs_a_level_stops_readers_without_it() {
    let bytes = write(&table(), &options().level(Level::TWO).experiment(&REQUIRED)).unwrap();
    assert_rows(&read(&open(&bytes, &[&REQUIRED]).unwrap(), ReadOptions::new()).unwrap(), &table());
    let error = open(&bytes, &[&IGNORABLE]).unwrap_err();
    assert!(error.kind() == Kind::Unsupported && error.message().contains("vital-log"), "{error}");
    let features = Features::of(Input::from_bytes(bytes)).unwrap();
    assert!(features.columns.is_none() && features.experiments == [REQUIRED.declaration().clone()]);
}
