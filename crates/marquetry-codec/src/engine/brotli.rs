use brotli::{
    BrotliDecompressStream, BrotliResult, BrotliState,
    enc::{
        StandardAlloc,
        encode::{BrotliEncoderOperation, BrotliEncoderStateStruct},
    },
};

use super::{Engine, Written};

/// The library cannot reset its states, so each call builds one.
pub(super) struct Brotli;

impl Engine for Brotli {
    /// A meta-block gives at most 16 MiB, and stating that length alone takes 3 bytes.
    fn most(&self, input: &[u8]) -> usize {
        input.len().div_ceil(3).saturating_mul(16 << 20)
    }

    /// The library's own bound holds only for its one-shot call, which can start again without compression.
    fn bound(&self, len: usize) -> usize {
        len.saturating_add(len / 64 + 1024)
    }

    fn compress(&self, level: i32, input: &[u8], output: &mut [u8]) -> Written {
        let mut encoder = BrotliEncoderStateStruct::new(StandardAlloc::default());
        encoder.params.quality = level;
        encoder.params.size_hint = input.len();
        // A window larger than the page would only cost time to clear.
        encoder.params.lgwin = (input.len().max(1).ilog2() + 1).clamp(16, 22) as i32;
        let mut written = 0;
        let sound = encoder.compress_stream(
            BrotliEncoderOperation::BROTLI_OPERATION_FINISH,
            &mut input.len(),
            input,
            &mut 0,
            &mut output.len(),
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| (),
        );
        if sound && encoder.is_finished() { Ok(written) } else { Err("the stream did not finish".into()) }
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        // Strict means the standard's windows of at most 16 MiB, where an extension would allow 1 GiB.
        let heap = StandardAlloc::default();
        let mut decoder = BrotliState::new_strict(heap, heap, heap);
        let (mut unread, mut room, mut written) = (input.len(), output.len(), 0);
        match BrotliDecompressStream(&mut unread, &mut 0, input, &mut room, &mut written, output, &mut 0, &mut decoder)
        {
            BrotliResult::ResultSuccess if unread == 0 => Ok(written),
            BrotliResult::ResultSuccess => Err(format!("{unread} bytes follow its end")),
            BrotliResult::NeedsMoreInput => Err("it is cut short".into()),
            BrotliResult::NeedsMoreOutput => Err("it holds more".into()),
            BrotliResult::ResultFailure => Err("it is corrupt".into()),
        }
    }
}
