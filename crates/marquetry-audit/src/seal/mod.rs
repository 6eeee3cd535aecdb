//! Adding page CRCs and a seal to a file without re-encoding it.

mod encrypted;

use std::collections::HashSet;
use std::io::Write;

use marquetry::{Input, ParquetFile, Result};

use crate::copy::{Selection, copy};
use crate::regions::Subject;
use crate::{Part, VerifyOptions, verify};

/// Writes a sealed copy of a file, if it is consistent. Its pages, its writer's name and its keys stay as they are.
///
/// This also reseals a file whose footer was edited in place. Nothing then vouches for its statistics, indexes and
/// bloom filters, so those that the values contradict are left out.
///
/// An encrypted file needs its keys, and stays encrypted.
pub fn seal(input: &Input, out: &mut dyn Write) -> Result<()> {
    let subject = Subject::new(ParquetFile::new(input.clone().ignore_seal())?);
    let report = verify(input, &VerifyOptions { deep: subject.file.footer().has_lost_seal(), progress: None })?;
    let (mut refuted, is_encrypted) = (HashSet::new(), subject.file.footer().is_encrypted());
    for fault in report.faults {
        match fault.part {
            Part::Seal => {}
            Part::Claims if !is_encrypted => {
                refuted.extend(fault.row_group.zip(fault.column.map(|(number, _)| number)))
            }
            _ => return Err(input.locate(fault.to_error())),
        }
    }
    let row_groups: Vec<usize> = subject.row_groups().collect();
    let selection = Selection {
        row_groups: &row_groups,
        keeps_aids: &|group, column| !refuted.contains(&(group, column)),
        is_exact: true,
    };
    let written = if is_encrypted { encrypted::seal(&subject, out) } else { copy(&subject, &selection, out).map(drop) };
    written.map_err(|error| if error.io().is_some() { error } else { input.locate(error) })
}
