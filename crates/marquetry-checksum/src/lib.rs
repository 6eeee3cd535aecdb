#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod page;
mod policy;

pub use page::{PAGE_ALGORITHM, page_crc};
pub use policy::Policy;
