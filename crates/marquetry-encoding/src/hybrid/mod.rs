//! RLE: runs of one repeated value and runs of bit-packed values, for levels, dictionary codes and booleans.
//!
//! The 32-bit length that sometimes precedes a stream belongs to the page, and is not handled here.

mod decode;
mod encode;

pub use decode::{Block, Decoder};
pub use encode::{encode, encode_repeated};
