//! Field ids and key-value metadata, both ways.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, Field, Schema};
use marquetry::{ParquetFile, WriteOptions};
use marquetry_conformance::{Table, ours, peer};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use parquet::file::properties::WriterProperties;

/// Every field has an id. With `notes`, the fields have other metadata too, which only `ARROW:schema` can hold.
fn table(notes: bool) -> Result<Table> {
    let field = |name: &str, data_type, id: i32| {
        let mut field = Field::new(name, data_type, true);
        field.metadata_mut().insert(PARQUET_FIELD_ID_META_KEY, id.to_string());
        field.metadata_mut().extend(notes.then_some(("note", name)));
        Arc::new(field)
    };
    let fields = [
        field("flat", DataType::Int32, 0),
        field("list", DataType::List(field("element", DataType::Int64, 3)), 2),
        field("struct", DataType::Struct([field("inner", DataType::Boolean, i32::MAX)].into()), 4),
    ];
    let columns = fields.iter().map(|field| new_null_array(field.data_type(), 2)).collect();
    let schema = Schema::new(fields).with_metadata([("wood", "ébène"), ("empty", "")]);
    Ok(RecordBatch::try_new(Arc::new(schema), columns)?.into())
}

#[test]
fn they_read_ours() -> Result<()> {
    for arrow_schema in [true, false] {
        let table = table(arrow_schema)?;
        let file = ours::write(&table, &WriteOptions::new().arrow_schema(arrow_schema))?;
        assert_eq!(peer::read(&file)?.schema, table.schema);
    }
    Ok(())
}

#[test]
fn we_read_theirs() -> Result<()> {
    let table = table(true)?;
    let file = peer::write(&table, WriterProperties::default())?;
    assert_eq!(ParquetFile::from_bytes(file)?.schema()?, table.schema);
    Ok(())
}
