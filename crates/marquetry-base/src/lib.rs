#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod limits;
mod pool;
mod source;
mod text;

pub use bytes::Bytes;
pub use error::{Cause, Error, Kind, Place, Result};
pub use limits::{Limits, try_with_capacity};
pub use pool::{Buffer, Pool};
pub use source::Source;
pub use text::escape;
