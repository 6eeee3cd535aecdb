#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod command;
mod exact;
mod measure;
mod report;

pub use command::{main, run};
pub use measure::{Comparison, Cost, Row, Setup, compare};
