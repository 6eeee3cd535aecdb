//! Decoding of the types that the generated structs are made of.

use marquetry_base::{Error, Result};

use super::{Reader, WireType, raw::Names};

/// A value that can be read from Thrift bytes. Values are filled in place, because some structs are large to move.
pub trait Decode<'a>: Default {
    /// The layout that it has on the wire.
    const WIRE: WireType;

    /// What the IDL calls its parts.
    const NAMES: Names = Names::None;

    /// Fills a default value from a list element or a bare struct.
    fn read(&mut self, reader: &mut Reader<'a>) -> Result<()>;

    /// Whether a value of this wire type, next in `reader`, is one of these.
    #[inline(always)]
    fn accepts(wire: WireType, _reader: &Reader<'a>) -> bool {
        wire == Self::WIRE
    }

    /// Fills a default value from a field that it accepts.
    #[inline(always)]
    fn read_field(&mut self, _wire: WireType, reader: &mut Reader<'a>) -> Result<()> {
        self.read(reader)
    }
}

impl<'a> Reader<'a> {
    /// Reads a field's value into `target`, or skips a value of another type. Says whether it was read.
    #[inline(always)]
    pub fn read_into<T: Decode<'a>>(&mut self, target: &mut T, wire: WireType) -> Result<bool> {
        let accepted = T::accepts(wire, self);
        if accepted { target.read_field(wire, self) } else { self.skip(wire) }.map(|()| accepted)
    }
}

/// The error for a required field that is absent or has another wire type.
#[cold]
pub fn missing_field(owner: &str, field: &str) -> Error {
    Error::damaged(format!("the required field {owner}.{field} is missing"))
}

/// What the absence of a struct's field means.
#[derive(PartialEq)]
pub(super) enum Presence {
    Required,
    /// Required by the IDL and always written, but read as its default when absent.
    Tolerated,
    Optional,
}

#[inline(always)]
pub(super) fn from_start<'a, T: Decode<'a>>(bytes: &'a [u8]) -> Result<(T, usize)> {
    let (mut value, mut reader) = (T::default(), Reader::new(bytes));
    value.read(&mut reader)?;
    Ok((value, reader.position()))
}

macro_rules! scalars {
    ($($type:ty, $wire:ident, |$reader:ident| $read:expr;)*) => {$(
        impl<'a> Decode<'a> for $type {
            const WIRE: WireType = WireType::$wire;

            #[inline(always)]
            fn read(&mut self, $reader: &mut Reader<'a>) -> Result<()> {
                *self = $read;
                Ok(())
            }
        }
    )*};
}

scalars! {
    i8, I8, |reader| reader.byte()? as i8;
    i16, I16, |reader| reader.integer()?;
    i32, I32, |reader| reader.integer()?;
    i64, I64, |reader| reader.integer()?;
    f64, DOUBLE, |reader| f64::from_le_bytes(reader.take(8)?.try_into().expect("eight bytes"));
    &'a [u8], BINARY, |reader| reader.binary()?;
}

impl<'a> Decode<'a> for bool {
    const WIRE: WireType = WireType::TRUE;

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        // Writers disagree on whether false is 0 or 2.
        *self = match reader.byte()? {
            1 => true,
            0 | 2 => false,
            other => return Err(Error::damaged(format!("{other} is not a Thrift boolean"))),
        };
        Ok(())
    }

    #[inline(always)]
    fn accepts(wire: WireType, _: &Reader<'a>) -> bool {
        wire.is_bool()
    }

    #[inline(always)]
    fn read_field(&mut self, wire: WireType, _: &mut Reader<'a>) -> Result<()> {
        *self = wire == WireType::TRUE;
        Ok(())
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Option<T> {
    const WIRE: WireType = T::WIRE;
    const NAMES: Names = T::NAMES;

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        self.insert(T::default()).read(reader)
    }

    #[inline(always)]
    fn accepts(wire: WireType, reader: &Reader<'a>) -> bool {
        T::accepts(wire, reader)
    }

    #[inline(always)]
    fn read_field(&mut self, wire: WireType, reader: &mut Reader<'a>) -> Result<()> {
        self.insert(T::default()).read_field(wire, reader)
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Vec<T> {
    const WIRE: WireType = WireType::LIST;
    const NAMES: Names = T::NAMES;

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        let (_, length) = reader.list()?;
        *self = reader.room_for(length)?;
        (0..length).try_for_each(|_| self.push_mut(T::default()).read(reader))
    }

    #[inline]
    fn accepts(wire: WireType, reader: &Reader<'a>) -> bool {
        let mut ahead = *reader;
        // Some writers give an empty list no element type. A broken header is for `read` to report.
        wire == Self::WIRE && !ahead.list().is_ok_and(|(element, length)| length > 0 && !T::accepts(element, &ahead))
    }
}
