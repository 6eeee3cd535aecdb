//! ULEB128 and zigzag integers, as run and block headers use them.

/// Reads the integer at `*at` and moves past it. `None` if it is cut short or longer than ten bytes.
#[inline(always)]
pub(crate) fn read(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (mut value, mut shift) = (0, 0);
    while shift < 64 {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
    None
}

/// Reads a zigzag integer, as its two's complement bits.
#[inline(always)]
pub(crate) fn read_signed(bytes: &[u8], at: &mut usize) -> Option<u64> {
    read(bytes, at).map(|zigzag| zigzag >> 1 ^ (zigzag & 1).wrapping_neg())
}

#[inline(always)]
pub(crate) fn write(mut value: u64, out: &mut [u8], at: &mut usize) {
    while value >= 0x80 {
        out[*at] = value as u8 | 0x80;
        *at += 1;
        value >>= 7;
    }
    out[*at] = value as u8;
    *at += 1;
}

#[inline(always)]
pub(crate) fn write_signed(value: i64, out: &mut [u8], at: &mut usize) {
    write((value << 1 ^ value >> 63) as u64, out, at);
}
