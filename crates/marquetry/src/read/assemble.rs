//! Joining the columns of a batch into structs, lists and maps.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    ArrayRef, FixedSizeListArray, GenericListArray, GenericListViewArray, MapArray, OffsetSizeTrait, RecordBatch,
    RecordBatchOptions, StructArray, UInt32Array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, FieldRef};
use marquetry_base::{Bytes, Error, Pool, Result};
use marquetry_column::read::{Batch, Shape};

use super::{Job, admit_nulls, arrays, encoded};
use crate::schema::bind::BoundColumn;
use crate::schema::item_field;

/// One column of a batch: its values, and the shapes of the structs and lists around them.
pub(super) struct Leaf {
    array: ArrayRef,
    shapes: Vec<Shape>,
}

impl Leaf {
    /// `entries` keeps the array of the chunk's dictionary from one batch to the next.
    pub fn new(column: &BoundColumn, batch: Batch, entries: &mut Option<ArrayRef>) -> Result<Self> {
        let Batch { shapes, len, present, values } = batch;
        let (plan, data_type) = (&column.plan, &column.data_type);
        let array = match data_type {
            DataType::Dictionary(..) | DataType::RunEndEncoded(..) => {
                encoded::from_values(plan, data_type, len, values, present.map(arrays::nulls), entries)
            }
            // The empty slots of a required field lie under a null struct.
            _ => arrays::values(plan, data_type, len, values, present.filter(|_| column.optional).map(arrays::nulls)),
        }?;
        Ok(Self { array, shapes })
    }

    /// The bytes of strings that were copied to give it offsets.
    pub fn copied_bytes(&self) -> usize {
        use DataType::*;
        let copied = matches!(self.array.data_type(), Utf8 | LargeUtf8 | Binary | LargeBinary);
        if copied { self.array.get_buffer_memory_size() } else { 0 }
    }
}

pub(super) fn assemble(job: &Job, leaves: Vec<Leaf>, rows: usize, numbers: Option<ArrayRef>) -> Result<RecordBatch> {
    let mut assembler = Assembler { job, leaves, next: 0 };
    let arrays = job.binding.schema.fields().iter().map(|field| assembler.array(field.data_type(), 0, None));
    let columns = arrays.chain(numbers.map(Ok)).collect::<Result<_>>()?;
    RecordBatch::try_new_with_options(
        job.schema.clone(),
        columns,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )
    .map_err(invalid)
}

struct Assembler<'a> {
    job: &'a Job,
    leaves: Vec<Leaf>,
    next: usize,
}

impl Assembler<'_> {
    /// Builds an array from the next leaves. `hidden` has the nulls of the structs directly above it.
    fn array(&mut self, data_type: &DataType, depth: usize, hidden: Option<&NullBuffer>) -> Result<ArrayRef> {
        let first = self.next;
        let Some(shape) = self.leaves[first].shapes.get(depth).cloned() else {
            self.next += 1;
            return Ok(self.leaves[first].array.clone());
        };
        let nulls = shape.validity.clone().map(arrays::nulls);
        let hidden = nulls.as_ref().or(hidden);
        let children = match (data_type, item_field(data_type)) {
            (DataType::Struct(fields), _) => {
                fields.iter().map(|field| self.array(field.data_type(), depth + 1, hidden)).collect::<Result<_>>()?
            }
            (_, item) => vec![self.array(item.expect("a shape is a struct or a list").data_type(), depth + 1, None)?],
        };
        // Each column repeats the levels of everything above it, and all must tell the same story.
        if let Some(other) = (first + 1..self.next).find(|other| self.leaves[*other].shapes[depth] != shape) {
            return Err(self.job.in_column(disagreement(), other));
        }
        nest(&self.job.pool, data_type, shape, children, hidden.cloned(), nulls)
            .map_err(|error| self.job.in_column(error, first))
    }
}

fn disagreement() -> Error {
    Error::damaged("the column's nulls or list lengths differ from those of another column of the same field")
}

fn nest(
    pool: &Pool,
    data_type: &DataType,
    shape: Shape,
    mut children: Vec<ArrayRef>,
    hidden: Option<NullBuffer>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if let DataType::Struct(fields) = data_type {
        // Arrow wants the nulls of a required child to be masked by its own parent, not just by one further up.
        let unmasked = fields.iter().zip(&children).any(|(field, child)| !field.is_nullable() && child.is_nullable());
        let nulls = if unmasked { hidden } else { nulls };
        return Ok(Arc::new(StructArray::try_new(fields.clone(), children, nulls).map_err(invalid)?));
    }
    let (offsets, items) = (shape.offsets.expect("a list has offsets"), children.remove(0));
    Ok(match data_type {
        DataType::List(item) => Arc::new(list::<i32>(item, offsets, items, nulls)?),
        DataType::LargeList(item) => Arc::new(list::<i64>(item, offsets, items, nulls)?),
        DataType::ListView(item) => Arc::new(GenericListViewArray::from(list::<i32>(item, offsets, items, nulls)?)),
        DataType::LargeListView(item) => {
            Arc::new(GenericListViewArray::from(list::<i64>(item, offsets, items, nulls)?))
        }
        DataType::FixedSizeList(item, size) => {
            Arc::new(fixed_size_list(pool, item, *size, arrays::list_offsets(offsets), items, hidden)?)
        }
        DataType::Map(entry, sorted) => {
            let (offsets, entries) = (arrays::list_offsets(offsets), items.as_struct().clone());
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *sorted).map_err(invalid)?)
        }
        _ => unreachable!("a shape is a struct or a list"),
    })
}

fn list<O: OffsetSizeTrait>(
    item: &FieldRef,
    offsets: Bytes,
    items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<GenericListArray<O>> {
    GenericListArray::try_new(item.clone(), arrays::list_offsets(offsets), items, nulls).map_err(invalid)
}

/// A null list has no items in the file, and a full set in Arrow.
fn fixed_size_list(
    pool: &Pool,
    item: &FieldRef,
    size: i32,
    offsets: OffsetBuffer<i32>,
    mut items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<FixedSizeListArray> {
    let (len, width) = (offsets.len() - 1, size as usize);
    let is_valid = |slot: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(slot));
    if let Some((_, found)) = offsets.lengths().enumerate().find(|(slot, found)| *found != width && is_valid(*slot)) {
        return Err(Error::damaged(format!(
            "a list has {found} items, but the file's Arrow schema fixes them at {size}"
        )));
    }
    if items.len() < len * width {
        if len * width - items.len() > 1 << 27 {
            return Err(Error::limit("the null lists of a batch need more than 2^27 items of padding"));
        }
        // The indices too are built here.
        admit_nulls(pool, &DataType::UInt64, len * width)?;
        admit_nulls(pool, item.data_type(), len * width)?;
        let places = (0..len).flat_map(|slot| (0..size).map(move |item| (slot, item)));
        items =
            take(&items, &places.map(|(slot, item)| is_valid(slot).then(|| (offsets[slot] + item) as u32)).collect())?;
    }
    FixedSizeListArray::try_new_with_length(item.clone(), size, items, nulls, len).map_err(invalid)
}

pub(super) fn take(values: &ArrayRef, indices: &UInt32Array) -> Result<ArrayRef> {
    arrow_select::take::take(values, indices, None).map_err(invalid)
}

/// Arrow refuses an array whose levels break a rule of its type, such as a map with a null key.
pub(super) fn invalid(error: ArrowError) -> Error {
    Error::damaged(format!("the values do not make a valid array: {error}"))
}
