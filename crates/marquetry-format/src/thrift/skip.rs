//! Passing over values without decoding them.

use std::ops::Range;

use marquetry_base::{Error, Result};

use super::reader::{MAX_VARINT, Reader, WireType, varint_too_long};

/// How deep unknown values may nest. The format's own structs need fewer than ten levels.
pub(super) const MAX_DEPTH: usize = 64;

/// Learns which bytes had no say in a skip. Every byte that it is not told of may have had one.
pub trait Observer {
    /// Only the top bits of these bytes were looked at.
    fn varint(&mut self, _range: Range<usize>) {}

    /// These bytes were not looked at.
    fn payload(&mut self, _range: Range<usize>) {}
}

impl Observer for () {}

impl Reader<'_> {
    /// Passes over the value of a field whose header has just been read.
    pub fn skip(&mut self, wire: WireType) -> Result<()> {
        if wire.is_bool() { Ok(()) } else { self.skip_value(wire, 0, &mut ()) }
    }

    /// Passes over a struct. The observer's ranges count from the start of the reader's bytes.
    pub fn skip_struct(&mut self, observer: &mut impl Observer) -> Result<()> {
        self.skip_structs(1, 0, observer)
    }

    /// A struct within a struct needs only a counter, so this is one loop. Only collections recurse.
    fn skip_structs(&mut self, count: usize, depth: usize, observer: &mut impl Observer) -> Result<()> {
        self.in_registers(|reader| {
            for _ in 0..count {
                let mut inner = deeper(depth)?;
                while inner > depth {
                    match reader.field(0)? {
                        None => inner -= 1,
                        Some((_, WireType::STRUCT)) => inner = deeper(inner)?,
                        Some((_, WireType::TRUE | WireType::FALSE)) => {}
                        Some((_, wire)) => reader.skip_value(wire, inner, observer)?,
                    }
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn skip_value(&mut self, wire: WireType, depth: usize, observer: &mut impl Observer) -> Result<()> {
        let payload = match wire {
            WireType::I16 | WireType::I32 | WireType::I64 => return self.skip_varint(observer),
            WireType::BINARY => self.binary()?,
            WireType::TRUE | WireType::FALSE | WireType::I8 => self.take(1)?,
            WireType::DOUBLE => self.take(8)?,
            WireType::UUID => self.take(16)?,
            _ => return self.in_registers(|reader| reader.skip_container(wire, depth, observer)),
        };
        observer.payload(self.position - payload.len()..self.position);
        Ok(())
    }

    fn skip_container(&mut self, wire: WireType, depth: usize, observer: &mut impl Observer) -> Result<()> {
        let inner = deeper(depth)?;
        match wire {
            WireType::STRUCT => self.skip_structs(1, depth, observer),
            WireType::LIST | WireType::SET => match self.list()? {
                (WireType::STRUCT, length) => self.skip_structs(length, inner, observer),
                (element, length) => (0..length).try_for_each(|_| self.skip_value(element, inner, observer)),
            },
            WireType::MAP => {
                let (types, length) = self.map()?;
                (0..2 * length).try_for_each(|index| self.skip_value(types[index % 2], inner, observer))
            }
            _ => Err(wire.invalid()),
        }
    }

    #[inline(always)]
    fn skip_varint(&mut self, observer: &mut impl Observer) -> Result<()> {
        let start = self.position;
        for _ in 0..MAX_VARINT {
            if self.byte()? < 0x80 {
                observer.varint(start..self.position);
                return Ok(());
            }
        }
        Err(varint_too_long())
    }

    /// Works on a copy. A reader whose address is passed on must live in memory, which slows every byte.
    #[inline(always)]
    fn in_registers(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut copy = *self;
        let result = work(&mut copy);
        self.position = copy.position;
        result
    }
}

#[inline(always)]
pub(super) fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(too_deep()) }
}

#[cold]
fn too_deep() -> Error {
    Error::damaged(format!("Thrift values nest more than {MAX_DEPTH} deep"))
}
