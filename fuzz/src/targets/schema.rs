//! A schema that is accepted survives being written, and binds to Arrow or is refused.
//!
//! An input is a footer if it decodes as one, and otherwise the recipe for a tree.

use marquetry::{ParquetFile, ReadOptions};
use marquetry_format::schema::{Node, Schema};
use marquetry_format::thrift::FileMetaData;

use crate::{noise, samples, spelled};

/// Footers with no row groups, and recipes.
pub fn seeds() -> Vec<Vec<u8>> {
    let footer = |file| {
        let (file, mut bytes) = (ParquetFile::from_bytes(file).unwrap(), Vec::new());
        let metadata = file.footer().to_metadata(&|_, _| false).unwrap();
        FileMetaData { row_groups: Vec::new(), created_by: None, ..metadata }.encode(&mut bytes);
        bytes
    };
    samples::varied().into_iter().map(footer).chain(noise()).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    if let Ok((metadata, _)) = FileMetaData::decode(data) {
        check(metadata);
    } else if let Some(Ok(schema)) = spelled::<Vec<Node>>(data).map(|fields| Schema::new("table", fields)) {
        check(FileMetaData { schema: schema.to_elements(), ..FileMetaData::default() });
    }
}

fn check(metadata: FileMetaData) {
    let Ok(schema) = Schema::from_elements(&metadata.schema) else { return };
    let again = Schema::from_elements(&schema.to_elements()).unwrap();
    assert_eq!(again.fields(), schema.fields());
    assert_eq!(schema.fields().iter().map(Node::leaf_count).sum::<usize>(), schema.columns().len());
    for (index, column) in schema.columns().iter().enumerate() {
        assert!(column.max_repetition <= column.max_definition);
        assert!(usize::from(column.max_definition) <= schema.path(index).len());
    }
    assert!(schema.to_string().starts_with("message"));

    let mut file = marquetry_footer::MAGIC.to_vec();
    marquetry_footer::write(&FileMetaData { row_groups: Vec::new(), num_rows: 0, ..metadata }, &mut file).unwrap();
    if let Ok(reader) = ParquetFile::from_bytes(file).and_then(|file| file.read(&ReadOptions::new().threads(1))) {
        assert!(reader.schema().fields().len() <= schema.fields().len());
        assert_eq!(reader.count(), 0);
    }
}
