//! Giving one file's array the type that its column has in the dataset.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, GenericListArray, MapArray, OffsetSizeTrait, StructArray, new_null_array,
};
use arrow_schema::{DataType, FieldRef, Fields};

const MERGED: &str = "the type was merged from the array's";

/// Picks the fields of structs by name, and adds nulls for those that are missing. No value is copied.
pub(super) fn conform(array: &ArrayRef, to: &DataType) -> ArrayRef {
    match (array.data_type(), to) {
        (from, _) if from == to => array.clone(),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let own = array.as_struct();
            Arc::new(with_fields(own, fields, fields.iter().map(|field| own.column_by_name(field.name()))))
        }
        (DataType::List(_), DataType::List(item)) => list(array.as_list::<i32>(), item),
        (DataType::LargeList(_), DataType::LargeList(item)) => list(array.as_list::<i64>(), item),
        (DataType::FixedSizeList(..), DataType::FixedSizeList(item, size)) => {
            let (items, nulls) =
                (conform(array.as_fixed_size_list().values(), item.data_type()), array.nulls().cloned());
            Arc::new(
                FixedSizeListArray::try_new_with_length(item.clone(), *size, items, nulls, array.len()).expect(MERGED),
            )
        }
        (DataType::Map(..), DataType::Map(entry, is_sorted)) => {
            let (map, DataType::Struct(fields)) = (array.as_map(), entry.data_type()) else { unreachable!("{MERGED}") };
            let entries = with_fields(map.entries(), fields, map.entries().columns().iter().map(Some));
            Arc::new(MapArray::new(entry.clone(), map.offsets().clone(), entries, map.nulls().cloned(), *is_sorted))
        }
        (DataType::Null, _) => new_null_array(to, array.len()),
        _ => unreachable!("{MERGED}"),
    }
}

fn with_fields<'a>(
    own: &StructArray,
    fields: &Fields,
    found: impl Iterator<Item = Option<&'a ArrayRef>>,
) -> StructArray {
    let child = |(field, found): (&FieldRef, Option<&ArrayRef>)| {
        found.map_or_else(|| new_null_array(field.data_type(), own.len()), |array| conform(array, field.data_type()))
    };
    let children = fields.iter().zip(found).map(child).collect();
    StructArray::try_new_with_length(fields.clone(), children, own.nulls().cloned(), own.len()).expect(MERGED)
}

fn list<O: OffsetSizeTrait>(own: &GenericListArray<O>, item: &FieldRef) -> ArrayRef {
    let items = conform(own.values(), item.data_type());
    Arc::new(GenericListArray::new(item.clone(), own.offsets().clone(), items, own.nulls().cloned()))
}
