//! Damaged files give errors that name the place, and never a panic.

use arrow_array::Int64Array;
use fastrand::Rng;
use marquetry::{ChecksumPolicy, Compression, Kind, PageVersion, ParquetFile, ReadOptions, WriteOptions};
use marquetry_column::page::Pages;

use crate::{random, read, table, write};

#[test]
fn a_flipped_bit_in_any_page_names_that_page() {
    for version in [PageVersion::V1, PageVersion::V2] {
        let table = table(Int64Array::from_iter((0..400).map(|row| (row % 5 > 0).then_some(row % 7))));
        let bytes =
            write(&table, &WriteOptions::new().page_version(version).page_rows(60).row_group_rows(200)).unwrap();
        let file = ParquetFile::from_bytes(bytes.clone()).unwrap();
        let metadata = file.footer().chunk(1, 0).unwrap().meta_data.unwrap();
        let (mut pages, mut seen) = (Pages::new(file.source(), file.footer().chunk_range(1, 0, &metadata).unwrap()), 0);
        while let Some(page) = pages.next_page().unwrap() {
            for byte in page.body.clone() {
                let mut damaged = bytes.clone();
                damaged[byte as usize] ^= 1 << (byte % 8);
                let error = read(&damaged, &ReadOptions::new()).unwrap_err();
                let place = error.place();
                assert_eq!(
                    (error.kind(), place.row_group, place.column.as_deref()),
                    (Kind::Damaged, Some(1), Some("v"))
                );
                assert_eq!((place.page, place.offset), (Some(page.index), Some(page.offset)));
            }
            seen += 1;
        }
        assert_eq!(seen, 5);
    }
}

#[test]
fn every_truncation_is_damage() {
    let bytes = write(&table(Int64Array::from_iter_values(0..50)), &WriteOptions::new()).unwrap();
    for len in 0..bytes.len() {
        assert_eq!(read(&bytes[..len], &ReadOptions::new()).unwrap_err().kind(), Kind::Damaged, "{len} bytes");
    }
}

/// With no checksum and no compression the damage reaches the decoders. Debug builds validate each array.
#[test]
fn unprotected_damage_gives_an_error_or_the_stated_number_of_rows() {
    let rng = &mut Rng::with_seed(4);
    let options = ReadOptions::new().checksums(ChecksumPolicy::Skip).memory_limit(16 << 20).threads(1);
    for _ in 0..60 {
        let table = random::table(rng, 40);
        let bytes =
            write(&table, &crate::round_trip::random_options(rng, &table).compression(Compression::None)).unwrap();
        for _ in 0..150 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
            if let Ok(batches) = read(&damaged, &options) {
                assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 40);
            }
        }
    }
}
