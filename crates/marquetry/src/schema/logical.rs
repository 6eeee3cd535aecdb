//! Finding the lists and maps in a Parquet schema, legacy layouts included.

use marquetry_format::schema::{Annotation, Content, Node, Repetition};

/// A field as Arrow sees it.
pub(super) struct Logical<'a> {
    pub node: &'a Node,
    pub optional: bool,
    pub kind: Kind<'a>,
}

pub(super) enum Kind<'a> {
    /// The column's number.
    Leaf(usize),
    Struct(Vec<Logical<'a>>),
    List(Box<Logical<'a>>),
    /// The entry, a struct of key and value.
    Map(Box<Logical<'a>>),
}

/// Interprets a field whose first column is `*next_column`, and moves that past it.
pub(super) fn field<'a>(node: &'a Node, next_column: &mut usize) -> Logical<'a> {
    let value = value(node, next_column);
    match node.repetition {
        // A repeated field outside a list or a map is a required list of required values.
        Repetition::Repeated => Logical { node, optional: false, kind: Kind::List(Box::new(value)) },
        repetition => Logical { optional: repetition == Repetition::Optional, ..value },
    }
}

/// One occurrence of `node`, whatever its repetition.
fn value<'a>(node: &'a Node, next_column: &mut usize) -> Logical<'a> {
    let kind = match (&node.content, repeated_child(node)) {
        (Content::Leaf(_), _) => {
            *next_column += 1;
            Kind::Leaf(*next_column - 1)
        }
        (_, Some(repeated)) if node.annotation == Some(Annotation::List) => {
            Kind::List(Box::new(match wrapped_element(node, repeated) {
                Some(element) => field(element, next_column),
                None => value(repeated, next_column),
            }))
        }
        (_, Some(entry)) => match entry.children() {
            [_, _] => Kind::Map(Box::new(Logical { node: entry, optional: false, kind: fields(entry, next_column) })),
            [key] => Kind::List(Box::new(field(key, next_column))),
            _ => Kind::List(Box::new(value(entry, next_column))),
        },
        (Content::Group(_), None) => fields(node, next_column),
    };
    Logical { node, optional: false, kind }
}

fn fields<'a>(group: &'a Node, next_column: &mut usize) -> Kind<'a> {
    Kind::Struct(group.children().iter().map(|child| field(child, next_column)).collect())
}

/// The one repeated child of a list or a map.
pub(super) fn repeated_child(node: &Node) -> Option<&Node> {
    match (&node.annotation, node.children()) {
        (Some(Annotation::List | Annotation::Map | Annotation::MapKeyValue), [child]) => {
            (child.repetition == Repetition::Repeated).then_some(child)
        }
        _ => None,
    }
}

/// The element of a three-level list. In a two-level list, `repeated` is the element itself.
pub(super) fn wrapped_element<'a>(list: &Node, repeated: &'a Node) -> Option<&'a Node> {
    let [element] = repeated.children() else { return None };
    let tuple = repeated.name == "array" || repeated.name.strip_suffix("_tuple") == Some(&list.name);
    (element.repetition != Repetition::Repeated && !tuple).then_some(element)
}
