use std::cell::RefCell;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use super::{Engine, Written};

const WINDOW_BITS: u8 = 15;

thread_local! {
    static COMPRESSOR: RefCell<Option<(i32, Compress)>> = const { RefCell::new(None) };
}

pub(super) struct Gzip;

impl Engine for Gzip {
    /// Level 1 may spend nine bits on a byte. The rest covers block headers and the gzip wrapper.
    fn bound(&self, len: usize) -> usize {
        len.saturating_add(len / 8 + len / 64 + 64)
    }

    fn compress(&self, level: i32, input: &[u8], output: &mut [u8]) -> Written {
        COMPRESSOR.with_borrow_mut(|kept| {
            kept.take_if(|(kept_level, _)| *kept_level != level);
            let (_, compressor) =
                kept.get_or_insert_with(|| (level, Compress::new_gzip(Compression::new(level as u32), WINDOW_BITS)));
            compressor.reset();
            match compressor.compress(input, output, FlushCompress::Finish).map_err(|error| error.to_string())? {
                Status::StreamEnd => Ok(compressor.total_out() as usize),
                _ => Err("the stream did not finish".into()),
            }
        })
    }

    fn decompress(&self, mut input: &[u8], output: &mut [u8]) -> Written {
        let mut written = 0;
        while !input.is_empty() {
            // Keeping this state would save nothing: flate2 resets a gzip decoder by building a new one.
            let mut member = Decompress::new_gzip(WINDOW_BITS);
            let status = member.decompress(input, &mut output[written..], FlushDecompress::Finish);
            if status.map_err(|error| error.to_string())? != Status::StreamEnd {
                return Err("it is cut short, or holds more".into());
            }
            input = &input[member.total_in() as usize..];
            written += member.total_out() as usize;
        }
        Ok(written)
    }
}
