//! A filtered scan gives the rows for which a plain evaluation of the predicate is true, whatever it could skip.

use std::cmp::Ordering;

use arbitrary::{Result, Unstructured};
use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::{DataType, Field};
use arrow_select::filter::filter_record_batch;
use marquetry::{Comparison, Condition, Literal, ParquetFile, Predicate, ReadOptions, col};
use marquetry_conformance::{Value, ours};

use crate::tables;

/// What a predicate is for each row.
type Outcomes = Vec<Option<bool>>;

/// Checks one input.
pub fn run(data: &[u8]) {
    let (table, predicates) = data.split_at(data.len() * 3 / 4);
    check(&mut Unstructured::new(table), &mut Unstructured::new(predicates)).ok();
}

fn check(input: &mut Unstructured, predicates: &mut Unstructured) -> Result<()> {
    use DataType::*;
    #[rustfmt::skip]
    let types = [
        Int32, Utf8, Float64, Int64, Int8, UInt32, UInt64, Float32, Binary, Utf8View, FixedSizeBinary(3),
        Decimal128(25, 0), Decimal64(18, 0), Dictionary(Int32.into(), Utf8.into()),
    ];
    let mut field = |name| Ok(Field::new(name, input.choose(&types)?.clone(), input.arbitrary()?).into());
    let fields = vec![field("a")?, field("b")?];
    let batch = tables::filled(input, fields, 120)?;
    let table = batch.clone().into();
    let file = ParquetFile::from_bytes(ours::write(&table, &tables::options(input, &table)?).unwrap()).unwrap();
    for _ in 0..3 {
        let (predicate, outcomes) = predicate(predicates, &batch, 3)?;
        let wanted = filter_record_batch(&batch, &BooleanArray::from(outcomes)).unwrap();
        let found = ours::read(&file, &ReadOptions::new().threads(1).filter(predicate.clone())).unwrap();
        found.check(&wanted.into()).unwrap_or_else(|error| panic!("{predicate:?}: {error}"));
    }
    Ok(())
}

/// Its literals are values of the table.
fn predicate(input: &mut Unstructured, batch: &RecordBatch, depth: usize) -> Result<(Predicate, Outcomes)> {
    use Comparison::*;
    let kind = input.int_in_range(0..=if depth == 0 { 5 } else { 9 })?;
    if kind > 5 {
        let (a, of_a) = predicate(input, batch, depth - 1)?;
        if kind == 6 {
            return Ok((!a, of_a.into_iter().map(|outcome| Some(!outcome?)).collect()));
        }
        let (b, of_b) = predicate(input, batch, depth - 1)?;
        return Ok(if kind == 7 { (a | b, join(of_a, of_b, true)) } else { (a & b, join(of_a, of_b, false)) });
    }
    let name = *input.choose(&["a", "b"])?;
    let values: Vec<_> = Value::all(&batch[name]).collect();
    let (a, b) = (input.choose(&values)?, input.choose(&values)?);
    let each = |comparison, pivot| values.iter().map(|value| compare(value, comparison, pivot)).collect();
    let is_text = batch[name].data_type().is_string() || matches!(batch[name].data_type(), DataType::Dictionary(..));
    let literal = |value: &Value| match value {
        Value::Integer(number) => Literal::Number(number.to_string()),
        // Every digit, so that it is exact for a float of any width.
        Value::Float(number, _) => Literal::Number(format!("{number:.767e}")),
        Value::Nan(_) => f64::NAN.into(),
        Value::Bytes(bytes) if is_text => str::from_utf8(bytes).unwrap().into(),
        Value::Bytes(bytes) => (*bytes).into(),
        _ => Literal::Null,
    };
    Ok(match (kind, a) {
        (0, _) => (col(name).is_null(), values.iter().map(|value| Some(*value == Value::Null)).collect()),
        (1, _) => (col(name).is_in([a, b].map(literal)), join(each(Equal, a), each(Equal, b), true)),
        (2, _) => {
            (col(name).between(literal(a), literal(b)), join(each(GreaterOrEqual, a), each(LessOrEqual, b), false))
        }
        (3, Value::Bytes(bytes)) => {
            let len = input.int_in_range(0..=bytes.len())?;
            let prefix = &bytes[..if is_text { str::from_utf8(bytes).unwrap().floor_char_boundary(len) } else { len }];
            let starts = |value: &Value| if let Value::Bytes(it) = value { Some(it.starts_with(prefix)) } else { None };
            (col(name).starts_with(literal(&Value::Bytes(prefix))), values.iter().map(starts).collect())
        }
        _ => {
            let comparison = input.arbitrary()?;
            (col(name).is(Condition::Compare(comparison, literal(a))), each(comparison, a))
        }
    })
}

fn compare(value: &Value, comparison: Comparison, pivot: &Value) -> Option<bool> {
    let order = match (value, pivot) {
        (Value::Null, _) | (_, Value::Null) => return None,
        (Value::Nan(_), _) | (_, Value::Nan(_)) => return Some(comparison == Comparison::NotEqual),
        (Value::Float(a, _), Value::Float(b, _)) => a.partial_cmp(b),
        _ => value.partial_cmp(pivot),
    };
    order.map(match comparison {
        Comparison::Equal => Ordering::is_eq,
        Comparison::NotEqual => Ordering::is_ne,
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    })
}

/// SQL's AND, or with `decisive` true its OR.
fn join(a: Outcomes, b: Outcomes, decisive: bool) -> Outcomes {
    a.into_iter()
        .zip(b)
        .map(|(a, b)| if [a, b].contains(&Some(decisive)) { Some(decisive) } else { a.and(b) })
        .collect()
}
