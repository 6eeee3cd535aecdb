//! What surrounds the footer: the magic at both ends of the file, and the footer's length.

use marquetry_base::{Bytes, Error, Kind, Result, Source};
use marquetry_compat::check_magic;
use marquetry_format::thrift::FileMetaData;

/// The first and the last four bytes of a file.
pub const MAGIC: [u8; 4] = *b"PAR1";

/// The lowest offset that a page or the footer can have.
pub(crate) const HEAD: u64 = MAGIC.len() as u64;

/// The footer's length and the magic.
const TRAILER: u64 = 8;

/// Most footers fit in this many bytes, and so need no second read.
const FIRST_READ: u64 = 64 << 10;

/// The footer's bytes and their offset in the file. It checks the frame and decodes nothing.
pub fn read_raw(source: &dyn Source) -> Result<(Bytes, u64)> {
    let size = source.size();
    if size == 0 {
        return Err(Error::damaged("the file is empty").at_offset(0));
    }
    let tail_start = size.saturating_sub(FIRST_READ);
    let tail = source.read(tail_start..size)?;
    let head = if tail_start == 0 { tail.slice(..tail.len().min(MAGIC.len())) } else { source.read(0..HEAD)? };
    let (Some(&[l0, l1, l2, l3, ref magic @ ..]), true) = (tail.last_chunk::<8>(), size >= HEAD + TRAILER) else {
        return Err(no_trailer(&head, size));
    };
    check_magic(*magic).map_err(|error| match error.kind() {
        Kind::Damaged => no_trailer(&head, size),
        _ => error.at_offset(size - HEAD),
    })?;
    if head != magic[..] {
        return Err(Error::damaged("the file ends with PAR1 but does not start with it").at_offset(0));
    }

    let (length, end) = (u64::from(u32::from_le_bytes([l0, l1, l2, l3])), size - TRAILER);
    if length == 0 || length > end - HEAD {
        let message = format!("the footer's length is given as {length}, in a file of {size} bytes");
        return Err(Error::damaged(message).at_offset(end));
    }
    let start = end - length;
    let bytes = match start.checked_sub(tail_start) {
        Some(within) => tail.slice(within as usize..(within + length) as usize),
        // Reading a part of the tail again costs less than joining two buffers.
        None => source.read(start..end)?,
    };
    Ok((bytes, start))
}

/// The head tells a file that was cut from one that never was Parquet.
fn no_trailer(head: &[u8], size: u64) -> Error {
    if head.try_into().is_ok_and(|magic| !check_magic(magic).is_err_and(|error| error.kind() == Kind::Damaged)) {
        let magic = head.escape_ascii();
        Error::damaged(format!("the file starts with {magic} but has no footer at its end: it is cut or unfinished"))
            .at_offset(size.saturating_sub(HEAD))
    } else {
        Error::damaged("this is not a Parquet file: it does not start with PAR1").at_offset(0)
    }
}

/// Appends the footer, its length and the magic.
pub fn write(metadata: &FileMetaData, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    metadata.encode(out);
    let length = out.len() - start;
    // Other readers take the length as signed.
    let Ok(length) = i32::try_from(length) else {
        out.truncate(start);
        return Err(Error::limit(format!("a footer of {length} bytes is over 2 GiB")));
    };
    out.extend(length.to_le_bytes());
    out.extend(MAGIC);
    Ok(())
}
