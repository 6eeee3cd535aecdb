//! Shredding: one walk from a batch down to a column, which gives both its levels and the slots that hold its values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, GenericListViewArray, OffsetSizeTrait, RecordBatch, UInt64Array, downcast_run_array,
};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use marquetry_base::{Error, Result};
use marquetry_kernels::{Bitmap, compress, expand, masks};

use crate::schema::store::Step;

/// Some slots of an array.
#[derive(Clone)]
pub(super) struct Slots {
    pub array: ArrayRef,
    pub range: Range<usize>,
    /// Which of them count, unless all do. The others are null, or hidden under a null.
    pub keep: Option<Bitmap>,
}

/// The levels of some rows. On the way down, the entries that are still `alive` match the kept slots one for one.
#[derive(Default)]
pub(super) struct Shredder {
    /// Empty above the first list.
    pub repetition: Vec<u8>,
    /// Empty for as long as every entry is alive.
    pub definition: Vec<u8>,
    alive: Option<Bitmap>,
    entries: usize,
    /// The levels of an entry that is alive.
    max_repetition: u8,
    max_definition: u8,
}

impl Shredder {
    /// Gives a limit error if the rows have more than `limit` list items.
    pub fn shred(&mut self, batch: &RecordBatch, rows: Range<usize>, path: &[Step], limit: usize) -> Result<Slots> {
        self.repetition.clear();
        self.definition.clear();
        (self.alive, self.entries, self.max_repetition, self.max_definition) = (None, rows.len(), 0, 0);
        let mut slots = Slots { array: batch.column(path[0].position).clone(), range: rows, keep: None };
        for (step, next) in path.iter().zip(path[1..].iter().map(Some).chain([None])) {
            while let Some(plain) = slots.unwrapped(next.is_none())? {
                slots = plain;
            }
            self.enter_nulls(&mut slots, step.optional)?;
            let Some(next) = next else { break };
            if let Some(parent) = slots.array.as_struct_opt() {
                slots.array = parent.column(next.position).clone();
                continue;
            }
            let (lengths, items) = slots.lists()?;
            if items.range.len() > limit.min(i32::MAX as usize) {
                return Err(Error::limit("one row has more than 2^31 list items"));
            }
            slots = self.enter_lists(lengths, slots.keep, items);
        }
        Ok(slots)
    }

    fn enter_nulls(&mut self, slots: &mut Slots, optional: bool) -> Result<()> {
        if let Some(valid) = slots.validity() {
            let kept = slots.keep.as_ref().map_or_else(|| valid.clone(), |keep| valid.compress(keep));
            if kept.count_ones() < kept.len() {
                if !optional {
                    return Err(Error::usage("a field that is not nullable holds a null"));
                }
                self.definition.resize(self.entries, self.max_definition);
                self.alive = Some(self.alive.as_ref().map(|alive| kept.expand(alive)).unwrap_or(kept));
                slots.keep = Some(slots.keep.as_ref().map(|keep| keep.and(&valid)).unwrap_or(valid));
            }
        }
        if optional {
            self.max_definition += 1;
            self.alive.iter().for_each(|alive| masks::increment(&mut self.definition, alive));
        }
        Ok(())
    }

    /// Replaces each entry by one for each item of its list, or leaves it if there is none.
    fn enter_lists(&mut self, mut lengths: Vec<u32>, keep: Option<Bitmap>, mut items: Slots) -> Slots {
        if let Some(keep) = keep {
            let mut kept = vec![0; keep.count_ones()];
            compress(bytemuck::cast_slice(&lengths), 4, &keep, bytemuck::cast_slice_mut(&mut kept));
            if kept.iter().sum::<u32>() as usize != items.range.len() {
                let visible = items.keep.insert(Bitmap::with_capacity(items.range.len()));
                lengths.iter().enumerate().for_each(|(slot, len)| visible.push_run(keep.get(slot), *len as usize));
            }
            lengths = kept;
        }
        if let Some(alive) = &self.alive {
            lengths.resize(self.entries, 0);
            expand(bytemuck::cast_slice_mut(&mut lengths), 4, alive);
        }
        self.repetition.resize(self.entries, 0);
        self.definition.resize(self.entries, self.max_definition);
        (self.max_repetition, self.max_definition) = (self.max_repetition + 1, self.max_definition + 1);
        self.entries = lengths.iter().map(|len| (*len).max(1)).sum::<u32>() as usize;
        let (mut repetition, mut definition) =
            (vec![self.max_repetition; self.entries], vec![self.max_definition; self.entries]);
        let mut at = 0;
        for ((&len, &repeats), &defined) in lengths.iter().zip(&self.repetition).zip(&self.definition) {
            (repetition[at], definition[at]) = (repeats, defined + u8::from(len > 0));
            at += len.max(1) as usize;
        }
        self.alive = lengths.contains(&0).then(|| masks::between(&definition, self.max_definition, u8::MAX));
        if self.alive.is_none() {
            definition.clear();
        }
        (self.repetition, self.definition) = (repetition, definition);
        items
    }
}

impl Slots {
    pub fn all(array: ArrayRef) -> Self {
        Self { range: 0..array.len(), array, keep: None }
    }

