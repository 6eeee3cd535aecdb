//! A file that lacks `user.name` may still have `user`, and only that says which users are null.

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use marquetry_format::schema::Schema as Stored;

use crate::schema::has_columns;

/// The nested fields of a file that are read for their nulls and lengths alone.
pub(super) struct Shells(pub Vec<String>);

impl Shells {
    /// `has` says of each name that is `asked` whether the file has it.
    pub fn new(file: &Stored, asked: &[String], has: &[bool]) -> Self {
        let names = |wanted: bool| asked.iter().zip(has).filter(move |(_, has)| **has == wanted).map(|(name, _)| name);
        let innermost = |name: &String| {
            let mut parents = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
            parents.find(|parent| has_columns(file, &[parent])[0]).map(String::from)
        };
        let all: Vec<String> = names(false).filter_map(innermost).collect();
        let is_needed = |shell: &&String| {
            !names(true).any(|name| name == *shell || lies_in(name, shell) || lies_in(shell, name))
                && !all.iter().any(|other| lies_in(other, shell))
        };
        Self(all.iter().filter(is_needed).cloned().collect())
    }

    /// The schema with nothing in the shells.
    pub fn empty(&self, schema: SchemaRef) -> SchemaRef {
        if self.0.is_empty() {
            return schema;
        }
        let fields: Fields = schema.fields().iter().map(|field| self.empty_field(field, field.name())).collect();
        Schema::new_with_metadata(fields, schema.metadata().clone()).into()
    }

    fn empty_field(&self, field: &FieldRef, path: &str) -> FieldRef {
        let child = |child: &FieldRef| self.empty_field(child, &format!("{path}.{}", child.name()));
        let is_shell = self.0.iter().any(|shell| shell == path);
        let data_type = match field.data_type() {
            DataType::Struct(_) if is_shell => DataType::Struct(Fields::empty()),
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(child).collect()),
            DataType::List(item) => DataType::List(self.empty_field(item, path)),
            DataType::LargeList(item) => DataType::LargeList(self.empty_field(item, path)),
            DataType::FixedSizeList(item, len) => DataType::FixedSizeList(self.empty_field(item, path), *len),
            DataType::Map(entry, is_sorted) if !is_shell => DataType::Map(self.empty_field(entry, path), *is_sorted),
            _ => return field.clone(),
        };
        Field::clone(field).with_data_type(data_type).into()
    }
}

fn lies_in(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))
}
