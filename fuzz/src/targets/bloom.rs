//! A filter has every value that it was made from, and arrow-rs gives the same answers from it.
//!
//! An input is used both as a stored filter and as values.

use marquetry_format::bloom::{self, BloomFilter};
use marquetry_format::thrift::BloomFilterHeader;
use parquet::bloom_filter::Sbbf;

/// Filters of several sizes.
pub fn seeds() -> Vec<Vec<u8>> {
    [1, 20, 100].map(|count| bloom::encode((0..count).map(|value| bloom::hash(&[value])).collect())).into()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let values = || data.split(|byte| *byte == b',');
    let made = bloom::encode(values().map(bloom::hash).collect());
    let filter = BloomFilter::decode(&made).unwrap().unwrap();
    assert!(values().all(|value| filter.may_contain(value)));
    for stored in [&made, data] {
        let Ok(Some(ours)) = BloomFilter::decode(stored) else { continue };
        let (header, len) = BloomFilterHeader::decode(stored).unwrap();
        let theirs = Sbbf::new(&stored[len..][..header.num_bytes as usize]);
        assert!(data.chunks(5).take(16).all(|value| ours.may_contain(value) == theirs.check(value)));
    }
}
