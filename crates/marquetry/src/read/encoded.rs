//! Arrow's dictionary and run-end encoded arrays, for files whose Arrow schema asks for them.

use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{ArrayRef, PrimitiveArray, UInt32Array, make_array};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use marquetry_base::{Error, Result};
use marquetry_column::read::{Plan, Values};
use marquetry_encoding::dictionary::BytesInterner;
use marquetry_encoding::{ByteArrays, View};

use super::arrays;
use super::assemble::{invalid, take};
use crate::schema::value_type;

/// About the bytes that finding the distinct values takes for each slot.
const SCRATCH: usize = 64;

/// A dictionary array from the chunk's own codes, or from those of them that the batch uses if its keys are too narrow.
fn from_codes(data_type: &DataType, codes: &[u32], entries: &ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    keyed(data_type, codes, nulls.clone(), entries.clone()).or_else(|_| {
        let bytes: &[u8] = bytemuck::cast_slice(codes);
        let views = (0..codes.len()).map(|slot| View::new(bytes, slot * 4, 4, 0));
        let (keys, firsts) = distinct(views, &[], nulls.as_ref());
        keyed(data_type, &keys, nulls, take(entries, &firsts.iter().map(|slot| codes[*slot as usize]).collect())?)
    })
}

/// A dictionary or run-end encoded array.
pub(super) fn from_values(
    plan: &Plan,
    data_type: &DataType,
    len: usize,
    values: Values,
    nulls: Option<NullBuffer>,
    entries: &mut Option<ArrayRef>,
) -> Result<ArrayRef> {
    plan.pool.admit(len.saturating_mul(if matches!(values, Values::Codes(..)) {
        size_of::<u64>()
    } else {
        SCRATCH
    }))?;
    let (keys, firsts) = match &values {
        Values::Codes(codes, dictionary) => {
            let known = entries.take().map_or_else(|| arrays::entries(plan, value_type(data_type), dictionary), Ok)?;
            return from_codes(data_type, codes.typed(), entries.insert(known), nulls);
        }
        Values::Joined(..) => unreachable!("only an array with offsets is joined"),
        Values::Bits(bits) => {
            distinct((0..len).map(|slot| View::new(&[bits.get(slot).into()], 0, 1, 0)), &[], nulls.as_ref())
        }
        Values::Fixed(data) => {
            let width = plan.form.width();
            distinct((0..len).map(|slot| View::new(data, slot * width, width, 0)), &[data], nulls.as_ref())
        }
        Values::Views(views, buffers) => distinct(
            views.typed().iter().copied(),
            &buffers.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
            nulls.as_ref(),
        ),
    };
    let values = arrays::values(plan, value_type(data_type), len, values, nulls.clone())?;
    match data_type {
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => runs::<Int16Type>(data_type, &keys, &values),
            DataType::Int32 => runs::<Int32Type>(data_type, &keys, &values),
            _ => runs::<Int64Type>(data_type, &keys, &values),
        },
        _ => keyed(data_type, &keys, nulls, take(&values, &firsts.into())?),
    }
}

/// A key for each slot, equal where the values are, and the first slot of each key. Nulls get the key 0.
fn distinct(views: impl Iterator<Item = View>, buffers: &[&[u8]], nulls: Option<&NullBuffer>) -> (Vec<u32>, Vec<u32>) {
    let views: Vec<View> = views.collect();
    let slots: Vec<usize> = (0..views.len()).filter(|slot| nulls.is_none_or(|nulls| nulls.is_valid(*slot))).collect();
    let dense: Vec<View> = slots.iter().map(|slot| views[*slot]).collect();
    let (mut codes, mut keys, mut firsts) = (vec![0; dense.len()], vec![0; views.len()], Vec::new());
    BytesInterner::default().intern(ByteArrays::new(&dense, buffers), &mut codes);
    for (slot, code) in slots.into_iter().zip(codes) {
        keys[slot] = code;
        if code as usize == firsts.len() {
            firsts.push(slot as u32);
        }
    }
    (keys, firsts)
}

fn keyed(data_type: &DataType, keys: &[u32], nulls: Option<NullBuffer>, entries: ArrayRef) -> Result<ArrayRef> {
    let DataType::Dictionary(key, _) = data_type else { unreachable!("only dictionaries have keys") };
    let width = key.primitive_width().expect("the key type has been checked");
    if entries.len().saturating_sub(1) as u128 >> (width * 8 - usize::from(key.is_signed_integer())) != 0 {
        return Err(too_many());
    }
    Ok(arrays::dictionary(data_type, width, keys, nulls, &entries))
}

fn runs<R: RunEndIndexType>(data_type: &DataType, keys: &[u32], values: &ArrayRef) -> Result<ArrayRef> {
    let key = |slot: usize| values.is_valid(slot).then(|| keys[slot]);
    let lasts: Vec<usize> =
        (0..keys.len()).filter(|slot| slot + 1 == keys.len() || key(*slot) != key(slot + 1)).collect();
    let ends: Option<Vec<R::Native>> = lasts.iter().map(|last| R::Native::from_usize(last + 1)).collect();
    let ends = PrimitiveArray::<R>::new(ends.ok_or_else(too_many)?.into(), None);
    let values = take(values, &UInt32Array::from_iter_values(lasts.iter().map(|last| *last as u32)))?;
    let builder = ArrayData::builder(data_type.clone()).len(keys.len()).child_data(vec![ends.into(), values.to_data()]);
    Ok(make_array(builder.build().map_err(invalid)?))
}

fn too_many() -> Error {
    Error::limit("a batch has more values than the keys or run ends of the file's Arrow schema can count")
}
