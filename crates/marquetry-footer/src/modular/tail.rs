//! The last bytes of a level 2 file, which name the draft and check the root.

use std::ops::Range;

use marquetry_base::{Error, Result};
use marquetry_checksum::page_crc;
use marquetry_checksum::seal::Trailer;
use marquetry_compat::Level;
use marquetry_format::thrift::level2::Root;

/// PAR2 is not ratified, so a file says whose draft it follows.
const DRAFT: [u8; 8] = *b"MARQDRFT";
const REVISION: u32 = 1;
/// The flag of a file whose root and modules are encrypted.
const ENCRYPTED: u32 = 1;
/// Flags, revision, the draft's name, the checksum, the footer's length and the magic.
pub(crate) const LEN: usize = 28;
/// A reader that ignores the magic takes this for an empty `FileMetaData`, and so fails.
const STOP: u8 = 0;

/// Refuses a file whose last bytes, which end with `PAR2`, are of another draft or a later revision.
pub(crate) fn admit(last: &[u8]) -> Result<()> {
    let name = last.last_chunk::<LEN>().map_or(&[][..], |tail| &tail[8..16]);
    // No other draft is likely to have half of this one's name, or its seal. The checksums will call that damage.
    let has_seal = || last.windows(Trailer::MAGIC.len()).rev().take(1024).any(|bytes| bytes == Trailer::MAGIC);
    if name.iter().zip(DRAFT).filter(|(found, own)| **found == *own).count() >= DRAFT.len() / 2 || has_seal() {
        return Ok(());
    }
    Err(Error::unsupported(
        "the file is of level 2 (magic \"PAR2\"), which is not ratified, and it does not follow Marquetry's draft",
    ))
}

/// Checks all from the footer's start to the file's end. Gives the root's place in that, and whether it is encrypted.
pub(crate) fn open(tail: &[u8]) -> Result<(Range<usize>, bool)> {
    let Some(([STOP, root @ ..], fixed)) = tail.split_last_chunk::<LEN>() else {
        return Err(Error::damaged("the footer does not start as one of level 2"));
    };
    let [flags, revision, crc] =
        [0, 4, 16].map(|at| u32::from_le_bytes(*fixed[at..].first_chunk().expect("it is inside")));
    if crc != sum(tail) || fixed[8..16] != DRAFT {
        return Err(Error::damaged("the footer does not match its checksum"));
    }
    if revision != REVISION {
        return Err(Error::unsupported(format!(
            "the file follows revision {revision} of the level 2 draft; this reader knows {REVISION}"
        )));
    }
    if flags & !ENCRYPTED != 0 {
        return Err(Error::unsupported(format!("the file's flags are {flags:#x}, and not all of those are known")));
    }
    Ok((1..1 + root.len(), flags & ENCRYPTED != 0))
}

/// All from the footer's start to the file's end.
pub(super) fn around(root: &[u8], is_encrypted: bool) -> Result<Vec<u8>> {
    let length =
        i32::try_from(1 + root.len() + LEN - 8).map_err(|_| Error::limit("the footer's root is over 2 GiB"))?;
    let [flags, revision] = [if is_encrypted { ENCRYPTED } else { 0 }, REVISION].map(u32::to_le_bytes);
    let mut tail =
        [&[STOP][..], root, &flags, &revision, &DRAFT, &[0; 4], &length.to_le_bytes(), &Level::TWO.magic()].concat();
    let (crc, at) = (sum(&tail), tail.len() - 12);
    tail[at..at + 4].copy_from_slice(&crc.to_le_bytes());
    Ok(tail)
}

/// The whole tail of a plain level 2 file, given as much of its start as holds the root. Nothing is checked.
pub fn complete_modular_tail(start: &[u8]) -> Option<Vec<u8>> {
    let root = start.get(1..)?;
    around(&root[..Root::decode(root).ok()?.1], false).ok()
}

/// Of every byte but the checksum's own.
fn sum(tail: &[u8]) -> u32 {
    page_crc(&[&tail[..tail.len() - 12], &tail[tail.len() - 8..]].concat())
}
