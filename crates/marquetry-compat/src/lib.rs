#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod calendar;
mod experiment;
mod feature;
mod hive;
mod keys;
mod level;
mod quirks;
mod reader;
mod spark;
mod target;
pub mod trust;
mod writer;

pub use experiment::{Addition, Declaration};
pub use feature::{Change, Feature, Support};
pub use keys::{describes_old_bytes, legacy_time_zone, lists_columns};
pub use level::{Level, check_magic};
pub use quirks::Quirks;
pub use reader::{Evidence, Outcome, Reader};
pub use target::Target;
pub use writer::{Version, Writer};
