//! Sound and damaged pages, through every codec of the build.

use fastrand::Rng;
use marquetry_base::{Kind, Result};
use marquetry_codec::{Codec, Compression};

const ENABLED: &[Compression] = &[
    Compression::None,
    #[cfg(feature = "snappy")]
    Compression::Snappy,
    #[cfg(feature = "gzip")]
    Compression::Gzip(0),
    #[cfg(feature = "gzip")]
    Compression::Gzip(1),
    #[cfg(feature = "gzip")]
    Compression::Gzip(6),
    #[cfg(feature = "brotli")]
    Compression::Brotli(0),
    #[cfg(feature = "brotli")]
    Compression::Brotli(2),
    #[cfg(feature = "brotli")]
    Compression::Brotli(5),
    #[cfg(feature = "lz4")]
    Compression::Lz4,
    #[cfg(feature = "zstd")]
    Compression::Zstd(-5),
    #[cfg(feature = "zstd")]
    Compression::Zstd(1),
];

/// Noise mixed with repeats of earlier bytes.
fn page(rng: &mut Rng, len: usize) -> Vec<u8> {
    let mut page = vec![rng.u8(..)];
    while page.len() < len {
        let start = rng.usize(..page.len());
        page.extend_from_within(start..page.len().min(start + rng.usize(..40)));
        page.extend((0..rng.usize(..8)).map(|_| rng.u8(..)));
    }
    page.truncate(len);
    page
}

fn compress(compression: Compression, page: &[u8]) -> Vec<u8> {
    let mut stored = vec![0xA5; compression.bound(page.len())];
    let len = compression.compress(page, &mut stored).unwrap();
    stored.truncate(len);
    stored
}

/// Decompresses over two kinds of stale bytes, which must make no difference.
fn decompress(codec: Codec, stored: &[u8], len: usize) -> Result<Vec<u8>> {
    let [first, second] = [0x00, 0xFF].map(|stale| {
        let mut output = vec![stale; len];
        codec.decompress(stored, &mut output).map(|()| output)
    });
    assert_eq!(first.as_ref().ok(), second.as_ref().ok(), "{codec} shows stale bytes");
    first
}

/// `stored` gives `page`, and stops doing so if either length changes. No flipped bit causes a panic.
fn assert_exact(codec: Codec, stored: &[u8], page: &[u8]) {
    assert_eq!(decompress(codec, stored, page.len()).unwrap(), page, "{codec}");
    let assert_damaged = |stored: &[u8], len| {
        let kind = decompress(codec, stored, len).err().map(|error| error.kind());
        assert_eq!(kind, Some(Kind::Damaged), "{codec}, {} bytes to {len}", stored.len());
    };
    for len in [0, page.len() - 1, page.len() + 1] {
        assert_damaged(stored, len);
    }
    for cut in 0..stored.len() {
        assert_damaged(&stored[..cut], page.len());
    }
    for tail in [&[0][..], b"x", b"trailing garbage"] {
        assert_damaged(&[stored, tail].concat(), page.len());
    }
    let mut rng = Rng::with_seed(3);
    for at in 0..stored.len() {
        let mut flipped = stored.to_vec();
        flipped[at] ^= 1 << rng.u8(..8);
        if let Err(error) = decompress(codec, &flipped, page.len()) {
            assert_eq!(error.kind(), Kind::Damaged);
        }
    }
}

#[test]
fn pages_round_trip_within_the_bound() {
    let mut rng = Rng::with_seed(1);
    for len in [0, 1, 2, 13, 255, 4096, 65_535, 65_536, 150_000] {
        // High bytes have the longest fixed codes in gzip.
        let noise = [0, 144].map(|lowest| (0..len).map(|_| rng.u8(lowest..)).collect());
        for page in [page(&mut rng, len), vec![7; len]].into_iter().chain(noise) {
            for &compression in ENABLED {
                let stored = compress(compression, &page);
                assert!(decompress(compression.codec(), &stored, len).unwrap() == page, "{compression}, {len}");
            }
        }
    }
}

#[test]
fn output_does_not_depend_on_earlier_pages() {
    let mut rng = Rng::with_seed(4);
    let (small, large) = (page(&mut rng, 20_000), page(&mut rng, 100_000));
    for &compression in ENABLED {
        let before = compress(compression, &small);
        compress(compression, &large);
        assert!(compress(compression, &small) == before, "{compression}");
    }
}

