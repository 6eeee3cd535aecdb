//! Seeded, sliced arrays of every Arrow type that arrow-rs can write.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{Buffer, IntervalDayTime, NullBuffer, OffsetBuffer, i256};
use arrow_cast::cast;
use arrow_schema::DataType::{self, *};
use arrow_schema::{Field, FieldRef, IntervalUnit, TimeUnit};
use arrow_select::take::take;
use fastrand::Rng;
use marquetry_conformance::Table;

pub const ROWS: usize = 300;

pub fn flat_types() -> Vec<DataType> {
    use TimeUnit::*;
    let mut types = vec![Null, Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64];
    types.extend([Float16, Float32, Float64, Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView]);
    types.extend([1, 4, 16, 21].map(FixedSizeBinary));
    types.extend([Decimal32(1, 0), Decimal32(9, 2), Decimal64(9, 9), Decimal64(18, 3)]);
    types.extend([5, 10, 19, 28, 38].map(|digits| Decimal128(digits, 4)));
    types.extend([9, 18, 38, 39, 76].map(|digits| Decimal256(digits, 5)));
    types.extend([Date32, Date64, Time32(Second), Time32(Millisecond), Time64(Microsecond), Time64(Nanosecond)]);
    for unit in [Second, Millisecond, Microsecond, Nanosecond] {
        types.extend([Timestamp(unit, None), Timestamp(unit, Some("+02:00".into())), Duration(unit)]);
    }
    types.extend([IntervalUnit::YearMonth, IntervalUnit::DayTime].map(Interval));
    types
}

pub fn all_types() -> Vec<DataType> {
    let field = |name: &str, data_type, nullable| Arc::new(Field::new(name, data_type, nullable));
    let item = |data_type| field("item", data_type, true);
    let pair = |a, b| Struct([field("x", a, true), field("y", b, false)].into());
    let map = |key, value| {
        Map(field("entries", Struct([field("key", key, false), field("value", value, true)].into()), false), false)
    };
    let dictionary = |key, values| Dictionary(Box::new(key), Box::new(values));
    let runs = |ends, values| RunEndEncoded(field("run_ends", ends, false), field("values", values, true));
    let mut types = flat_types();
    types.extend([Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64].map(|key| dictionary(key, Utf8)));
    types.extend([Int64, Float64, LargeBinary, FixedSizeBinary(3), Decimal128(12, 2)].map(|it| dictionary(Int32, it)));
    types.extend([runs(Int16, Utf8), runs(Int32, Int64), runs(Int64, Boolean)]);
    for list in [List, LargeList, ListView, LargeListView, |item| FixedSizeList(item, 3)] {
        types.extend([list(item(Int32)), list(field("item", Utf8, false)), list(item(list(item(Boolean))))]);
        types.push(list(item(pair(Float64, Utf8View))));
    }
    types.extend([pair(Int8, Binary), pair(pair(Utf8, Int64), List(item(Date32))), List(item(Null))]);
    types.extend([map(Utf8, Int32), map(Int64, List(item(Utf8))), List(item(map(Utf8, pair(Boolean, Float32))))]);
    types.push(List(item(dictionary(Int32, Utf8))));
    types
}

/// One column named `a`, in two batches that are slices of a longer array.
pub fn table(data_type: &DataType, nullable: bool) -> Table {
    let nullable = nullable || matches!(data_type, Null | RunEndEncoded(..));
    let column = array(&mut Rng::with_seed(7), data_type, nullable, ROWS + 8);
    let batch = RecordBatch::try_from_iter_with_nullable([("a", column, nullable)]).unwrap();
    Table { schema: batch.schema(), batches: vec![batch.slice(3, 77), batch.slice(80, ROWS - 77)] }
}

fn array(rng: &mut Rng, data_type: &DataType, nullable: bool, len: usize) -> ArrayRef {
    // The run of nulls is long enough to fill a page.
    let valid = |row| !(100..170).contains(&row) && rng.u8(..5) > 0;
    let nulls = nullable.then(|| (0..len).map(valid).collect::<NullBuffer>());
    let offsets = OffsetBuffer::<i32>::from_lengths((0..len).map(|_| rng.usize(..4)));
    let items = offsets[len] as usize;
    let mut child = |field: &FieldRef, len| array(rng, field.data_type(), field.is_nullable(), len);
    match data_type {
        Null => Arc::new(NullArray::new(len)),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            cast(&ListArray::new(item.clone(), offsets, child(item, items), nulls), data_type).unwrap()
        }
        FixedSizeList(item, size) => {
            Arc::new(FixedSizeListArray::new(item.clone(), *size, child(item, len * *size as usize), nulls))
        }
        Struct(fields) => {
            Arc::new(StructArray::new(fields.clone(), fields.iter().map(|field| child(field, len)).collect(), nulls))
        }
        Map(entry, sorted) => {
            Arc::new(MapArray::new(entry.clone(), offsets, child(entry, items).to_data().into(), nulls, *sorted))
        }
        Dictionary(_, values) => cast(&array(rng, values, nullable, len), data_type).unwrap(),
        RunEndEncoded(_, values) => cast(&array(rng, values.data_type(), nullable, len), data_type).unwrap(),
        _ => {
            // Values repeat, so that dictionaries pay, and drift, so that pages have different bounds.
            let picks = (0..len).map(|row| (row * 40 / len) as u32 + rng.u32(..8)).collect();
            take(&leaves(rng, data_type, 48), &UInt32Array::new(picks, nulls), None).unwrap()
        }
    }
}

