#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod codec;
mod compression;
mod custom;
mod engine;

pub use codec::Codec;
pub use compression::Compression;
pub use custom::{Compressor, Custom};
