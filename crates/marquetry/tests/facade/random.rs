//! Random Arrow types and arrays, sliced at every depth and with values hidden under nulls.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, i256};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, FieldRef, IntervalUnit, Schema, TimeUnit};
use fastrand::Rng;

pub fn table(rng: &mut Rng, rows: usize) -> RecordBatch {
    let fields: Vec<FieldRef> = (0..rng.usize(1..4)).map(|number| field(rng, &format!("c{number}"), 3)).collect();
    let columns = fields.iter().map(|field| array(rng, field, rows)).collect();
    RecordBatch::try_new(Arc::new(Schema::new_with_metadata(fields, [("key", "value")])), columns).unwrap()
}

fn field(rng: &mut Rng, name: &str, depth: usize) -> FieldRef {
    use DataType::*;
    let data_type = match if depth == 0 { 9 } else { rng.usize(..12) } {
        0 | 1 => List(field(rng, "item", depth - 1)),
        2 => [LargeList, ListView, LargeListView][rng.usize(..3)](field(rng, "x", depth - 1)),
        3 => FixedSizeList(field(rng, "item", depth - 1), rng.i32(1..4)),
        4 | 5 => Struct((0..rng.usize(1..4)).map(|number| field(rng, &format!("f{number}"), depth - 1)).collect()),
        6 => {
            let parts = [Arc::new(Field::new("k", Utf8, false)), field(rng, "v", depth - 1)];
            Map(Arc::new(Field::new("entries", Struct(parts.into()), false)), false)
        }
        7 => Dictionary([Int8, UInt16, Int32][rng.usize(..3)].clone().into(), leaf_type(rng).into()),
        _ => leaf_type(rng),
    };
    let field = Field::new(name, data_type, rng.bool());
    Arc::new(if rng.bool() { field } else { field.with_metadata([("PARQUET:field_id", rng.u8(..).to_string())]) })
}

fn leaf_type(rng: &mut Rng) -> DataType {
    use {DataType::*, TimeUnit::*};
    let unit = [Second, Millisecond, Microsecond, Nanosecond][rng.usize(..4)];
    #[rustfmt::skip]
    let types = [
        Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64,
        Date32, Date64, Time32(Second), Time32(Millisecond), Time64(Nanosecond), Duration(unit),
        Timestamp(unit, None), Timestamp(unit, Some("+02:00".into())),
        Interval(IntervalUnit::YearMonth), Interval(IntervalUnit::DayTime), Interval(IntervalUnit::MonthDayNano),
        Decimal32(9, 2), Decimal64(18, 0), Decimal64(9, 0), Decimal128(9, 1), Decimal128(18, 3), Decimal128(25, 3),
        Decimal128(38, 9), Decimal256(18, 0), Decimal256(60, 5), FixedSizeBinary(3), FixedSizeBinary(40),
        Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView,
    ];
    types[rng.usize(..types.len())].clone()
}

fn array(rng: &mut Rng, field: &Field, len: usize) -> ArrayRef {
    let (skipped, share) = (rng.usize(..2) * rng.usize(..70), [0.0, 0.05, 0.5, 1.0][rng.usize(..4)]);
    let nulls = field.is_nullable().then(|| (0..skipped + len + 2).map(|_| rng.f64() >= share).collect());
    unsliced(rng, field.data_type(), skipped + len + 2, nulls).slice(skipped, len)
}

