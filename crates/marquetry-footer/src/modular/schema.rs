//! The schema as a hash table of top-level fields, so that one name is found without the others.

use std::collections::BTreeSet;

use marquetry_base::{Bytes, Error, Limits, Result};
use marquetry_checksum::page_crc;
use marquetry_crypto::{Encryptor, Protection};
use marquetry_format::schema::{Annotation, Node as TreeNode, Repetition, Schema};
use marquetry_format::thrift::level2::{Field, MonthsDaysMillis, Node, NodeType, Root, SchemaBucket};
use marquetry_format::thrift::{
    ColumnCryptoMetaData, ColumnOrder, ConvertedType, EncryptionWithColumnKey, EncryptionWithFooterKey, FileMetaData,
    KeyValue, LogicalType, MapType, SchemaElement,
};

use super::Divided;
use crate::footer::{Pairs, owned_pairs};

/// The fields in a bucket, on average.
const BUCKET_FIELDS: usize = 16;

fn bucket_of(name: &[u8], buckets: usize) -> usize {
    page_crc(name) as usize % buckets
}

/// Sorts the fields of `schema`, which `file` describes, into buckets.
pub(super) fn buckets<'a>(
    schema: &'a Schema,
    file: &'a FileMetaData,
    divided: Option<&'a Divided>,
    encryptor: Option<&'a Encryptor>,
) -> Result<Vec<SchemaBucket<'a>>> {
    let elements = schema.to_elements();
    let orders = file.column_orders.as_deref().filter(|orders| orders.len() == schema.columns().len());
    // The tree has replaced any bytes of a name that are not UTF-8.
    let named = elements.into_iter().zip(&file.schema).map(|(it, stored)| SchemaElement { name: stored.name, ..it });
    let mut flattener = Flattener { elements: &mut named.skip(1), orders, encryptor, columns: 0 };
    // A CRC is linear, and an even modulus would show that.
    let mut buckets = vec![SchemaBucket::default(); schema.fields().len().div_ceil(BUCKET_FIELDS) | 1];
    for (position, tree) in schema.fields().iter().enumerate() {
        let own =
            divided.and_then(|it| Some(vec![KeyValue { key: it.key, value: Some(it.values[position].as_deref()?) }]));
        let mut field = Field {
            position: position as i32,
            first_column: flattener.columns as i32,
            nodes: Vec::new(),
            key_values: own,
        };
        flattener.add(tree, None, &mut field.nodes)?;
        let number = bucket_of(field.nodes[0].name, buckets.len());
        buckets[number].fields.push(field);
    }
    Ok(buckets)
}

struct Flattener<'a, 'e> {
    elements: &'e mut dyn Iterator<Item = SchemaElement<'a>>,
    orders: Option<&'a [ColumnOrder]>,
    encryptor: Option<&'a Encryptor>,
    columns: usize,
}

impl<'a> Flattener<'a, '_> {
    fn add(&mut self, tree: &TreeNode, above: Option<&Annotation>, nodes: &mut Vec<Node<'a>>) -> Result<()> {
        let element = self.elements.next().expect("each node has its element");
        let is_entry =
            tree.repetition == Repetition::Repeated && matches!(above, Some(Annotation::Map | Annotation::MapKeyValue));
        let logical_type = match (&tree.annotation, element.logical_type) {
            (_, Some(logical)) => Some(NodeType::Standard(logical)),
            (Some(Annotation::Interval), _) => Some(NodeType::Interval(MonthsDaysMillis)),
            (Some(Annotation::MapKeyValue), _) => (!is_entry).then_some(NodeType::Standard(LogicalType::Map(MapType))),
            (Some(_), _) => {
                return Err(Error::unsupported("level 2 has no form of this converted type").in_column(&tree.name));
            }
            (None, _) => None,
        };
        let column = tree.physical().map(|_| self.columns);
        self.columns += usize::from(column.is_some());
        nodes.push(Node {
            name: element.name,
            repetition: element.repetition_type.unwrap_or_default(),
            r#type: element.r#type,
            type_length: element.type_length,
            num_children: element.num_children,
            field_id: element.field_id,
            logical_type,
            order: self.orders.zip(column).map(|(orders, column)| orders[column].clone()),
            key: self.encryptor.zip(column).and_then(|(encryptor, column)| key(encryptor.protection(column))),
        });
        tree.children().iter().try_for_each(|child| self.add(child, tree.annotation.as_ref(), nodes))
    }
}

fn key(protection: &Protection) -> Option<ColumnCryptoMetaData<'_>> {
    match protection {
        Protection::Plaintext => None,
        Protection::FooterKey => Some(ColumnCryptoMetaData::EncryptionWithFooterKey(EncryptionWithFooterKey)),
        Protection::Key(key) => Some(ColumnCryptoMetaData::EncryptionWithColumnKey(EncryptionWithColumnKey {
            path_in_schema: Vec::new(),
            key_metadata: key.metadata(),
        })),
    }
}

