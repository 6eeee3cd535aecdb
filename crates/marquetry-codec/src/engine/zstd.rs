use std::cell::RefCell;

use zstd::zstd_safe::{CCtx, DCtx, compress_bound, find_frame_compressed_size, get_error_name, get_frame_content_size};

use super::{Engine, Written};

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

pub(super) struct Zstd;

impl Engine for Zstd {
    /// A block gives at most 128 KiB, and takes at least 4 bytes. A frame usually states its length too.
    fn most(&self, input: &[u8]) -> usize {
        let is_one_frame = find_frame_compressed_size(input) == Ok(input.len());
        let stated = get_frame_content_size(input).ok().flatten().filter(|_| is_one_frame);
        stated.and_then(|len| len.try_into().ok()).unwrap_or(usize::MAX).min(input.len().saturating_mul(32 << 10))
    }

    fn bound(&self, len: usize) -> usize {
        compress_bound(len)
    }

    fn compress(&self, level: i32, input: &[u8], output: &mut [u8]) -> Written {
        COMPRESSOR.with_borrow_mut(|context| context.compress(output, input, level)).map_err(reason)
    }

    /// The one-shot call reads every frame, and its window is `output`, so no frame can make it allocate.
    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        DECOMPRESSOR.with_borrow_mut(|context| context.decompress(output, input)).map_err(reason)
    }
}

fn reason(code: usize) -> String {
    get_error_name(code).to_lowercase()
}
