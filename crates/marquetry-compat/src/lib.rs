#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod calendar;
mod level;
mod quirks;
mod spark;
mod writer;

pub use level::{Level, check_magic};
pub use quirks::Quirks;
pub use spark::{describes_old_bytes, legacy_time_zone, lists_columns};
pub use writer::{Version, Writer};