    pub fn validity(&self) -> Option<Bitmap> {
        let bitmap = |nulls: &NullBuffer, range: Range<usize>| {
            let bits = nulls.offset() + range.start..nulls.offset() + range.end;
            (nulls.null_count() > 0).then(|| Bitmap::from_bytes(nulls.validity(), bits))
        };
        match self.array.data_type() {
            DataType::Null | DataType::Dictionary(..) => bitmap(&self.sliced().logical_nulls()?, 0..self.range.len()),
            _ => bitmap(self.array.nulls()?, self.range.clone()),
        }
    }

    /// The bytes that the slots cover in one buffer, for the types whose views must be made.
    pub fn span(&self) -> usize {
        let between = |offsets: &[i64]| (offsets[self.range.end] - offsets[self.range.start]) as usize;
        match self.array.data_type() {
            DataType::LargeUtf8 => between(self.array.as_string::<i64>().offsets()),
            DataType::LargeBinary => between(self.array.as_binary::<i64>().offsets()),
            DataType::FixedSizeBinary(width) => self.range.len() * *width as usize,
            other => self.range.len() * other.primitive_width().unwrap_or(0),
        }
    }

    /// The same values with no dictionary, within the 2 GiB that views can reach.
    pub fn into_plain(self) -> Result<Self> {
        let plain = self.unwrapped(false)?.unwrap_or(self);
        match i32::try_from(plain.span()) {
            Ok(_) => Ok(plain),
            Err(_) => Err(Error::limit("one row has over 2 GiB in a column, which no page can hold")),
        }
    }

    fn sliced(&self) -> ArrayRef {
        self.array.slice(self.range.start, self.range.len())
    }

    /// The same values without their run-end or dictionary encoding, if they have one. With `leaf`, a dictionary of
    /// plain values stays, because the column may be able to use it.
    fn unwrapped(&self, leaf: bool) -> Result<Option<Self>> {
        let array = match self.array.data_type() {
            DataType::Dictionary(_, values) if leaf && crate::schema::value_type(values) == &**values => {
                return Ok(None);
            }
            DataType::Dictionary(..) => {
                let sliced = self.sliced();
                take(sliced.as_any_dictionary().values(), sliced.as_any_dictionary().keys())?
            }
            DataType::RunEndEncoded(..) => {
                let array = &*self.array;
                downcast_run_array! {
                    array => {
                        let runs = self.range.clone().map(|slot| array.get_physical_index(slot) as u64);
                        take(array.values(), &UInt64Array::from_iter_values(runs))?
                    }
                    _ => unreachable!("the array is run-end encoded"),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { keep: self.keep.clone(), ..Self::all(array) }))
    }

    /// The length of each list, and all their items.
    fn lists(&self) -> Result<(Vec<u32>, Self)> {
        let (array, Range { start, end }) = (&self.array, self.range.clone());
        Ok(match array.data_type() {
            DataType::List(_) => {
                by_offsets(&array.as_list::<i32>().offsets()[start..=end], array.as_list::<i32>().values().clone())
            }
            DataType::LargeList(_) => {
                by_offsets(&array.as_list::<i64>().offsets()[start..=end], array.as_list::<i64>().values().clone())
            }
            DataType::Map(..) => by_offsets(
                &array.as_map().offsets()[start..=end],
                std::sync::Arc::new(array.as_map().entries().clone()),
            ),
            DataType::ListView(_) => by_views(array.as_list_view::<i32>(), start..end)?,
            DataType::LargeListView(_) => by_views(array.as_list_view::<i64>(), start..end)?,
            _ => {
                let lists = array.as_fixed_size_list();
                let width = lists.value_length() as usize;
                (
                    vec![width as u32; end - start],
                    Self { range: start * width..end * width, ..Self::all(lists.values().clone()) },
                )
            }
        })
    }
}

fn by_offsets<O: OffsetSizeTrait>(offsets: &[O], items: ArrayRef) -> (Vec<u32>, Slots) {
    let lengths = offsets.iter().zip(&offsets[1..]).map(|(start, end)| (*end - *start).as_usize() as u32).collect();
    (lengths, Slots { range: offsets[0].as_usize()..offsets[offsets.len() - 1].as_usize(), ..Slots::all(items) })
}

fn by_views<O: OffsetSizeTrait>(lists: &GenericListViewArray<O>, slots: Range<usize>) -> Result<(Vec<u32>, Slots)> {
    let items = |slot: usize| {
        let start = lists.value_offset(slot).as_usize() as u64;
        start..start + if lists.is_valid(slot) { lists.value_size(slot).as_usize() as u64 } else { 0 }
    };
    let indices = UInt64Array::from(slots.clone().flat_map(items).collect::<Vec<_>>());
    Ok((slots.map(|slot| items(slot).count() as u32).collect(), Slots::all(take(lists.values(), &indices)?)))
}

fn take(values: &dyn Array, indices: &dyn Array) -> Result<ArrayRef> {
    arrow_select::take::take(values, indices, None).map_err(|error| Error::limit(error.to_string()))
}
