//! What stored values mean.

use std::f64::consts::LOG10_2;

use super::Physical;
use crate::thrift::EdgeInterpolationAlgorithm;

/// The step of a time or timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Unit {
    /// Milliseconds.
    Millis,
    /// Microseconds.
    Micros,
    /// Nanoseconds.
    Nanos,
}

/// A node's logical type and converted type, merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Annotation {
    /// UTF-8 text.
    String,
    /// The UTF-8 name of an enum's value.
    Enum,
    /// A JSON document.
    Json,
    /// A BSON document.
    Bson,
    /// A UUID, big-endian.
    Uuid,
    /// Days since 1970-01-01.
    Date,
    /// A time of day.
    Time {
        /// What is counted since midnight.
        unit: Unit,
        /// Whether it is in UTC, or else local.
        utc: bool,
    },
    /// A date and time.
    Timestamp {
        /// What is counted since the start of 1970.
        unit: Unit,
        /// Whether it is an instant, or else a wall-clock reading.
        utc: bool,
    },
    /// An integer, perhaps narrower than its storage.
    Integer {
        /// 8, 16, 32 or 64.
        bits: u8,
        /// Whether it can be negative.
        signed: bool,
    },
    /// A decimal number, stored as an integer.
    Decimal {
        /// The most digits that it has.
        precision: u32,
        /// How many of them follow the point.
        scale: i32,
    },
    /// A 16-bit float, little-endian.
    Float16,
    /// Months, days and milliseconds, each an unsigned 32-bit integer.
    Interval,
    /// Always null.
    Null,
    /// A group that is a list.
    List,
    /// A group that is a map.
    Map,
    /// A map's repeated group or, in old files, the map itself.
    MapKeyValue,
    /// A group that is a variant.
    Variant {
        /// The version of the variant encoding.
        version: Option<i8>,
    },
    /// Well-known binary on a plane.
    Geometry {
        /// The coordinate reference system.
        crs: Option<String>,
    },
    /// Well-known binary on an ellipsoid.
    Geography {
        /// The coordinate reference system.
        crs: Option<String>,
        /// The curve that joins two points.
        algorithm: Option<EdgeInterpolationAlgorithm>,
    },
    /// A group that refers to a range of bytes.
    File,
    /// Something that this version does not understand, as an encoded `SchemaElement` that has only the annotation.
    /// It is written back as it came. With no bytes nothing is written, and the column still has no order.
    Unknown(Box<[u8]>),
}

impl Annotation {
    /// Whether the format allows this annotation, with these parameters, on a leaf of that type.
    pub fn fits(&self, physical: Physical) -> bool {
        match *self {
            Self::String | Self::Enum | Self::Json | Self::Bson | Self::Geometry { .. } | Self::Geography { .. } => {
                physical == Physical::ByteArray
            }
            Self::Date | Self::Time { unit: Unit::Millis, .. } | Self::Integer { bits: 8 | 16 | 32, .. } => {
                physical == Physical::Int32
            }
            Self::Time { .. } | Self::Timestamp { .. } | Self::Integer { bits: 64, .. } => physical == Physical::Int64,
            Self::Decimal { precision, scale } => {
                (1..=max_precision(physical)).contains(&precision) && (0..=precision.into()).contains(&i64::from(scale))
            }
            Self::Float16 => physical == Physical::Fixed(2),
            Self::Interval => physical == Physical::Fixed(12),
            Self::Uuid => physical == Physical::Fixed(16),
            Self::Null => true,
            Self::List | Self::Map | Self::MapKeyValue | Self::Variant { .. } | Self::File => false,
            Self::Integer { .. } | Self::Unknown(_) => false,
        }
    }
}

/// The most decimal digits that the type can always hold.
fn max_precision(physical: Physical) -> u32 {
    match physical {
        Physical::Int32 => 9,
        Physical::Int64 => 18,
        Physical::Fixed(length) => ((length as f64 * 8.0 - 1.0) * LOG10_2) as u32,
        Physical::ByteArray => i32::MAX as u32,
        _ => 0,
    }
}
