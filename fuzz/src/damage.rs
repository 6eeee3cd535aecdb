//! Accidents that befall a stored file.

use arbitrary::Arbitrary;
use marquetry::{Bytes, ParquetFile, col};
use marquetry_conformance::{Table, ours};

use crate::samples::{self, TABLE};

/// Up to three faults in one of several files.
#[derive(Arbitrary, Debug)]
pub struct Damage {
    file: u8,
    first: Fault,
    more: [Option<Fault>; 2],
}

/// None sets bytes to a chosen value, because a fuzzer that sees comparisons would learn to forge a checksum.
#[derive(Arbitrary, Debug)]
enum Fault {
    Flip { at: u16, bits: u8 },
    Zero { at: u16, len: u8 },
    Copy { from: u16, to: u16, len: u8 },
    Remove { at: u16, len: u8 },
    Cut { at: u16 },
}

impl Damage {
    /// The file that it picks, before and after. `None` if that is no change.
    pub fn apply<'a>(&self, files: &'a [Bytes]) -> Option<(&'a Bytes, Bytes)> {
        let original = &files[usize::from(self.file) % files.len()];
        let mut file = original.to_vec();
        for fault in [&self.first].into_iter().chain(self.more.iter().flatten()) {
            let size = file.len();
            let range = |at: u16, len: u8| {
                let start = usize::from(at) % size.max(1);
                start..size.min(start + usize::from(len))
            };
            match *fault {
                Fault::Flip { at, bits } => file[range(at, 1)].iter_mut().for_each(|byte| *byte ^= bits),
                Fault::Zero { at, len } => file[range(at, len)].fill(0),
                Fault::Copy { from, to, len } => {
                    let (from, to) = (range(from, len), range(to, len));
                    file.copy_within(from.start..from.start + from.len().min(to.len()), to.start);
                }
                Fault::Remove { at, len } => drop(file.drain(range(at, len))),
                Fault::Cut { at } => file.truncate(range(at, 0).start),
            }
        }
        (file != *original).then(|| (original, file.into()))
    }
}

/// Reads of a damaged copy of [`TABLE`] fail or give its rows, with and without indexes and bloom filters.
pub fn fails_or_reads_the_same(file: &ParquetFile) {
    if let Ok(table) = ours::read(file, &samples::reading()) {
        table.check(&TABLE).unwrap();
    }
    let filter = col("word").eq("ébène") & col("number").gt(24);
    if let Ok(table) = ours::read(file, &samples::reading().filter(filter)) {
        table.check(&Table::from(TABLE.batches[0].slice(25, 2))).unwrap();
    }
}