fn unsliced(rng: &mut Rng, data_type: &DataType, len: usize, nulls: Option<NullBuffer>) -> ArrayRef {
    let longest = rng.usize(..5);
    let lengths: Vec<usize> = (0..len).map(|_| rng.usize(longest / 4..=longest)).collect();
    let (total, lengths) = (lengths.iter().sum(), || lengths.iter().copied());
    match data_type {
        DataType::List(item) | DataType::ListView(item) => {
            let list =
                ListArray::new(item.clone(), OffsetBuffer::from_lengths(lengths()), array(rng, item, total), nulls);
            if list.data_type() == data_type { Arc::new(list) } else { Arc::new(ListViewArray::from(list)) }
        }
        DataType::LargeList(item) | DataType::LargeListView(item) => {
            let list = LargeListArray::new(
                item.clone(),
                OffsetBuffer::from_lengths(lengths()),
                array(rng, item, total),
                nulls,
            );
            if list.data_type() == data_type { Arc::new(list) } else { Arc::new(LargeListViewArray::from(list)) }
        }
        DataType::FixedSizeList(item, size) => {
            Arc::new(FixedSizeListArray::new(item.clone(), *size, array(rng, item, len * *size as usize), nulls))
        }
        DataType::Map(entry, _) => {
            let entries = cast::as_struct_array(&array(rng, entry, total)).clone();
            Arc::new(MapArray::new(entry.clone(), OffsetBuffer::from_lengths(lengths()), entries, nulls, false))
        }
        DataType::Struct(fields) => Arc::new(StructArray::new(
            fields.clone(),
            fields.iter().map(|field| array(rng, field, len)).collect(),
            nulls,
        )),
        DataType::Dictionary(key, values) => {
            let width = key.primitive_width().unwrap();
            let keys: Vec<u8> = (0..len).flat_map(|_| rng.u64(..100).to_le_bytes().into_iter().take(width)).collect();
            let builder =
                ArrayData::builder(data_type.clone()).len(len).nulls(nulls).add_buffer(Buffer::from_slice_ref(keys));
            make_array(builder.add_child_data(unsliced(rng, values, 100, None).to_data()).build().unwrap())
        }
        _ => {
            let distinct = [1, 5, 300, len][rng.usize(..4)];
            let picks = UInt32Array::new((0..len).map(|_| rng.u32(..distinct as u32)).collect(), nulls);
            arrow_select::take::take(&values(rng, data_type, distinct), &picks, None).unwrap()
        }
    }
}

fn values(rng: &mut Rng, data_type: &DataType, len: usize) -> ArrayRef {
    fn numbers<T: ArrowPrimitiveType>(
        data_type: &DataType,
        len: usize,
        mut next: impl FnMut() -> T::Native,
    ) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter_values((0..len).map(|_| next())).with_data_type(data_type.clone()))
    }
    let longest = [3, 12, 40, 150][rng.usize(..4)];
    let mut words = rng.fork();
    let strings = (0..len)
        .map(|_| (0..words.usize(..=longest)).map(|_| ['a', 'z', 'é', '木'][words.usize(..4)]).collect::<String>());
    let mut digits = |precision: u8| rng.i128(..) % 10i128.pow(precision.min(38).into());
    match *data_type {
        DataType::Utf8 => Arc::new(StringArray::from_iter_values(strings)),
        DataType::LargeUtf8 => Arc::new(LargeStringArray::from_iter_values(strings)),
        DataType::Utf8View => Arc::new(StringViewArray::from_iter_values(strings)),
        DataType::Binary => Arc::new(BinaryArray::from_iter_values(strings)),
        DataType::LargeBinary => Arc::new(LargeBinaryArray::from_iter_values(strings)),
        DataType::BinaryView => Arc::new(BinaryViewArray::from_iter_values(strings)),
        DataType::Boolean => Arc::new(BooleanArray::from((0..len).map(|_| rng.bool()).collect::<Vec<_>>())),
        DataType::Decimal32(precision, _) => numbers::<Decimal32Type>(data_type, len, || digits(precision) as i32),
        DataType::Decimal64(precision, _) => numbers::<Decimal64Type>(data_type, len, || digits(precision) as i64),
        DataType::Decimal128(precision, _) => numbers::<Decimal128Type>(data_type, len, || digits(precision)),
        DataType::Decimal256(precision, _) => numbers::<Decimal256Type>(data_type, len, || {
            i256::from_i128(digits(precision)) * i256::from_i128(10i128.pow(precision.saturating_sub(38).into()))
        }),
        DataType::Date64 => numbers::<Date64Type>(data_type, len, || rng.i64(-99_999..99_999) * 86_400_000),
        DataType::Time32(TimeUnit::Second) => numbers::<Time32SecondType>(data_type, len, || rng.i32(0..86_400)),
        DataType::Timestamp(TimeUnit::Second, _) => {
            numbers::<TimestampSecondType>(data_type, len, || rng.i32(..).into())
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => numbers::<IntervalMonthDayNanoType>(data_type, len, || {
            IntervalMonthDayNano::new(rng.i32(0..), rng.i32(0..), i64::from(rng.u32(..)) * 1_000_000)
        }),
        _ => {
            let width = if let DataType::FixedSizeBinary(width) = *data_type {
                width as usize
            } else {
                data_type.primitive_width().unwrap()
            };
            let bytes: Vec<u8> = (0..len * width).map(|_| rng.u8(..)).collect();
            make_array(
                ArrayData::builder(data_type.clone())
                    .len(len)
                    .add_buffer(Buffer::from_slice_ref(bytes))
                    .build()
                    .unwrap(),
            )
        }
    }
}
