//! The compact protocol's building blocks, read from a slice.

use marquetry_base::{Error, Result, try_with_capacity};

/// How a value is laid out: the low four bits of a field or list header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WireType(pub u8);

impl WireType {
    /// A boolean field that is true, or a boolean element.
    pub const TRUE: Self = Self(1);
    /// A boolean field that is false, or a boolean element.
    pub const FALSE: Self = Self(2);
    /// One byte.
    pub const I8: Self = Self(3);
    /// A zigzag varint.
    pub const I16: Self = Self(4);
    /// A zigzag varint.
    pub const I32: Self = Self(5);
    /// A zigzag varint.
    pub const I64: Self = Self(6);
    /// Eight bytes, little-endian.
    pub const DOUBLE: Self = Self(7);
    /// A varint length, then the bytes.
    pub const BINARY: Self = Self(8);
    /// A length and an element type, then the elements.
    pub const LIST: Self = Self(9);
    /// The same as a list.
    pub const SET: Self = Self(10);
    /// A length, key and value types, then the pairs.
    pub const MAP: Self = Self(11);
    /// Fields, then a zero byte.
    pub const STRUCT: Self = Self(12);
    /// Sixteen bytes.
    pub const UUID: Self = Self(13);

    /// Whether this is either of the two boolean types.
    #[inline]
    pub fn is_bool(self) -> bool {
        matches!(self, Self::TRUE | Self::FALSE)
    }

    #[cold]
    pub(super) fn invalid(self) -> Error {
        Error::damaged(format!("{} is not a Thrift type", self.0))
    }
}

/// The most bytes that a varint can have.
pub(super) const MAX_VARINT: usize = 10;

/// An element can be hundreds of times larger in memory than on the wire, though no real one is. So all lists together
/// may take this much for each byte of the input, and a fixed amount more.
const MEMORY_PER_BYTE: usize = 64;
const FREE_MEMORY: usize = 16 << 20;

/// A cursor over Thrift bytes, for callers that decode only a part of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) position: usize,
    /// The memory that the lists read so far take.
    listed: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, listed: 0 }
    }

    /// How many bytes have been read. After an error, this is where it was found.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// The next `length` bytes.
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..length).ok_or_else(ends_early)?;
        self.position += length;
        Ok(taken)
    }

    /// The id and type of a struct's next field, or `None` at its end. `previous` is the id before, at first 0.
    #[inline(always)]
    pub fn field(&mut self, previous: i16) -> Result<Option<(i16, WireType)>> {
        let header = self.byte()?;
        let id = match header >> 4 {
            0 if header == 0 => return Ok(None),
            0 => self.integer()?,
            delta => previous.saturating_add(delta.into()),
        };
        Ok(Some((id, WireType(header & 15))))
    }

    /// A list's element type and length. The length is at most the number of bytes left.
    #[inline(always)]
    pub fn list(&mut self) -> Result<(WireType, usize)> {
        let header = self.byte()?;
        let length = if header >> 4 == 15 { self.varint()? } else { u64::from(header >> 4) };
        Ok((WireType(header & 15), self.within_rest(length)?))
    }

    /// Room for a list's elements, if the bytes can justify it.
    #[inline(always)]
    pub(super) fn room_for<T>(&mut self, length: usize) -> Result<Vec<T>> {
        self.listed = self.listed.saturating_add(length.saturating_mul(size_of::<T>()));
        if self.listed.saturating_sub(FREE_MEMORY) / MEMORY_PER_BYTE > self.bytes.len() {
            return Err(too_many(length));
        }
        try_with_capacity(length)
    }

    /// A map's key and value types, and its length.
    pub(super) fn map(&mut self) -> Result<([WireType; 2], usize)> {
        let length = self.varint()?;
        let types = if length == 0 { 0 } else { self.byte()? };
        Ok(([WireType(types >> 4), WireType(types & 15)], self.within_rest(length)?))
    }

    #[inline(always)]
    pub(super) fn binary(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(self.within_rest(length)?)
    }

    #[inline(always)]
    pub(super) fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let zigzag = self.varint()?;
        let value = (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
        T::try_from(value).map_err(|_| too_wide(value, size_of::<T>()))
    }

    #[inline(always)]
    pub(super) fn byte(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.position).ok_or_else(ends_early)?;
        self.position += 1;
        Ok(byte)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let mut value = u64::from(first & 0x7f);
        for index in 1..MAX_VARINT - 1 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        match self.byte()? {
            top @ (0 | 1) => Ok(value | u64::from(top) << 63),
            _ => Err(varint_too_long()),
        }
    }

    /// Every element takes a byte or more, so a sound length is no more than the bytes left.
    #[inline(always)]
    fn within_rest(&self, length: u64) -> Result<usize> {
        let left = self.bytes.len() - self.position;
        if length <= left as u64 { Ok(length as usize) } else { Err(too_long(length, left)) }
    }
}

#[cold]
fn ends_early() -> Error {
    Error::damaged("the Thrift data ends early")
}

#[cold]
pub(super) fn varint_too_long() -> Error {
    Error::damaged("a Thrift integer has more than 64 bits")
}

#[cold]
fn too_wide(value: i64, size: usize) -> Error {
    Error::damaged(format!("{value} does not fit a Thrift i{}", size * 8))
}

#[cold]
fn too_many(length: usize) -> Error {
    Error::damaged(format!("a Thrift list has too few bytes for {length} elements of its type"))
}

#[cold]
fn too_long(length: u64, left: usize) -> Error {
    Error::damaged(format!("a Thrift length of {length} exceeds the {left} bytes left"))
}
