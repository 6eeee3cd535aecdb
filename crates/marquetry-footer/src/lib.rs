#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod footer;
mod frame;
mod outline;
mod shapes;

pub use footer::Footer;
pub use frame::{MAGIC, read_raw, write};
pub use outline::RowGroup;
