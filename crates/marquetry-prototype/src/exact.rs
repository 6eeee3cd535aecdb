//! Holding what a file gives back against what it was written from. Arrow compares floats by their bits.

use std::ops::Range;

use arrow_array::RecordBatch;
use marquetry::{ParquetFile, ReadOptions, Result};

/// The second read takes this many rows and skips twice as many. A prime cuts through an encoding's blocks.
const STRETCH: usize = 2503;

/// The first way in which `file` is not `written`, when it is read whole and then with gaps, so that decoders skip.
pub(crate) fn fault(file: &ParquetFile, written: &[RecordBatch]) -> Option<String> {
    let rows = written.iter().map(RecordBatch::num_rows).sum();
    let stretch = STRETCH.min(rows / 3).max(1);
    let gaps: Vec<_> = (stretch..rows).step_by(3 * stretch).map(|start| start..rows.min(start + stretch)).collect();
    let check = |ranges: &[Range<usize>]| match first_difference(file, written, ranges) {
        Ok(row) => row.map(|row| format!("row {row} differs")),
        Err(error) => Some(format!("reading fails: {error}")),
    };
    check(std::slice::from_ref(&(0..rows))).or_else(|| check(&gaps).map(|fault| format!("after a skip, {fault}")))
}

fn first_difference(file: &ParquetFile, written: &[RecordBatch], ranges: &[Range<usize>]) -> Result<Option<usize>> {
    let options = ReadOptions::new().rows(ranges.iter().map(|range| range.start as u64..range.end as u64));
    let (mut reader, mut pending) = (file.read(&options)?, None::<RecordBatch>);
    let (mut written, mut source, mut source_start) = (written.iter(), None::<&RecordBatch>, 0);
    for range in ranges {
        let mut row = range.start;
        while row < range.end {
            while source.is_none_or(|batch| source_start + batch.num_rows() <= row) {
                source_start += source.map_or(0, RecordBatch::num_rows);
                source = written.next();
            }
            let source = source.expect("the ranges lie within the rows");
            let Some(read) = pending.take().map(Ok).or_else(|| reader.next()).transpose()? else {
                return Ok(Some(row));
            };
            let len = read.num_rows().min(range.end - row).min(source_start + source.num_rows() - row);
            let differs =
                |at, len| read.slice(at, len).columns() != source.slice(row - source_start + at, len).columns();
            if differs(0, len) {
                return Ok(Some(row + (0..len).position(|at| differs(at, 1)).unwrap_or(0)));
            }
            pending = (len < read.num_rows()).then(|| read.slice(len, read.num_rows() - len));
            row += len;
        }
    }
    Ok(None)
}
