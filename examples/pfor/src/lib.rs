#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod decode;
mod encode;

use marquetry::experiment::{Buffer, Change, Decoded, Physical, Pool, ValueEncoding};
use marquetry::{Bytes, Experiment, Result};

use crate::decode::Decoder;
use crate::encode::encode;

/// The experiment, under the number that the proposal asks for. An older reader loses only the chunks that have it.
pub static PFOR: Experiment = Experiment::encoding("pfor-579", 11, Change::AddEverywhere, &Pfor);

/// The one packing mode that the proposal defines.
const BIT_PACKED: u8 = 0;

/// The encoding itself.
#[derive(Debug)]
pub struct Pfor;

impl ValueEncoding for Pfor {
    fn suits(&self, physical: Physical) -> bool {
        matches!(physical, Physical::Int32 | Physical::Int64)
    }

    fn encode(&self, physical: Physical, plain: &[u8], _count: usize, out: &mut Buffer) -> Result<()> {
        match physical {
            Physical::Int32 => encode::<u32>(bytemuck::cast_slice(plain), out),
            _ => encode::<u64>(bytemuck::cast_slice(plain), out),
        }
    }

    fn decode(&self, physical: Physical, data: Bytes, _pool: &Pool) -> Result<Decoded> {
        Ok(Decoded::Fixed(match physical {
            Physical::Int32 => Box::new(Decoder::<u32>::new(data)?),
            _ => Box::new(Decoder::<u64>::new(data)?),
        }))
    }
}
