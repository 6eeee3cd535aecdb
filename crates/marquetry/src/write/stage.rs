//! Rows that wait to be encoded. Encoding many at once keeps a column's tables in cache and gives threads enough to do.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, OffsetSizeTrait, RecordBatch};
use arrow_schema::DataType;

const STAGE_BYTES: usize = 16 << 20;
/// Each batch also holds memory that its rows do not show.
const STAGE_BATCHES: usize = 256;

#[derive(Default)]
pub(super) struct Stage {
    parts: Vec<(RecordBatch, Range<usize>)>,
    bytes: usize,
}

impl Stage {
    /// How many more rows of this size fit, and at least one.
    pub fn room(&self, row_bytes: usize) -> usize {
        STAGE_BYTES
            .saturating_sub(self.bytes)
            .div_ceil(row_bytes)
            .next_multiple_of(if row_bytes < 2048 { 1024 } else { 1 })
            .max(1)
    }

    pub fn push(&mut self, batch: &RecordBatch, rows: Range<usize>, row_bytes: usize) {
        self.bytes += rows.len() * row_bytes;
        self.parts.push((batch.clone(), rows));
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= STAGE_BYTES || self.parts.len() >= STAGE_BATCHES
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn parts(&self) -> &[(RecordBatch, Range<usize>)] {
        &self.parts
    }
}

/// About how many bytes a row of the batch has. Arrow's own figures count the whole of any buffer that it slices.
pub(super) fn row_bytes(batch: &RecordBatch) -> usize {
    let total: usize = batch.columns().iter().map(|array| size(array, 0..array.len())).sum();
    (total / batch.num_rows().max(1)).max(1)
}

fn size(array: &dyn Array, slots: Range<usize>) -> usize {
    fn span<O: OffsetSizeTrait>(offsets: &[O], slots: &Range<usize>) -> Range<usize> {
        offsets[slots.start].as_usize()..offsets[slots.end].as_usize()
    }
    let sampled = |views: &[u128]| {
        let sample = views[slots.clone()].iter().step_by(slots.len() / 16 + 1);
        12 * slots.len()
            + slots.len() * sample.clone().map(|view| *view as u32 as usize).sum::<usize>() / sample.len().max(1)
    };
    let variable = match array.data_type() {
        DataType::Utf8 => span(array.as_string::<i32>().offsets(), &slots).len(),
        DataType::LargeUtf8 => span(array.as_string::<i64>().offsets(), &slots).len(),
        DataType::Binary => span(array.as_binary::<i32>().offsets(), &slots).len(),
        DataType::LargeBinary => span(array.as_binary::<i64>().offsets(), &slots).len(),
        DataType::Utf8View => sampled(array.as_string_view().views()),
        DataType::BinaryView => sampled(array.as_binary_view().views()),
        DataType::List(_) => size(array.as_list::<i32>().values(), span(array.as_list::<i32>().offsets(), &slots)),
        DataType::LargeList(_) => size(array.as_list::<i64>().values(), span(array.as_list::<i64>().offsets(), &slots)),
        DataType::Map(..) => size(array.as_map().entries(), span(array.as_map().offsets(), &slots)),
        DataType::FixedSizeList(_, width) => {
            size(array.as_fixed_size_list().values(), slots.start * *width as usize..slots.end * *width as usize)
        }
        DataType::Struct(_) => array.as_struct().columns().iter().map(|child| size(child, slots.clone())).sum(),
        DataType::FixedSizeBinary(width) => slots.len() * *width as usize,
        DataType::ListView(_) | DataType::LargeListView(_) => {
            array.get_buffer_memory_size() / array.len().max(1) * slots.len()
        }
        _ => 0,
    };
    variable + slots.len() * array.data_type().primitive_width().unwrap_or(4)
}