#[test]
fn only_an_exact_fit_is_accepted() {
    let page = page(&mut Rng::with_seed(2), 500);
    for &compression in ENABLED {
        assert_exact(compression.codec(), &compress(compression, &page), &page);
        let mut cramped = vec![0; compression.bound(page.len()) - 1];
        assert_eq!(compression.compress(&page, &mut cramped).unwrap_err().kind(), Kind::Usage);
    }
}

#[test]
fn an_empty_page_needs_no_stream() {
    for id in [0, 1, 2, 4, 5, 6, 7] {
        Codec::from_id(id).unwrap().decompress(&[], &mut []).unwrap();
    }
}

#[cfg(all(feature = "gzip", feature = "zstd"))]
#[test]
fn gzip_members_and_zstd_frames_may_be_concatenated() {
    let page = page(&mut Rng::with_seed(5), 400);
    for compression in [Compression::Gzip(6), Compression::Zstd(1)] {
        let stored = [&page[..150], &[], &page[150..]].map(|part| compress(compression, part)).concat();
        assert_exact(compression.codec(), &stored, &page);
    }
}

#[cfg(feature = "gzip")]
#[test]
fn gzip_agrees_with_another_library() {
    use std::io::{Read, Write};

    let page = page(&mut Rng::with_seed(7), 100_000);
    for level in 0..=9 {
        let mut theirs = Vec::new();
        let ours = compress(Compression::Gzip(level), &page);
        flate2::read::GzDecoder::new(&ours[..]).read_to_end(&mut theirs).unwrap();
        assert!(theirs == page, "level {level}");

        let header = flate2::GzBuilder::new().filename("page").comment("a comment").extra([1, 2, 0, 0]);
        let mut encoder = header.write(Vec::new(), flate2::Compression::new(level));
        encoder.write_all(&page).unwrap();
        assert!(decompress(Codec::Gzip, &encoder.finish().unwrap(), page.len()).unwrap() == page, "level {level}");
    }
}

#[cfg(feature = "lz4")]
mod legacy_lz4 {
    use std::io::Write;

    use super::*;

    fn hadoop_frame(parts: &[&[u8]]) -> Vec<u8> {
        let mut frame = (parts.concat().len() as u32).to_be_bytes().to_vec();
        for part in parts {
            let block = compress(Compression::Lz4, part);
            frame.extend((block.len() as u32).to_be_bytes());
            frame.extend(block);
        }
        frame
    }

    fn standard_frame(part: &[u8]) -> Vec<u8> {
        let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_framing_is_read() {
        let page = page(&mut Rng::with_seed(6), 450);
        let (a, b, c) = (&page[..100], &page[100..300], &page[300..]);
        for stored in [
            hadoop_frame(&[&page]),
            hadoop_frame(&[a, b, c]),
            [hadoop_frame(&[a, b]), hadoop_frame(&[]), hadoop_frame(&[c])].concat(),
            standard_frame(&page),
            [a, b, c].map(standard_frame).concat(),
            compress(Compression::Lz4, &page),
        ] {
            assert_exact(Codec::Lz4Legacy, &stored, &page);
        }
    }

    #[test]
    fn every_framing_may_be_empty() {
        for stored in [hadoop_frame(&[]), hadoop_frame(&[&[]]), standard_frame(&[]), compress(Compression::Lz4, &[])] {
            Codec::Lz4Legacy.decompress(&stored, &mut []).unwrap();
        }
    }

    #[test]
    fn lz4_raw_takes_no_framing() {
        for stored in [hadoop_frame(&[b"values"]), standard_frame(b"values")] {
            assert_eq!(decompress(Codec::Lz4Raw, &stored, 6).unwrap_err().kind(), Kind::Damaged);
        }
    }
}

#[test]
fn the_densest_data_is_believed_and_a_far_greater_length_is_not() {
    let zeros = vec![0; 24 << 20];
    for name in ["none", "snappy", "gzip:9", "brotli", "lz4", "zstd"] {
        let compression: Compression = name.parse().unwrap();
        let mut packed = vec![0; compression.bound(zeros.len())];
        let len = compression.compress(&zeros, &mut packed).unwrap();
        compression.codec().check_len(&packed[..len], zeros.len()).unwrap();
        assert!(compression.codec().check_len(&packed[..len.min(100)], i32::MAX as usize).is_err(), "{name}");
    }
}
