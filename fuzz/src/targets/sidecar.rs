//! A guarded read gives the file's bytes only if every block that it touches matches its sum, and a sidecar does not
//! depend on how its file was cut into writes.
//!
//! An input is a range and a sidecar, which is also used as a file.

use std::sync::Arc;

use marquetry::{Bytes, Source};
use marquetry_checksum::page_crc;
use marquetry_checksum::sidecar::{Builder, Sidecar};

/// The file that an input's sidecar is held against.
const FILE: &[u8] = &[7; 1300];

/// The true sidecar.
pub fn seeds() -> Vec<Vec<u8>> {
    [[0, 255], [90, 120]].map(|range| [&range[..], &sums(FILE, 100)].concat()).into()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    let [start, len, stored @ ..] = data else { return };
    let made = sums(stored, usize::from(*len) + 1);
    assert_eq!(made, sums(stored, usize::MAX));
    assert!(guarded(stored, &made).unwrap().1.read(0..stored.len() as u64).is_ok());

    let Some((block, source)) = guarded(FILE, stored) else { return };
    let range = usize::from(*start) * 5..FILE.len().min((usize::from(*start) + usize::from(*len) + 1) * 5);
    let sums = stored[8..].as_chunks().0.iter().map(|sum| u32::from_be_bytes(*sum));
    let mut touched = FILE.chunks(block).zip(sums).take(range.end.div_ceil(block)).skip(range.start / block);
    let wanted = touched.all(|(bytes, sum)| page_crc(bytes) == sum).then(|| &FILE[range.clone()]);
    assert_eq!(source.read(range.start as u64..range.end as u64).ok().as_deref(), wanted);
}

fn sums(file: &[u8], step: usize) -> Vec<u8> {
    let mut builder = Builder::default();
    file.chunks(step).for_each(|bytes| builder.update(bytes));
    builder.finish()
}

/// The size of a block, and the file behind its sidecar.
fn guarded(file: &[u8], sums: &[u8]) -> Option<(usize, Arc<dyn Source>)> {
    let sidecar = Sidecar::open(Arc::new(Bytes::copy_from_slice(sums))).ok()?;
    sidecar.check_length(file.len() as u64).ok()?;
    Some((sidecar.block_size() as usize, sidecar.guard(Arc::new(Bytes::copy_from_slice(file)))))
}
