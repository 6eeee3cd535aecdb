use std::cell::RefCell;

use snap::raw::{Decoder, Encoder, decompress_len, max_compress_len};

use super::{Engine, Written};

thread_local! {
    static ENCODER: RefCell<Encoder> = RefCell::new(Encoder::new());
}

pub(super) struct Snappy;

impl Engine for Snappy {
    /// A block states its length, and its densest element copies 64 bytes in 3.
    fn most(&self, input: &[u8]) -> usize {
        decompress_len(input).unwrap_or(0).min(input.len().saturating_mul(22))
    }

    fn bound(&self, len: usize) -> usize {
        max_compress_len(len)
    }

    fn compress(&self, _level: i32, input: &[u8], output: &mut [u8]) -> Written {
        ENCODER.with_borrow_mut(|encoder| encoder.compress(input, output)).map_err(|error| error.to_string())
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        Decoder::new().decompress(input, output).map_err(|error| error.to_string())
    }
}
