//! Values apart from their layout in memory.

use std::fmt;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array, downcast_run_array};
use arrow_buffer::{ArrowNativeType, i256};
use arrow_schema::{DataType, IntervalUnit};

/// One value of an array. Equality is by bits, and the order is that of Parquet's statistics.
#[derive(Clone, PartialEq, PartialOrd)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// A boolean, an integer, an unscaled decimal or a count of time units.
    Integer(i256),
    /// A number and its sign, which tells the two zeros apart.
    Float(f64, i8),
    /// The bits of a NaN.
    Nan(u64),
    /// Text or binary data.
    Bytes(&'a [u8]),
    /// The parts of a list, a map, a struct or an interval.
    Parts(Vec<Value<'a>>),
}

impl<'a> Value<'a> {
    /// Every value of `array`.
    pub fn all(array: &'a dyn Array) -> impl Iterator<Item = Self> {
        (0..array.len()).map(move |row| Self::at(array, row))
    }

    /// The value in `row`.
    ///
    /// # Panics
    /// On a union, which Parquet cannot hold.
    pub fn at(array: &'a dyn Array, row: usize) -> Self {
        use DataType::*;
        macro_rules! native {
            ($type:ty) => {
                array.as_primitive::<$type>().value(row)
            };
        }
        macro_rules! list {
            ($list:expr, $len:expr) => {
                Self::range($list.values(), $list.value_offsets()[row].as_usize(), $len.as_usize())
            };
        }
        match array.data_type() {
            Null => Self::Null,
            _ if array.is_null(row) => Self::Null,
            Boolean => Self::integer(array.as_boolean().value(row)),
            Float16 => Self::float(native!(Float16Type).into(), native!(Float16Type).to_bits()),
            Float32 => Self::float(native!(Float32Type).into(), native!(Float32Type).to_bits()),
            Float64 => Self::float(native!(Float64Type), native!(Float64Type).to_bits()),
            Decimal128(..) => Self::integer(native!(Decimal128Type)),
            Decimal256(..) => Self::Integer(native!(Decimal256Type)),
            Date32 | Time32(_) | Decimal32(..) | Interval(IntervalUnit::YearMonth) => {
                Self::integer(array.to_data().buffer::<i32>(0)[row])
            }
            Date64 | Time64(_) | Decimal64(..) | Timestamp(..) | Duration(_) => {
                Self::integer(array.to_data().buffer::<i64>(0)[row])
            }
            Interval(IntervalUnit::DayTime) => {
                let (days, millis) = IntervalDayTimeType::to_parts(native!(IntervalDayTimeType));
                Self::Parts(vec![Self::integer(days), Self::integer(millis)])
            }
            Interval(IntervalUnit::MonthDayNano) => {
                let (months, days, nanos) = IntervalMonthDayNanoType::to_parts(native!(IntervalMonthDayNanoType));
                Self::Parts(vec![Self::integer(months), Self::integer(days), Self::integer(nanos)])
            }
            Utf8 => Self::Bytes(array.as_string::<i32>().value(row).as_bytes()),
            LargeUtf8 => Self::Bytes(array.as_string::<i64>().value(row).as_bytes()),
            Utf8View => Self::Bytes(array.as_string_view().value(row).as_bytes()),
            Binary => Self::Bytes(array.as_binary::<i32>().value(row)),
            LargeBinary => Self::Bytes(array.as_binary::<i64>().value(row)),
            BinaryView => Self::Bytes(array.as_binary_view().value(row)),
            FixedSizeBinary(_) => Self::Bytes(array.as_fixed_size_binary().value(row)),
            List(_) => list!(array.as_list::<i32>(), array.as_list::<i32>().value_length(row)),
            LargeList(_) => list!(array.as_list::<i64>(), array.as_list::<i64>().value_length(row)),
            ListView(_) => list!(array.as_list_view::<i32>(), array.as_list_view::<i32>().value_size(row)),
            LargeListView(_) => list!(array.as_list_view::<i64>(), array.as_list_view::<i64>().value_size(row)),
            FixedSizeList(_, size) => {
                Self::range(array.as_fixed_size_list().values(), row * size.as_usize(), size.as_usize())
            }
            Map(..) => {
                let map = array.as_map();
                Self::range(map.entries(), map.value_offsets()[row].as_usize(), map.value_length(row).as_usize())
            }
            Struct(_) => Self::Parts(array.as_struct().columns().iter().map(|part| Self::at(part, row)).collect()),
            Dictionary(..) => downcast_dictionary_array! {
                array => Self::at(array.values(), array.keys().value(row).as_usize()),
                other => unreachable!("{other} is a dictionary type"),
            },
            RunEndEncoded(..) => downcast_run_array! {
                array => Self::at(array.values(), array.get_physical_index(row)),
                other => unreachable!("{other} is a run-end type"),
            },
            _ => downcast_integer_array! {
                array => Self::integer(array.value(row)),
                other => panic!("Parquet has no type for {other}"),
            },
        }
    }

    fn integer(value: impl Into<i128>) -> Self {
        Self::Integer(i256::from_i128(value.into()))
    }

    fn float(value: f64, bits: impl Into<u64>) -> Self {
        if value.is_nan() { Self::Nan(bits.into()) } else { Self::Float(value, value.signum() as i8) }
    }

    fn range(items: &'a dyn Array, start: usize, len: usize) -> Self {
        Self::Parts((start..start + len).map(|row| Self::at(items, row)).collect())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value, _) => write!(f, "{value:?}"),
            Self::Nan(bits) => write!(f, "NaN({bits:#x})"),
            // A value can be a gigabyte long.
            Self::Bytes(bytes) => {
                write!(f, "\"{}\" ({} bytes)", bytes[..bytes.len().min(80)].escape_ascii(), bytes.len())
            }
            Self::Parts(parts) => parts.fmt(f),
        }
    }
}
