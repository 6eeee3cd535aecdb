//! Untimed checks that the timed work gives the right answer.

use std::slice::from_ref;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef, Fields, Schema};
use marquetry::{Bytes, ParquetFile, ReadOptions};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;

use crate::case::{Case, Form};
use crate::{arrow_rs, ours};

/// Our read of `file` with `options` must equal arrow-rs's.
pub fn read(case: &Case, form: Form, file: &ParquetFile, options: &ReadOptions) -> Result<()> {
    let mut peer = arrow_rs::Read::new(case, form);
    // The two may choose differently where the file leaves a choice, such as the width of offsets.
    let theirs = ArrowReaderMetadata::load(&case.bytes, peer.options.clone())?.schema().clone();
    let fields = with_leaves(theirs.fields(), file.read(&ours::read_all(form, 1))?.schema().fields());
    peer.options = peer.options.with_schema(Arc::new(Schema::new(fields)));
    let batches = file.read(options)?.collect::<Result<Vec<_>, _>>()?;
    same_rows(&batches, &peer.bytes(&case.bytes)?).context("our read differs from arrow-rs's")
}

/// arrow-rs must read our file back to `input`. At level 2 only we can.
pub fn written(case: &Case, form: Form, file: &Bytes, input: &[RecordBatch]) -> Result<()> {
    let back = match case.level_2 {
        None => arrow_rs::Read::new(case, form).bytes(file).context("arrow-rs cannot read our file")?,
        Some(_) => ParquetFile::from_bytes(file.clone())?.read(&ReadOptions::new())?.collect::<Result<_, _>>()?,
    };
    same_rows(&back, input).context("our file differs from its input")
}

/// `fields` with the leaf types of `others`.
fn with_leaves(fields: &[FieldRef], others: &[FieldRef]) -> Fields {
    use DataType::*;
    let item = |item: &FieldRef, other: &FieldRef| with_leaves(from_ref(item), from_ref(other))[0].clone();
    let field = |(field, other): (&FieldRef, &FieldRef)| {
        field.as_ref().clone().with_data_type(match (field.data_type(), other.data_type()) {
            (List(a), List(b)) => List(item(a, b)),
            (LargeList(a), LargeList(b)) => LargeList(item(a, b)),
            (FixedSizeList(a, len), FixedSizeList(b, _)) => FixedSizeList(item(a, b), *len),
            (Map(a, sorted), Map(b, _)) => Map(item(a, b), *sorted),
            (Struct(a), Struct(b)) => Struct(with_leaves(a, b)),
            (_, leaf) => leaf.clone(),
        })
    };
    fields.iter().zip(others).map(field).collect()
}

/// `data` with the inner field names of `like`: readers differ on what to call a list's items.
fn renamed(data: &ArrayData, like: &ArrayData) -> Result<ArrayData> {
    if data.data_type() == like.data_type() {
        return Ok(data.clone());
    }
    ensure!(data.data_type().equals_datatype(like.data_type()), "{} against {}", data.data_type(), like.data_type());
    let children = data.child_data().iter().zip(like.child_data()).map(|(child, like)| renamed(child, like));
    let builder = data.clone().into_builder().data_type(like.data_type().clone());
    Ok(builder.child_data(children.collect::<Result<_>>()?).build()?)
}

/// Compares two tables, however they are cut into batches.
fn same_rows(left: &[RecordBatch], right: &[RecordBatch]) -> Result<()> {
    let [left_rows, right_rows] = [left, right].map(|table| table.iter().map(RecordBatch::num_rows).sum::<usize>());
    ensure!(left_rows == right_rows, "{left_rows} rows against {right_rows}");
    let (mut others, mut rest, mut row) = (right.iter(), None::<RecordBatch>, 0);
    for batch in left {
        let mut done = 0;
        while done < batch.num_rows() {
            let other = rest.take().or_else(|| others.next().cloned()).context("rows are missing")?;
            let rows = other.num_rows().min(batch.num_rows() - done);
            ensure!(batch.num_columns() == other.num_columns(), "the number of columns");
            for (index, field) in batch.schema_ref().fields().iter().enumerate() {
                let (ours, theirs) = (batch.column(index).slice(done, rows), other.column(index).slice(0, rows));
                let (ours, theirs) = (ours.to_data(), theirs.to_data());
                ensure!(renamed(&ours, &theirs)? == theirs, "column {} in rows {row}..{}", field.name(), row + rows);
            }
            rest = (rows < other.num_rows()).then(|| other.slice(rows, other.num_rows() - rows));
            (done, row) = (done + rows, row + rows);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use arrow_array::Int32Array;

    use super::*;

    fn table(batches: &[&[i32]]) -> Vec<RecordBatch> {
        let batch =
            |values: &&[i32]| RecordBatch::try_from_iter([("a", Arc::new(Int32Array::from(values.to_vec())) as _)]);
        batches.iter().map(|values| batch(values).unwrap()).collect()
    }

    #[test]
    fn only_rows_matter_and_not_batches() {
        let left = table(&[&[1, 2, 3], &[4]]);
        assert!(same_rows(&left, &table(&[&[1], &[], &[2, 3, 4]])).is_ok());
        assert!(same_rows(&left, &table(&[&[1], &[2, 3, 5]])).is_err());
        assert!(same_rows(&left, &table(&[&[1, 2, 3, 4, 5]])).is_err());
    }
}
