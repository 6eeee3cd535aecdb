//! From levels to validity bitmaps and list offsets.
//!
//! Each depth has a mask of the entries that start one of its slots. Validity is a comparison of the definition levels,
//! compressed by that mask, and offsets count the next depth's slots before each of this depth's.

use marquetry_base::{Error, Result};
use marquetry_kernels::{Bitmap, masks};

use super::levels::Levels;
use super::{Plan, Shape};

/// The shapes of the plan's nests, and then that of the leaf, whose validity marks the slots that hold a value.
pub(super) fn assemble(plan: &Plan, levels: &Levels) -> Result<(Vec<Shape>, Shape)> {
    let mut slots = Slots::all(levels.len);
    if plan.column.max_repetition > 0 {
        slots = Slots::of(masks::between(&levels.repetition, 0, 0));
    }
    let (mut definition, mut repetition, mut slot_definition) = (0, 0, 0);
    let mut shapes = Vec::with_capacity(plan.nesting.len());
    for nest in &plan.nesting {
        let mut shape = Shape { len: slots.count, validity: None, offsets: None };
        if nest.optional {
            definition += 1;
            shape.validity = slots.validity(levels.defined_to(definition));
        }
        if nest.repeated {
            (definition, repetition) = (definition + 1, repetition + 1);
            let in_list = levels.defined_to(definition);
            let continues = masks::between(&levels.repetition, repetition, repetition);
            check_continuations(&continues, &in_list, plan.quirks.padded_null_arrays)?;
            let items = if repetition == plan.column.max_repetition {
                in_list
            } else {
                in_list.and(&masks::between(&levels.repetition, 0, repetition))
            };
            let mut offsets = plan.pool.take((slots.count + 1) * 4)?;
            let starts = slots.starts.unwrap_or_else(|| Bitmap::filled(true, levels.len));
            masks::offsets(&starts, &items, offsets.typed_mut());
            shape.offsets = Some(offsets.freeze());
            (slots, slot_definition) = (Slots::of(items), definition);
        }
        shapes.push(shape);
    }
    let max = plan.column.max_definition;
    let validity = if max > slot_definition { slots.validity(levels.defined_to(max)) } else { None };
    Ok((shapes, Shape { len: slots.count, validity, offsets: None }))
}

struct Slots {
    count: usize,
    /// `None` if every entry starts a slot.
    starts: Option<Bitmap>,
}

impl Slots {
    fn all(count: usize) -> Self {
        Self { count, starts: None }
    }

    fn of(starts: Bitmap) -> Self {
        let count = starts.count_ones();
        Self { count, starts: (count < starts.len()).then_some(starts) }
    }

    fn validity(&self, defined: Bitmap) -> Option<Bitmap> {
        let valid = self.starts.as_ref().map(|starts| defined.compress(starts)).unwrap_or(defined);
        (valid.count_ones() < self.count).then_some(valid)
    }
}

/// An entry that continues a list must be an item of it, and so must the entry before. With `padded`, neither may
/// be: such an entry starts no slot at any depth, so it vanishes.
fn check_continuations(continues: &Bitmap, in_list: &Bitmap, padded: bool) -> Result<()> {
    let (mut carry, mut faults) = (0, 0);
    for (&continues, &in_list) in continues.words().iter().zip(in_list.words()) {
        let after_item = in_list << 1 | carry;
        faults |= continues & if padded { in_list ^ after_item } else { !(in_list & after_item) };
        carry = in_list >> 63;
    }
    if faults == 0 { Ok(()) } else { Err(Error::damaged("the levels continue a list that is null or empty")) }
}
