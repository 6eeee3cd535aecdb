//! Nulls that no page holds, and whose size a file's types decide.

use arrow_schema::DataType;
use marquetry_base::{Pool, Result};

/// Checks that there is memory for `len` nulls of a type, before Arrow makes them.
pub(crate) fn admit_nulls(pool: &Pool, data_type: &DataType, len: usize) -> Result<()> {
    pool.admit(null_size(data_type).saturating_mul(len))
}

/// About the bytes that one null takes.
fn null_size(data_type: &DataType) -> usize {
    match data_type {
        DataType::FixedSizeBinary(width) => *width as usize,
        DataType::FixedSizeList(item, size) => null_size(item.data_type()).saturating_mul(*size as usize),
        DataType::Struct(fields) => fields.iter().map(|it| null_size(it.data_type())).fold(0, usize::saturating_add),
        other => other.primitive_width().unwrap_or(16),
    }
    .max(1)
}
