//! The nodes of the tree.

use super::Annotation;
use crate::thrift::Type;

/// How a column's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Physical {
    /// One bit.
    Boolean,
    /// A 32-bit integer.
    Int32,
    /// A 64-bit integer.
    Int64,
    /// The legacy timestamp of twelve bytes.
    Int96,
    /// A 32-bit float.
    Float,
    /// A 64-bit float.
    Double,
    /// Any number of bytes.
    ByteArray,
    /// This many bytes, perhaps 0.
    Fixed(usize),
}

impl Physical {
    /// The type as the footer names it.
    pub fn thrift(self) -> Type {
        match self {
            Self::Boolean => Type::BOOLEAN,
            Self::Int32 => Type::INT32,
            Self::Int64 => Type::INT64,
            Self::Int96 => Type::INT96,
            Self::Float => Type::FLOAT,
            Self::Double => Type::DOUBLE,
            Self::ByteArray => Type::BYTE_ARRAY,
            Self::Fixed(_) => Type::FIXED_LEN_BYTE_ARRAY,
        }
    }
}

/// How often a node occurs in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Repetition {
    /// Once.
    Required,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Repeated,
}

/// A field at any depth.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub struct Node {
    /// Its name, which siblings may share. Bytes that are not UTF-8 are replaced.
    pub name: String,
    /// How often it occurs.
    pub repetition: Repetition,
    /// The field id that table formats know it by.
    pub id: Option<i32>,
    /// What its content means.
    pub annotation: Option<Annotation>,
    /// Values or other nodes.
    pub content: Content,
}

/// What a node holds.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Content {
    /// Values, stored in a column.
    Leaf(Physical),
    /// Other nodes, perhaps none.
    Group(Vec<Node>),
}

impl Node {
    /// The nodes directly below it.
    pub fn children(&self) -> &[Node] {
        match &self.content {
            Content::Leaf(_) => &[],
            Content::Group(children) => children,
        }
    }

    /// How its values are stored, if it is a leaf.
    pub fn physical(&self) -> Option<Physical> {
        if let Content::Leaf(physical) = self.content { Some(physical) } else { None }
    }

    /// How many columns store it.
    pub fn leaf_count(&self) -> usize {
        match &self.content {
            Content::Leaf(_) => 1,
            Content::Group(children) => children.iter().map(Self::leaf_count).sum(),
        }
    }
}
