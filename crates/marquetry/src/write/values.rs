//! From the slots of an Arrow array to dense values of a physical type.

use arrow_array::cast::AsArray;
use arrow_array::types::ByteArrayType;
use arrow_array::{GenericByteArray, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use marquetry_base::{Buffer, Error, Pool, Result};
use marquetry_column::plain_width;
use marquetry_column::read::Convert;
use marquetry_column::write::Values;
use marquetry_encoding::{ByteArrays, View};
use marquetry_format::schema::Physical;
use marquetry_kernels::{Bitmap, compress, vectorized};

use super::shred::Slots;

/// Finds a column's values. Where they already have the stored form, it lends the array's own memory.
pub(super) struct Extractor {
    pub physical: Physical,
    pub convert: Option<Convert>,
    pub pool: Pool,
}

impl Extractor {
    /// Calls `then` with the kept slots' values.
    pub fn with_values<R>(&self, slots: &Slots, then: impl FnOnce(Values<'_>) -> Result<R>) -> Result<R> {
        let Slots { array, range, keep } = slots;
        let (views, data) = match array.data_type() {
            DataType::Null => return then(Values::Words32(&[])),
            DataType::Boolean => {
                let all = array.as_boolean().values();
                let bits = Bitmap::from_bytes(all.values(), all.offset() + range.start..all.offset() + range.end);
                return then(Values::Bits(&keep.as_ref().map(|keep| bits.compress(keep)).unwrap_or(bits)));
            }
            DataType::Utf8View | DataType::BinaryView => {
                let (views, buffers) = match array.as_string_view_opt() {
                    Some(strings) => (strings.views(), strings.data_buffers()),
                    None => (array.as_binary_view().views(), array.as_binary_view().data_buffers()),
                };
                let buffers: Vec<&[u8]> = buffers.iter().map(|buffer| buffer.as_slice()).collect();
                return self.with_views(bytemuck::cast_slice(&views[range.clone()]), &buffers, keep, then);
            }
            DataType::Utf8 => self.views(array.as_string::<i32>(), slots)?,
            DataType::LargeUtf8 => self.views(array.as_string::<i64>(), slots)?,
            DataType::Binary => self.views(array.as_binary::<i32>(), slots)?,
            DataType::LargeBinary => self.views(array.as_binary::<i64>(), slots)?,
            _ => return self.with_fixed(slots, then),
        };
        self.with_views(&views, &[data], keep, then)
    }

    fn with_views<R>(
        &self,
        views: &[u8],
        buffers: &[&[u8]],
        keep: &Option<Bitmap>,
        then: impl FnOnce(Values<'_>) -> Result<R>,
    ) -> Result<R> {
        then(Values::Bytes(ByteArrays::new(
            bytemuck::cast_slice(kept(views, 16, keep, &mut self.pool.empty())?),
            buffers,
        )))
    }

    fn views<'a, T: ByteArrayType>(&self, array: &'a GenericByteArray<T>, slots: &Slots) -> Result<(Buffer, &'a [u8])> {
        let offsets = &array.value_offsets()[slots.range.start..=slots.range.end];
        let first = offsets[0].as_usize();
        let (data, mut views) = (&array.value_data()[first..], self.pool.take(slots.range.len() * 16)?);
        vectorized!(_ => for (view, ends) in views.typed_mut::<View>().iter_mut().zip(offsets.windows(2)) {
            *view = View::new(data, ends[0].as_usize() - first, (ends[1] - ends[0]).as_usize(), 0);
        });
        Ok((views, data))
    }

    fn with_fixed<R>(&self, slots: &Slots, then: impl FnOnce(Values<'_>) -> Result<R>) -> Result<R> {
        let stored = plain_width(self.physical).expect("the column has a width");
        let (data, width) = (slots.array.to_data(), slots.array.data_type().primitive_width().unwrap_or(stored));
        let all = &data.buffers()[0][(data.offset() + slots.range.start) * width..][..slots.range.len() * width];
        let count = slots.keep.as_ref().map_or(slots.range.len(), Bitmap::count_ones);
        let (mut dense, mut converted) = (self.pool.empty(), self.pool.empty());
        let mut values = kept(all, width, &slots.keep, &mut dense)?;
        if let Some(convert) = &self.convert {
            // The same fault is damage in a file, and the caller's in an array.
            convert(values, converted.extend(count * stored)?).map_err(|error| Error::usage(error.message()))?;
            values = &converted;
        }
        match self.physical {
            Physical::Int32 | Physical::Float => then(Values::Words32(bytemuck::cast_slice(values))),
            Physical::Int64 | Physical::Double => then(Values::Words64(bytemuck::cast_slice(values))),
            _ => {
                let mut views = self.pool.take(count * 16)?;
                vectorized!(_ => for (index, view) in views.typed_mut::<View>().iter_mut().enumerate() {
                    *view = View::new(values, index * stored, stored, 0);
                });
                then(Values::Bytes(ByteArrays::new(views.typed(), &[values])))
            }
        }
    }

    /// The kept keys of a dictionary array, each replaced by its entry's code.
    pub fn codes(&self, slots: &Slots, codes: &[u32]) -> Result<Buffer> {
        let (array, mut all) = (&*slots.array, self.pool.take(slots.range.len() * 4)?);
        downcast_dictionary_array! {
            array => for (code, key) in all.typed_mut().iter_mut().zip(&array.keys().values()[slots.range.clone()]) {
                // The key of a null can be anything.
                *code = codes.get(key.as_usize()).copied().unwrap_or(0u32);
            },
            _ => unreachable!("the array is a dictionary"),
        }
        let mut dense = self.pool.empty();
        kept(&all, 4, &slots.keep, &mut dense)?;
        Ok(if slots.keep.is_some() { dense } else { all })
    }
}

fn kept<'a>(values: &'a [u8], width: usize, keep: &Option<Bitmap>, dense: &'a mut Buffer) -> Result<&'a [u8]> {
    let Some(keep) = keep else { return Ok(values) };
    compress(values, width, keep, dense.extend(keep.count_ones() * width)?);
    Ok(dense)
}
