//! Decompression fills its whole output or fails, and undoes compression only into an output of the right size.
//!
//! An input is a codec's number, a length, and bytes that are both decompressed and compressed.

use marquetry_codec::{Codec, Compression};

const COMPRESSIONS: [Compression; 6] = {
    use Compression::*;
    [None, Snappy, Gzip(1), Brotli(1), Zstd(1), Lz4]
};

/// A page from each codec, and one in Hadoop's framing.
pub fn seeds() -> Vec<Vec<u8>> {
    let text = b"oak, ash, oak, yew, oak, ash, oak, elm. ".repeat(4);
    let seed = |codec: Codec, page: &[u8]| [&[codec.id() as u8, text.len() as u8, 0], page].concat();
    let block = compressed(Compression::Lz4, &text);
    let [plain, stored] = [text.len(), block.len()].map(|len| (len as u32).to_be_bytes());
    let legacy = [seed(Codec::Lz4Legacy, &[&plain[..], &stored, &block].concat()), seed(Codec::Lz4Legacy, &block)];
    COMPRESSIONS.map(|it| seed(it.codec(), &compressed(it, &text))).into_iter().chain(legacy).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let [id, low, high, page @ ..] = data else { return };
    let Ok(codec) = Codec::from_id((*id).into()) else { return };
    let len = usize::from(u16::from_le_bytes([*low, *high]));
    if let Some(first) = decompressed(codec, page, len, 0) {
        assert_eq!(decompressed(codec, page, len, 255), Some(first), "old bytes show through");
    }
    // Compressing is by far the slower direction.
    if let Some(compression) = COMPRESSIONS.into_iter().find(|it| it.codec() == codec && len % 16 == 0) {
        let stored = compressed(compression, page);
        assert_eq!(decompressed(codec, &stored, page.len(), 0).as_deref(), Some(page));
        assert!(len == page.len() || decompressed(codec, &stored, len, 0).is_none());
    }
}

fn compressed(compression: Compression, bytes: &[u8]) -> Vec<u8> {
    let mut out = vec![0; compression.bound(bytes.len())];
    let len = compression.compress(bytes, &mut out).unwrap();
    out[..len].to_vec()
}

fn decompressed(codec: Codec, page: &[u8], len: usize, old: u8) -> Option<Vec<u8>> {
    let mut out = vec![old; len];
    codec.decompress(page, &mut out).ok().map(|()| out)
}
