use std::cell::RefCell;

use sirocco::{
    Format,
    deflate::{Encoder, Flush, Level, compress_bound},
    inflate::Decoder,
};

use super::{Engine, Written};

thread_local! {
    static ENCODER: RefCell<Option<Box<Encoder>>> = const { RefCell::new(None) };
    /// Boxed, so that threads that never meet gzip do not carry its tables.
    static DECODER: RefCell<Box<Decoder>> = RefCell::new(Box::new(Decoder::new(Format::Gzip)));
}

pub(super) struct Gzip;

impl Engine for Gzip {
    /// The longest match, of 258 bytes, takes at least 2 bits.
    fn most(&self, input: &[u8]) -> usize {
        input.len().saturating_mul(258 * 4)
    }

    fn bound(&self, len: usize) -> usize {
        compress_bound(Format::Gzip, len)
    }

    fn compress(&self, level: i32, input: &[u8], output: &mut [u8]) -> Written {
        let level = Level::new(level as u8);
        ENCODER.with_borrow_mut(|kept| {
            kept.take_if(|encoder| encoder.level() != level);
            let encoder = kept.get_or_insert_with(|| Box::new(Encoder::new(Format::Gzip, level)));
            encoder.reset();
            let member = encoder.compress(input, output, Flush::Finish);
            if member.done { Ok(member.output.len()) } else { Err("the stream did not finish".into()) }
        })
    }

    fn decompress(&self, mut input: &[u8], output: &mut [u8]) -> Written {
        DECODER.with_borrow_mut(|decoder| {
            // A damaged page may have left a stream open.
            decoder.reset();
            let mut written = 0;
            while !input.is_empty() {
                let member =
                    decoder.decompress(input, &mut output[written..], true).map_err(|error| error.to_string())?;
                if !member.done {
                    return Err("it holds more".into());
                }
                input = &input[member.consumed..];
                written += member.output.len();
            }
            Ok(written)
        })
    }
}
