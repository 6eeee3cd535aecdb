//! PFOR as bytes, in files, and on the command line.

use std::process::Command;
use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BooleanArray, Int32Array, Int64Array, ListArray, RecordBatch};
use bytemuck::{cast_slice, cast_slice_mut};
use marquetry::experiment::{Change, Decoded, FixedDecoder, Physical, Pool, ValueEncoding};
use marquetry::{Experiment, Input, Level, ParquetFile, ReadOptions, Result, WriteOptions, Writer, col};
use marquetry_audit::{Verdict, VerifyOptions, change_level, verify};
use marquetry_kernels::{Lane, at_each_level};
use pfor::{PFOR, Pfor};

fn encode<T: Lane>(physical: Physical, values: &[T]) -> Vec<u8> {
    let mut out = Pool::default().empty();
    Pfor.encode(physical, cast_slice(values), values.len(), &mut out).unwrap();
    out.to_vec()
}

fn decoder(physical: Physical, page: &[u8]) -> Result<Box<dyn FixedDecoder>> {
    match Pfor.decode(physical, page.to_vec().into(), &Pool::default())? {
        Decoded::Fixed(decoder) => Ok(decoder),
        Decoded::Plain(_) => unreachable!("PFOR decodes in place"),
    }
}

#[test]
fn a_page_has_the_proposed_layout() {
    let page = encode(Physical::Int32, &[-2, 1, 70_000, -1, 0].map(i32::cast_unsigned));
    let expected: [&[u8]; 8] = [
        &[0, 10, 4, 5, 0, 0, 0],
        &[4, 0, 0, 0],
        &(-2i32).to_le_bytes(),
        &[2],
        &[1, 0],
        &[0b01_00_11_00, 0b10],
        &[2, 0],
        &70_000i32.to_le_bytes(),
    ];
    assert_eq!(page, expected.concat());
}

fn round_trips<T: Lane>(physical: Physical) {
    let mut random = fastrand::Rng::with_seed(579);
    for width in 0..=8 * size_of::<T>() as u32 {
        let (base, mask) = (random.u64(..), u64::MAX.unbounded_shr(64 - width));
        let len = [1, 1023, 1024, 2500][width as usize % 4];
        let mut value = || if random.u8(..50) == 0 { random.u64(..) } else { base.wrapping_add(random.u64(..) & mask) };
        let values: Vec<T> = (0..len).map(|_| T::truncate(value())).collect();
        let (mut decoder, mut done) = (decoder(physical, &encode(physical, &values)).unwrap(), 0);
        while done < len {
            assert!(decoder.has_spare());
            let mut out = vec![T::truncate(0); random.usize(1..1500).min(len - done)];
            if random.u8(..4) == 0 {
                decoder.skip(out.len()).unwrap();
            } else {
                decoder.read(cast_slice_mut(&mut out)).unwrap();
                assert_eq!(cast_slice::<T, u8>(&out), cast_slice::<T, u8>(&values[done..][..out.len()]), "{width}");
            }
            done += out.len();
        }
        assert!(!decoder.has_spare() && decoder.skip(1).is_err());
    }
}

#[test]
fn every_width_comes_back_in_any_steps() {
    at_each_level(|| {
        round_trips::<u32>(Physical::Int32);
        round_trips::<u64>(Physical::Int64);
    });
}

#[test]
fn a_cut_page_fails_and_a_changed_one_does_not_panic() {
    let values: Vec<u64> = (0..1100).map(|row| if row % 200 == 7 { 1 << 50 } else { row % 2 }).collect();
    let page = encode(Physical::Int64, &values);
    let read = |page: &[u8]| decoder(Physical::Int64, page)?.read(cast_slice_mut(&mut values.clone()));
    read(&page).unwrap();
    for at in 0..page.len() {
        assert!(read(&page[..at]).is_err(), "cut at {at}");
        let mut changed = page.clone();
        changed[at] ^= 0xc0;
        // The page's header and offsets take 15 bytes. Only the page's checksum protects values.
        assert!(read(&changed).is_err() || at >= 15, "changed at {at}");
    }
}

fn table() -> RecordBatch {
    let rows = || 0..5000i32;
    let sparse =
        rows().map(|row| (row % 7 > 0 && row > 1500).then_some(if row % 99 == 0 { i32::MIN } else { row % 50 }));
    let lists = rows().map(|row| (row % 5 > 0).then(|| (0..row % 4).map(|item| Some(item.into()))));
    let columns: [(_, ArrayRef); 4] = [
        ("id", Arc::new(Int64Array::from_iter_values(rows().map(i64::from)))),
        ("sparse", Arc::new(Int32Array::from_iter(sparse))),
        ("lists", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ("flag", Arc::new(BooleanArray::from_iter(rows().map(|row| Some(row % 3 == 0))))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn write(options: &WriteOptions) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), table().schema(), options).unwrap();
    writer.write(&table()).unwrap();
    writer.finish().unwrap()
}

#[test]
fn files_are_read_filtered_and_verified() {
    let input = Input::from_bytes(write(&WriteOptions::new().page_rows(1300).experiment(&PFOR)));
    let deep = VerifyOptions { deep: true, ..VerifyOptions::default() };
    assert_eq!(verify(&input, &deep).unwrap().verdict, Verdict::Unsupported);

    let input = input.with_experiment(&PFOR);
    assert_eq!(verify(&input, &deep).unwrap().verdict, Verdict::Intact);
    let file = ParquetFile::new(input).unwrap();
    let read = |options| file.read(&options).unwrap().collect::<Result<Vec<_>>>().unwrap();
    assert_eq!(read(ReadOptions::new()), [table()]);
    assert_eq!(read(ReadOptions::new().filter(col("id").eq(3777))), [table().slice(3777, 1)]);
}

#[test]
fn the_command_compares_each_column() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.parquet"), write(&WriteOptions::new())).unwrap();
    let run = |arguments: &str| {
        Command::new(env!("CARGO_BIN_EXE_pfor")).current_dir(&folder).args(arguments.split(' ')).output().unwrap()
    };
    let output = run("in.parquet --rounds 1 --save out");
    let text = String::from_utf8(output.stdout).unwrap();
    let exact: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" exact ")?.1.trim())).collect();
    assert_eq!((output.status.code(), &exact[..]), (Some(0), &["id", "sparse", "lists", "flag", "(whole file)"][..]));
    let saved = ParquetFile::open(folder.path().join("out/in.parquet")).unwrap();
    assert!(saved.experiments().eq([PFOR.declaration()]));

    assert_eq!(run("out/in.parquet --rounds 1 --rows 10 --columns id").status.code(), Some(0));
    assert_eq!(run("in.parquet --rounds 1 --rows 10 --save .").status.code(), Some(2));
    assert_eq!(run("missing.parquet").status.code(), Some(2));
}

#[test]
fn copied_pages_keep_their_experiment_and_its_level() {
    static STRICT: Experiment = Experiment::encoding("strict", 11, Change::NeedsLevel(Level::TWO), &Pfor);
    let down = |experiment| -> Result<_> {
        let options = WriteOptions::new().level(Level::TWO).experiment(experiment);
        let (input, mut out) = (Input::from_bytes(write(&options)).with_experiment(experiment), Vec::new());
        change_level(&input, Level::ONE, &[], &mut out)?;
        Input::from_bytes(out).with_experiment(experiment).read(&ReadOptions::new())?.collect::<Result<Vec<_>>>()
    };
    assert_eq!(down(&PFOR).unwrap(), [table()]);
    assert!(down(&STRICT).unwrap_err().message().contains("level 1 cannot have"));
}
