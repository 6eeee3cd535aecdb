//! A file that `verify` passes can be read. Sealing it, or copying it to another level, fails or keeps its values.
//!
//! An input is a file's [parts](crate::parts), so its checksums match and only its contents can be at fault.

use marquetry::{Kind, Level, ParquetFile};
use marquetry_audit::{Verdict, VerifyOptions, change_level, recover, seal, verify};
use marquetry_conformance::ours;

use crate::{MOST_ROWS, parts, samples};

/// Checks one input.
pub fn run(data: &[u8]) {
    let input = samples::bounded(parts::assemble(data));
    let Ok(file) = ParquetFile::new(input.clone()) else { return };
    if file.rows() > MOST_ROWS || file.footer().is_encrypted() {
        return;
    }
    let read = ours::read(&file, &samples::reading());
    if read.as_ref().is_err_and(|error| error.kind() == Kind::Limit) {
        return;
    }
    let report = verify(&input, &VerifyOptions { deep: true, progress: None }).unwrap();
    if matches!(report.verdict, Verdict::Intact | Verdict::Unprotected) {
        assert_eq!(read.as_ref().err().map(ToString::to_string), None);
    }
    let mut copy = Vec::new();
    let outcome = match data.iter().fold(0, |sum, byte| sum ^ byte) % 4 {
        0 => seal(&input, &mut copy),
        1 => change_level(&input, Level::ONE, &[], &mut copy),
        2 => change_level(&input, Level::TWO, &[], &mut copy),
        _ => return drop(recover(&input, None, &mut copy)),
    };
    if let (Ok(()), Ok(table)) = (outcome, read) {
        samples::read(copy.into()).unwrap().check(&table).unwrap();
    }
}