fn leaves(rng: &mut Rng, data_type: &DataType, len: usize) -> ArrayRef {
    let each = 0..len;
    let per_second = |unit: &TimeUnit| 1000_i64.pow(*unit as u32);
    let buffer: Buffer = match data_type {
        Boolean => return Arc::new(each.map(|_| Some(rng.bool())).collect::<BooleanArray>()),
        Utf8 | LargeUtf8 | Utf8View => {
            let word = |_| {
                let len = rng.choice([0, 1, 3, 12, 13, 90]).unwrap();
                (0..len).map(|_| rng.choice(['a', 'z', '\0', 'é', '木', char::MAX]).unwrap()).collect::<String>()
            };
            return cast(&StringArray::from_iter_values(each.map(word)), data_type).unwrap();
        }
        Binary | LargeBinary | BinaryView => {
            let blob = |_| (0..rng.usize(..100)).map(|_| rng.u8(..)).collect::<Vec<_>>();
            return cast(&BinaryArray::from_iter_values(each.map(blob)), data_type).unwrap();
        }
        Float16 | Float32 | Float64 => {
            let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
            let floats = each.map(|index| special.get(index / 2).copied().unwrap_or(rng.f64() * 200.0 - 100.0));
            return cast(&Float64Array::from_iter_values(floats), data_type).unwrap();
        }
        Decimal32(digits, _) | Decimal64(digits, _) | Decimal128(digits, _) | Decimal256(digits, _) => {
            let decimal = |_| {
                let digits: String = (0..rng.u8(1..=*digits)).map(|_| rng.digit(10)).collect();
                let value = i256::from_string(&digits).unwrap() * i256::from(rng.choice([1, -1]).unwrap());
                value.to_le_bytes().into_iter().take(data_type.primitive_width().unwrap())
            };
            Buffer::from_slice_ref(each.flat_map(decimal).collect::<Vec<_>>())
        }
        Date64 => each.map(|_| i64::from(rng.i32(..)) * 86_400_000).collect(),
        Time32(unit) => each.map(|_| rng.i64(0..86_400 * per_second(unit)) as i32).collect(),
        Time64(unit) => each.map(|_| rng.i64(0..86_400 * per_second(unit))).collect(),
        Timestamp(TimeUnit::Second, _) => each.map(|_| rng.i64(..) / 1000).collect(),
        // Parquet's intervals are unsigned.
        Interval(IntervalUnit::YearMonth) => each.map(|_| rng.i32(0..)).collect(),
        Interval(IntervalUnit::DayTime) => each.map(|_| IntervalDayTime::new(rng.i32(0..), rng.i32(0..))).collect(),
        _ => Buffer::from_slice_ref((0..len * 32).map(|_| rng.u8(..)).collect::<Vec<_>>()),
    };
    let data = new_empty_array(data_type).to_data().into_builder().len(len).buffers(vec![buffer]);
    make_array(data.build().unwrap())
}

/// `table` as other readers see our file: Parquet has no unit of seconds, so those are stored as milliseconds.
pub fn as_stored(table: &Table) -> Table {
    let field = table.schema.field(0);
    let stored = match field.data_type() {
        Time32(TimeUnit::Second) => Time32(TimeUnit::Millisecond),
        Timestamp(TimeUnit::Second, zone) => Timestamp(TimeUnit::Millisecond, zone.clone()),
        other => other.clone(),
    };
    let schema = Arc::new(arrow_schema::Schema::new([Arc::new(field.clone().with_data_type(stored.clone()))]));
    let convert = |batch: &RecordBatch| RecordBatch::try_new(schema.clone(), vec![cast(batch.column(0), &stored)?]);
    Table { batches: table.batches.iter().map(convert).collect::<Result<_, _>>().unwrap(), schema }
}
