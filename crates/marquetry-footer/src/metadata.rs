//! A footer of any level as the one Thrift struct of level 1.

use marquetry_base::Result;
use marquetry_format::thrift::{FileMetaData, KeyValue, RowGroup};

use crate::Footer;

impl Footer {
    /// All that the footer says. From level 2, a chunk gets its statistics and indexes only if it is `described`, by row
    /// group and column, and the fields that level 2 has removed are made anew, but for the deprecated bounds.
    pub fn to_metadata(&self, described: &dyn Fn(usize, usize) -> bool) -> Result<FileMetaData<'_>> {
        if self.modules().is_none() {
            return Ok(FileMetaData::decode(self.bytes())?.0);
        }
        let chunk = |number: usize, column: usize| {
            let mut chunk =
                if described(number, column) { self.chunk(number, column) } else { self.placement(number, column) }?;
            let path = || self.schema().path(column).into_iter().map(str::as_bytes).collect();
            chunk.meta_data.iter_mut().for_each(|metadata| metadata.path_in_schema = path());
            Ok(chunk)
        };
        let row_group = |(number, group): (usize, &crate::RowGroup)| {
            Ok(RowGroup {
                columns: (0..self.schema().columns().len())
                    .map(|column| chunk(number, column))
                    .collect::<Result<_>>()?,
                total_byte_size: group.total_byte_size,
                num_rows: group.rows as i64,
                sorting_columns: Some(group.sorting_columns.clone()).filter(|keys| !keys.is_empty()),
                file_offset: group.file_offset,
                total_compressed_size: group.total_compressed_size,
                ordinal: number.try_into().ok(),
            })
        };
        let pairs = self.key_values().iter().map(|(key, value)| KeyValue { key, value: value.as_deref() });
        Ok(FileMetaData {
            version: 1,
            schema: self.schema().to_elements(),
            num_rows: self.rows() as i64,
            row_groups: self.row_groups().iter().enumerate().map(row_group).collect::<Result<_>>()?,
            key_value_metadata: (pairs.len() > 0).then(|| pairs.collect()),
            created_by: self.created_by().map(str::as_bytes),
            column_orders: self.column_orders().map(<[_]>::to_vec),
            ..FileMetaData::default()
        })
    }
}
