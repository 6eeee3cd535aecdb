//! Verifying, sealing and recovering, as users call them.

mod campaigns;
mod claims;
mod encrypted;
mod levels;
mod recovering;
mod sealing;
mod verifying;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_select::concat::concat_batches;
use marquetry::{Input, Level, ParquetFile, ReadOptions, Result, WriteOptions, Writer};
use marquetry_audit::{Recovery, Report, VerifyOptions, recover, verify};
use marquetry_checksum::sidecar;
use marquetry_column::page::{Page, Pages};
use marquetry_format::thrift::FileMetaData;

const GROUP_ROWS: usize = 40;

/// Three row groups of a plain column, one with a dictionary, a decimal and a list.
fn table() -> RecordBatch {
    let rows = || 0..3 * GROUP_ROWS as i32;
    let prices = Decimal128Array::from_iter_values(rows().map(|row| i128::from(row % 3) * 12_345));
    let lists = rows().map(|row| (row % 7 > 0).then(|| (0..row % 4).map(move |item| (item < 2).then_some(row + item))));
    RecordBatch::try_from_iter([
        (
            "id",
            Arc::new(Int64Array::from_iter_values(rows().map(|row| i64::from(row).wrapping_mul(0x1234_5678_9ABC_DEF1))))
                as ArrayRef,
        ),
        (
            "wood",
            Arc::new(StringViewArray::from_iter(rows().map(|row| [Some("oak"), Some("yew"), None][row as usize % 3]))),
        ),
        ("price", Arc::new(prices.with_precision_and_scale(9, 2).unwrap())),
        ("marks", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
    ])
    .unwrap()
}

/// The defaults, but for two data pages in each chunk.
fn options() -> WriteOptions {
    WriteOptions::new().row_group_rows(GROUP_ROWS).page_rows(GROUP_ROWS / 2)
}

fn write(table: &RecordBatch, options: &WriteOptions) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), table.schema(), options).unwrap();
    writer.write(table).unwrap();
    writer.finish().unwrap()
}

fn sealed() -> Vec<u8> {
    write(&table(), &options())
}

/// A sealed file of each level.
fn of_each_level() -> [Vec<u8>; 2] {
    [sealed(), write(&table(), &options().level(Level::TWO))]
}

/// Page CRCs and no seal, as Spark writes.
fn summed() -> Vec<u8> {
    write(&table(), &options().seal(false))
}

fn bare() -> Vec<u8> {
    write(&table(), &options().checksums(false))
}

fn input(bytes: &[u8]) -> Input {
    Input::from_bytes(bytes.to_vec())
}

/// `bytes`, beside the sidecar of `original`.
fn with_sidecar(bytes: &[u8], original: &[u8]) -> Input {
    let mut builder = sidecar::Builder::default();
    builder.update(original);
    input(bytes).with_sidecar(Input::from_bytes(builder.finish()))
}

fn read_with(input: &Input, options: ReadOptions) -> Result<RecordBatch> {
    let reader = input.clone().read(&options)?;
    Ok(concat_batches(&reader.schema(), &reader.collect::<Result<Vec<_>>>()?).unwrap())
}

fn read(input: &Input) -> Result<RecordBatch> {
    read_with(input, ReadOptions::new())
}

fn report(input: &Input) -> Report {
    verify(input, &VerifyOptions::default()).unwrap()
}

fn recovered(input: &Input, like: Option<&[u8]>) -> Result<(Recovery, RecordBatch)> {
    let (mut out, like) = (Vec::new(), like.map(|bytes| ParquetFile::from_bytes(bytes.to_vec()).unwrap()));
    let recovery = recover(input, like.as_ref(), &mut out)?;
    let out = Input::from_bytes(out);
    assert_eq!(report(&out).verdict, marquetry_audit::Verdict::Intact);
    Ok((recovery, read(&out).unwrap()))
}

/// The rows of `table` that a recovery does not list as lost.
fn saved_rows(table: &RecordBatch, recovery: &Recovery) -> RecordBatch {
    let is_saved = |row: u64| {
        recovery.lost.iter().all(|lost| !lost.contains(&row)) && recovery.lost_from.is_none_or(|from| row < from)
    };
    let saved = BooleanArray::from_iter((0..table.num_rows() as u64).map(|row| Some(is_saved(row))));
    arrow_select::filter::filter_record_batch(table, &saved).unwrap()
}

fn pages(bytes: &[u8], row_group: usize, column: usize) -> Vec<Page> {
    let file = ParquetFile::from_bytes(bytes.to_vec()).unwrap();
    let mut pages = Pages::new(file.source(), file.chunk(&file.source(), row_group, column).unwrap().range);
    std::iter::from_fn(|| pages.next_page().unwrap()).collect()
}

fn whole(page: &Page) -> Range<usize> {
    page.offset as usize..page.body.end as usize
}

fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

fn footer_offset(bytes: &[u8]) -> usize {
    marquetry_footer::read_raw(&marquetry::Bytes::copy_from_slice(bytes)).unwrap().1 as usize
}

/// Edits the footer in place, with `inserted` before it.
fn edited(bytes: &[u8], inserted: &[u8], edit: impl FnOnce(&mut FileMetaData)) -> Vec<u8> {
    let (before, footer) = bytes.split_at(footer_offset(bytes));
    let (mut out, (mut metadata, _)) = ([before, inserted].concat(), FileMetaData::decode(footer).unwrap());
    edit(&mut metadata);
    marquetry_footer::write(&metadata, &mut out).unwrap();
    out
}
