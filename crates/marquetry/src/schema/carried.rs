//! Annotations that have no Arrow type yet. A field's metadata carries them from a read to a write.

use arrow_schema::Metadata;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use marquetry_format::schema::{Annotation, Content, Node, Physical, Repetition, Schema};
use marquetry_format::thrift::SchemaElement;

use super::UNINTERPRETED;

/// Base64 of a Thrift schema element that has the annotation.
const KEY: &str = "PARQUET:schema_element";

/// Notes that `annotation` was not applied. With `whole`, the field has all the columns that it describes.
pub(super) fn note(annotation: &Annotation, whole: bool, metadata: &mut Metadata) {
    metadata.insert(UNINTERPRETED, annotation.to_string());
    metadata.remove(KEY);
    let (annotation, content) = (Some(annotation.clone()), Content::Leaf(Physical::ByteArray));
    let node = Node { name: String::new(), repetition: Repetition::Required, id: None, annotation, content };
    if whole && let Ok(schema) = Schema::new("", vec![node]) {
        let mut bytes = Vec::new();
        schema.to_elements()[1].encode(&mut bytes);
        metadata.insert(KEY, BASE64_STANDARD.encode(bytes));
    }
}

/// The annotation that `metadata` carries, if it suits `content`.
pub(super) fn find(metadata: &Metadata, content: &Content) -> Option<Annotation> {
    let bytes = BASE64_STANDARD.decode(metadata.get(KEY)?).ok()?;
    let root = SchemaElement { num_children: Some(1), ..SchemaElement::default() };
    let schema = Schema::from_elements(&[root, SchemaElement::decode(&bytes).ok()?.0]).ok()?;
    schema.fields().first()?.annotation.clone().filter(|annotation| match (annotation, content) {
        (Annotation::Variant { .. } | Annotation::File, content) => matches!(content, Content::Group(_)),
        (
            Annotation::Geometry { .. } | Annotation::Geography { .. } | Annotation::Decimal { .. },
            Content::Leaf(physical),
        ) => annotation.fits(*physical),
        _ => false,
    })
}
