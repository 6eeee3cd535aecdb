//! Our statistics and page index, as arrow-rs decodes them, against the values.

use anyhow::{Context, Result, ensure};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use marquetry::{Encoding, PageVersion, WriteOptions};
use marquetry_conformance::{Table, Value, ours};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::basic::BoundaryOrder;
use parquet::file::metadata::PageIndexPolicy;

use crate::arrays::{ROWS, all_types, as_stored, flat_types};
use crate::for_each_table;

/// Longer bounds are shortened.
const LONGEST_BOUND: usize = 64;

fn write(table: &Table, options: WriteOptions) -> Result<Bytes> {
    Ok(ours::write(table, &options.page_rows(32).row_group_rows(200))?)
}

fn open(file: Bytes) -> Result<ParquetRecordBatchReaderBuilder<Bytes>> {
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Required);
    Ok(ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)?)
}

#[test]
fn bounds_and_counts_match_the_values() {
    // These have no order, so no bounds.
    let ordered = || flat_types().into_iter().filter(|it| !matches!(it, DataType::Null | DataType::Interval(_)));
    for encoding in [Encoding::Dictionary, Encoding::Plain] {
        for_each_table(ordered(), |table| {
            check_file(write(table, WriteOptions::new().encoding("a", encoding))?, &as_stored(table))
        });
    }
}

fn check_file(file: Bytes, table: &Table) -> Result<()> {
    let values: Vec<_> = table.batches.iter().flat_map(|batch| Value::all(batch.column(0))).collect();
    let reader = open(file)?;
    let metadata = reader.metadata();
    let index = metadata.page_index().context("there is no page index")?.as_ref();
    // arrow-rs gives no page bounds for a duration, so it is asked for those of the stored integers.
    let integers = Schema::new(vec![Field::new("a", DataType::Int64, true)]);
    let is_duration = matches!(reader.schema().field(0).data_type(), DataType::Duration(_));
    let converter = StatisticsConverter::try_new(
        "a",
        if is_duration { &integers } else { reader.schema() },
        reader.parquet_schema(),
    )?
    .with_column_orders(metadata.file_metadata().column_orders().map(Vec::as_slice))
    .with_missing_null_counts_as_zero(false);
    let mut rest = &values[..];
    for (number, group) in metadata.row_groups().iter().enumerate() {
        let rows = rest.split_off(..group.num_rows() as usize).context("too many rows")?;
        let (min, max) = (converter.row_group_mins([group])?, converter.row_group_maxes([group])?);
        let nulls = converter.row_group_null_counts([group])?.iter().next().flatten();
        check_part(rows, [Value::at(&min, 0), Value::at(&max, 0)], nulls).context(format!("row group {number}"))?;

        let pages = metadata.page_index_for_row_group(number);
        let Some(column_index) = pages.column_index(0) else {
            ensure!(rows.iter().any(|value| matches!(value, Value::Nan(_))), "only NaNs excuse a missing column index");
            continue;
        };
        let (mins, maxes) = (converter.data_page_mins(index, [&number])?, converter.data_page_maxes(index, [&number])?);
        let locations = pages.page_locations(0).context("there is no offset index")?;
        let starts: Vec<_> = locations.iter().map(|page| page.first_row_index as usize).chain([rows.len()]).collect();
        ensure!(starts.len() > 2, "the chunk has only one page");
        for (page, nulls) in converter.data_page_null_counts(index, [&number])?.iter().enumerate() {
            let rows = &rows[starts[page]..starts[page + 1]];
            ensure!(column_index.is_null_page(page) == rows.iter().all(|value| *value == Value::Null));
            check_part(rows, [Value::at(&mins, page), Value::at(&maxes, page)], nulls)
                .context(format!("page {page}"))?;
        }
        for bounds in [&mins, &maxes] {
            let bounds = Value::all(bounds).filter(|bound| *bound != Value::Null);
            match column_index.get_boundary_order() {
                Some(BoundaryOrder::ASCENDING) => ensure!(bounds.is_sorted(), "the pages do not ascend"),
                Some(BoundaryOrder::DESCENDING) => {
                    ensure!(bounds.is_sorted_by(|a, b| a >= b), "the pages do not descend")
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn check_part(values: &[Value], bounds: [Value; 2], nulls: Option<u64>) -> Result<()> {
    let counted = values.iter().filter(|value| **value == Value::Null).count() as u64;
    ensure!(nulls == Some(counted), "the null count is {nulls:?}, not {counted}");
    let mut sorted: Vec<_> = values.iter().filter(|value| !matches!(value, Value::Null | Value::Nan(_))).collect();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
    for (bound, (extreme, side)) in bounds.iter().zip([(sorted.first(), -1), (sorted.last(), 1)]) {
        let fits = match extreme.copied() {
            None => *bound == Value::Null,
            Some(Value::Float(0.0, _)) => *bound == Value::Float(0.0, side),
            Some(long @ Value::Bytes(bytes)) if bytes.len() > LONGEST_BOUND => {
                *bound != Value::Null && bound.partial_cmp(long) == Some(side.cmp(&0))
            }
            Some(extreme) => bound == extreme,
        };
        ensure!(fits, "{bound:?} is the bound for {extreme:?}");
    }
    Ok(())
}

#[test]
fn the_offset_index_leads_to_the_right_rows() {
    for version in [PageVersion::V1, PageVersion::V2] {
        for_each_table(all_types(), |table| {
            let reader = open(write(table, WriteOptions::new().page_version(version))?)?;
            let selection = RowSelection::from_consecutive_ranges([70..75, 180..230].into_iter(), ROWS);
            let schema = reader.schema().clone();
            let batches = reader.with_row_selection(selection).build()?.collect::<Result<_, _>>()?;
            let stored = as_stored(table);
            let all = arrow_select::concat::concat_batches(&stored.schema, &stored.batches)?;
            Table { schema, batches }.check(&Table { batches: vec![all.slice(70, 5), all.slice(180, 50)], ..stored })
        });
    }
}
