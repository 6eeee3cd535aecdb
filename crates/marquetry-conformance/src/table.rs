//! Whole tables, and what it takes for two to be the same.

use anyhow::{Result, ensure};
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Fields, SchemaRef};

use crate::Value;

/// All the rows of a file.
pub struct Table {
    /// The schema of each batch.
    pub schema: SchemaRef,
    /// The rows.
    pub batches: Vec<RecordBatch>,
}

impl From<RecordBatch> for Table {
    fn from(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: vec![batch] }
    }
}

impl Table {
    /// Fails unless names, nullability, the meaning of types and all values agree. Only layout may differ.
    pub fn check(&self, expected: &Self) -> Result<()> {
        let (found, wanted) = (describe_fields(self.schema.fields()), describe_fields(expected.schema.fields()));
        ensure!(found == wanted, "the schema is {found}, not {wanted}");
        ensure!(self.rows() == expected.rows(), "there are {} rows, not {}", self.rows(), expected.rows());
        for (column, field) in self.schema.fields().iter().enumerate() {
            for (row, (found, wanted)) in self.column(column).zip(expected.column(column)).enumerate() {
                ensure!(found == wanted, "row {row} of {:?} is {found:?}, not {wanted:?}", field.name());
            }
        }
        Ok(())
    }

    fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn column(&self, column: usize) -> impl Iterator<Item = Value<'_>> {
        self.batches.iter().flat_map(move |batch| Value::all(batch.column(column)))
    }
}

fn describe_fields(fields: &Fields) -> String {
    let parts: Vec<_> = fields.iter().map(|field| format!("{:?}: {}", field.name(), describe_field(field))).collect();
    format!("{{{}}}", parts.join(", "))
}

fn describe_field(field: &Field) -> String {
    describe(field.data_type()) + if field.is_nullable() { "?" } else { "" }
}

/// What values of a type mean. The names of list items and map parts are layout too.
fn describe(data_type: &DataType) -> String {
    use DataType::*;
    match data_type {
        Utf8 | LargeUtf8 | Utf8View => "Text".into(),
        Binary | LargeBinary | BinaryView => "Binary".into(),
        Decimal32(digits, scale) | Decimal64(digits, scale) | Decimal128(digits, scale) | Decimal256(digits, scale) => {
            format!("Decimal({digits}, {scale})")
        }
        Timestamp(unit, Some(_)) => format!("Instant({unit:?})"),
        Dictionary(_, values) => describe(values),
        RunEndEncoded(_, values) => describe(values.data_type()),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            format!("[{}]", describe_field(item))
        }
        Struct(fields) => describe_fields(fields),
        Map(entry, _) if let Struct(parts) = entry.data_type() => {
            format!("Map({}, {})", describe(parts[0].data_type()), describe_field(&parts[1]))
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::*;

    use super::*;

    fn same(a: impl Array + 'static, b: impl Array + 'static) -> bool {
        let table = |array| Table::from(RecordBatch::try_from_iter_with_nullable([("a", array, true)]).unwrap());
        table(Arc::new(a) as ArrayRef).check(&table(Arc::new(b))).is_ok()
    }

    #[test]
    fn only_layout_may_differ() {
        let floats = |value| Float64Array::from(vec![value]);
        assert!(same(StringArray::from(vec!["oak"]), StringViewArray::from(vec!["oak"])));
        assert!(same(floats(f64::NAN), floats(f64::NAN)));
        assert!(!same(floats(f64::NAN), floats(-f64::NAN)));
        assert!(!same(floats(0.0), floats(-0.0)));
        assert!(!same(StringArray::from(vec!["oak"]), BinaryArray::from_vec(vec![b"oak"])));
        assert!(!same(Int32Array::from(vec![1]), Date32Array::from(vec![1])));
        assert!(!same(Int32Array::from(vec![0]), Int32Array::from(vec![None])));
        assert!(!same(Int32Array::from(vec![1]), Int32Array::from(vec![1, 1])));
    }
}
