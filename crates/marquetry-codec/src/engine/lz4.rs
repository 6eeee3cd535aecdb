use std::{cell::RefCell, io::Read};

use lz4_flex::{
    block::{CompressTable, compress_into_with_table, decompress_into, get_maximum_output_size},
    frame::FrameDecoder,
};

use super::{Engine, Written};

const FRAME_MAGIC: [u8; 4] = 0x184D_2204_u32.to_le_bytes();

thread_local! {
    /// Large from the start: a small table grows for good, so the output would depend on the thread's past pages.
    static TABLE: RefCell<CompressTable> = RefCell::new(CompressTable::large());
}

/// What to accept when reading. Writing always gives a bare block.
pub(super) enum Lz4 {
    Block,
    AnyFraming,
}

impl Engine for Lz4 {
    /// Each byte of a match length stands for at most 255.
    fn most(&self, input: &[u8]) -> usize {
        input.len().saturating_mul(255)
    }

    fn bound(&self, len: usize) -> usize {
        get_maximum_output_size(len)
    }

    fn compress(&self, _level: i32, input: &[u8], output: &mut [u8]) -> Written {
        TABLE.with_borrow_mut(|table| compress_into_with_table(input, output, table)).map_err(|error| error.to_string())
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        match self {
            Self::Block => decompress_into(input, output).map_err(|error| error.to_string()),
            // Nothing names the framing, so only an exact fit of both input and output counts.
            Self::AnyFraming => [hadoop_frames, standard_frames, bare_block]
                .iter()
                .find_map(|framing| framing(input, output).filter(|&len| len == output.len()))
                .ok_or_else(|| "it fits neither Hadoop's framing, nor the LZ4 frame format, nor a bare block".into()),
        }
    }
}

/// Each frame is its uncompressed size, then as many length-prefixed blocks as it takes to reach that size.
fn hadoop_frames(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut written = 0;
    while !input.is_empty() {
        let frame = output[written..].get_mut(..take_length(&mut input)?)?;
        // For an empty frame Hadoop writes no block, and Arrow C++ writes the empty block.
        if frame.is_empty() {
            input = input.strip_prefix(&[0, 0, 0, 1, 0]).unwrap_or(input);
        }
        let mut filled = 0;
        while filled < frame.len() {
            let len = take_length(&mut input)?;
            filled += bare_block(input.split_off(..len)?, &mut frame[filled..])?;
        }
        written += filled;
    }
    Some(written)
}

fn take_length(input: &mut &[u8]) -> Option<usize> {
    usize::try_from(u32::from_be_bytes(*input.split_off(..4)?.first_chunk()?)).ok()
}

fn standard_frames(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut written = 0;
    while input.starts_with(&FRAME_MAGIC) {
        let mut frame = FrameDecoder::new(&mut input);
        while let len @ 1.. = frame.read(&mut output[written..]).ok()? {
            written += len;
        }
        // A full output also reads 0 bytes, so make sure that the frame has ended.
        if written == output.len() && frame.read(&mut [0]).ok()? != 0 {
            return None;
        }
    }
    input.is_empty().then_some(written)
}

fn bare_block(input: &[u8], output: &mut [u8]) -> Option<usize> {
    decompress_into(input, output).ok()
}
