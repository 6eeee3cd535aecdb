//! Leaves, as the code that reads and writes pages sees them.

use super::{Annotation, Link, Physical};

/// A leaf of the schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// How its values are stored.
    pub physical: Physical,
    /// What they mean. It may not [fit](Annotation::fits) the physical type.
    pub annotation: Option<Annotation>,
    /// How many nodes on its path are optional or repeated.
    pub max_definition: u8,
    /// How many nodes on its path are repeated.
    pub max_repetition: u8,
    pub(super) link: Link,
}

/// How a column's type orders its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// As signed integers. Bytes are a big-endian two's-complement number.
    Signed,
    /// As unsigned integers, byte by byte, or false before true.
    Unsigned,
    /// As floating-point numbers of 16, 32 or 64 bits.
    Float,
    /// Not at all: bounds must be neither written nor used.
    Undefined,
}

impl Column {
    /// The type-defined sort order.
    pub fn order(&self) -> Order {
        use Annotation as A;
        match &self.annotation {
            None => match self.physical {
                Physical::Int32 | Physical::Int64 => Order::Signed,
                Physical::Boolean | Physical::ByteArray | Physical::Fixed(_) => Order::Unsigned,
                Physical::Float | Physical::Double => Order::Float,
                Physical::Int96 => Order::Undefined,
            },
            Some(annotation) if !annotation.fits(self.physical) => Order::Undefined,
            Some(A::String | A::Enum | A::Json | A::Bson | A::Uuid | A::Integer { signed: false, .. }) => {
                Order::Unsigned
            }
            Some(A::Date | A::Time { .. } | A::Timestamp { .. } | A::Integer { .. } | A::Decimal { .. }) => {
                Order::Signed
            }
            Some(A::Float16) => Order::Float,
            Some(_) => Order::Undefined,
        }
    }
}
