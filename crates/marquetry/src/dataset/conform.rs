//! Giving one file's array the type that its column has in the dataset.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, GenericListArray, MapArray, OffsetSizeTrait, StructArray, new_null_array,
};
use arrow_schema::{DataType, FieldRef, Fields};
use marquetry_base::{Pool, Result};

use crate::read::admit_nulls;

const MERGED: &str = "the type was merged from the array's";

/// Picks the fields of structs by name, and adds nulls for those that are missing. No value is copied.
pub(super) fn conform(array: &ArrayRef, to: &DataType, pool: &Pool) -> Result<ArrayRef> {
    Ok(match (array.data_type(), to) {
        (from, _) if from == to => array.clone(),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let own = array.as_struct();
            let by_name: HashMap<_, _> = own.fields().iter().map(|it| it.name()).zip(own.columns()).rev().collect();
            Arc::new(with_fields(own, fields, fields.iter().map(|field| by_name.get(field.name()).copied()), pool)?)
        }
        (DataType::List(_), DataType::List(item)) => list(array.as_list::<i32>(), item, pool)?,
        (DataType::LargeList(_), DataType::LargeList(item)) => list(array.as_list::<i64>(), item, pool)?,
        (DataType::FixedSizeList(..), DataType::FixedSizeList(item, size)) => {
            let (items, nulls) =
                (conform(array.as_fixed_size_list().values(), item.data_type(), pool)?, array.nulls().cloned());
            Arc::new(
                FixedSizeListArray::try_new_with_length(item.clone(), *size, items, nulls, array.len()).expect(MERGED),
            )
        }
        (DataType::Map(..), DataType::Map(entry, is_sorted)) => {
            let (map, DataType::Struct(fields)) = (array.as_map(), entry.data_type()) else { unreachable!("{MERGED}") };
            let entries = with_fields(map.entries(), fields, map.entries().columns().iter().map(Some), pool)?;
            Arc::new(MapArray::new(entry.clone(), map.offsets().clone(), entries, map.nulls().cloned(), *is_sorted))
        }
        (DataType::Null, _) => nulls(to, array.len(), pool)?,
        _ => unreachable!("{MERGED}"),
    })
}

/// Stands for a column that a file lacks.
pub(super) fn nulls(data_type: &DataType, len: usize, pool: &Pool) -> Result<ArrayRef> {
    admit_nulls(pool, data_type, len).map(|()| new_null_array(data_type, len))
}

fn with_fields<'a>(
    own: &StructArray,
    fields: &Fields,
    found: impl Iterator<Item = Option<&'a ArrayRef>>,
    pool: &Pool,
) -> Result<StructArray> {
    let child = |(field, found): (&FieldRef, Option<&ArrayRef>)| {
        found.map_or_else(|| nulls(field.data_type(), own.len(), pool), |array| conform(array, field.data_type(), pool))
    };
    let children = fields.iter().zip(found).map(child).collect::<Result<_>>()?;
    Ok(StructArray::try_new_with_length(fields.clone(), children, own.nulls().cloned(), own.len()).expect(MERGED))
}

fn list<O: OffsetSizeTrait>(own: &GenericListArray<O>, item: &FieldRef, pool: &Pool) -> Result<ArrayRef> {
    let items = conform(own.values(), item.data_type(), pool)?;
    Ok(Arc::new(GenericListArray::new(item.clone(), own.offsets().clone(), items, own.nulls().cloned())))
}