/// Some or all of a file's fields.
pub(super) struct Fields {
    pub schema: Schema,
    pub orders: Option<Vec<ColumnOrder>>,
    /// For each column, its number in the file and its encoded key, which is empty if it has none.
    pub columns: Vec<(usize, Vec<u8>)>,
    pub key_values: Pairs,
}

/// Gives a bucket's bytes.
type Fetch<'a> = &'a dyn Fn(usize) -> Result<Bytes>;

impl Fields {
    pub fn all(root: &Root, limits: &Limits, fetch: Fetch) -> Result<Self> {
        let buckets =
            (0..root.num_buckets as usize).map(|number| Ok((number, fetch(number)?))).collect::<Result<Vec<_>>>()?;
        let fields = decode(root, &buckets, &|_| true)?;
        let is_whole = fields.iter().map(|(field, _)| field.position).eq(0..root.num_fields);
        let all = Self::new(root, limits, fields)?;
        match is_whole && all.columns.iter().map(|(number, _)| *number).eq(0..root.num_columns as usize) {
            true => Ok(all),
            false => Err(Error::damaged("the schema's fields and columns are not those that the root counts")),
        }
    }

    /// The fields that dotted `names` may lie in. A field's own name may hold dots too.
    pub fn named(root: &Root, limits: &Limits, names: &[&str], fetch: Fetch) -> Result<Self> {
        let starts = |name: &&'_ str| name.match_indices('.').map(|(at, _)| at).chain([name.len()]).collect::<Vec<_>>();
        let heads: BTreeSet<_> =
            names.iter().flat_map(|it| starts(it).into_iter().map(|end| &it.as_bytes()[..end])).collect();
        let numbers: BTreeSet<_> = heads.iter().map(|head| bucket_of(head, root.num_buckets as usize)).collect();
        let buckets = numbers.into_iter().map(|number| Ok((number, fetch(number)?))).collect::<Result<Vec<_>>>()?;
        Self::new(root, limits, decode(root, &buckets, &|name| heads.contains(name))?)
    }

    fn new(root: &Root, limits: &Limits, fields: Vec<(Field, &Bytes)>) -> Result<Self> {
        let mut elements = Vec::with_capacity(1 + fields.iter().map(|(field, _)| field.nodes.len()).sum::<usize>());
        elements.push(SchemaElement {
            name: root.schema_name,
            num_children: Some(fields.len() as i32),
            ..Default::default()
        });
        let (mut orders, mut columns, mut key_values, mut counts) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (field, bytes) in fields {
            key_values.extend(owned_pairs(bytes, &field.key_values.unwrap_or_default()));
            let (first, before) = (field.first_column.cast_unsigned() as usize, columns.len());
            for node in field.nodes {
                if node.r#type.is_some() && node.num_children.unwrap_or(0) == 0 {
                    let mut key = Vec::new();
                    node.key.iter().for_each(|it| it.encode(&mut key));
                    columns.push((first + columns.len() - before, key));
                    orders.push(node.order.clone());
                }
                elements.push(element(node));
            }
            counts.push(columns.len() - before);
        }
        let schema = Schema::from_elements_within(&elements, limits)?;
        // Otherwise the nodes of one field would run on into the next.
        if !schema.fields().iter().map(TreeNode::leaf_count).eq(counts)
            || !columns.iter().map(|(number, _)| *number).chain([root.num_columns as usize]).is_sorted_by(|a, b| a < b)
        {
            return Err(Error::damaged("the schema's fields overlap"));
        }
        Ok(Self { schema, orders: orders.into_iter().collect(), columns, key_values })
    }
}

/// The `wanted` fields of some buckets, in the schema's order, each with the bytes that it borrows from.
fn decode<'a>(
    root: &Root,
    buckets: &'a [(usize, Bytes)],
    wanted: &dyn Fn(&[u8]) -> bool,
) -> Result<Vec<(Field<'a>, &'a Bytes)>> {
    let mut fields = Vec::new();
    for (number, bytes) in buckets {
        for field in SchemaBucket::decode(bytes).map_err(|error| error.context("in the footer's schema"))?.0.fields {
            match field.nodes.first().filter(|node| bucket_of(node.name, root.num_buckets as usize) == *number) {
                Some(node) => fields.extend(wanted(node.name).then_some((field, bytes))),
                None => return Err(Error::damaged(format!("field {} is not in its name's bucket", field.position))),
            }
        }
    }
    fields.sort_unstable_by_key(|(field, _)| field.position);
    Ok(fields)
}

fn element(node: Node) -> SchemaElement {
    let (logical_type, converted_type) = match node.logical_type {
        None => (None, None),
        Some(NodeType::Standard(logical)) => (Some(logical), None),
        Some(NodeType::Interval(_)) => (None, Some(ConvertedType::INTERVAL)),
        // A number that no converted type has makes it a type that is not known.
        Some(_) => (None, Some(ConvertedType(-1))),
    };
    SchemaElement {
        name: node.name,
        repetition_type: Some(node.repetition),
        r#type: node.r#type,
        type_length: node.type_length,
        num_children: node.num_children,
        field_id: node.field_id,
        logical_type,
        converted_type,
        ..SchemaElement::default()
    }
}
