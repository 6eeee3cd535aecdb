//! Encodings that the format does not have.

use std::fmt::Debug;

use marquetry_base::{Buffer, Bytes, Error, Pool, Result};
use marquetry_encoding::FixedDecoder;
use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;

use crate::plain_width;

/// The two directions of an experimental encoding. It sees the values of one page, without nulls.
pub trait ValueEncoding: Debug + Sync {
    /// Whether it is defined for values of this type. The other methods get no other type.
    fn suits(&self, physical: Physical) -> bool;

    /// Appends `count` values to `out`. They come in the PLAIN encoding, and numbers are aligned.
    fn encode(&self, physical: Physical, plain: &[u8], count: usize, out: &mut Buffer) -> Result<()>;

    /// Opens what `encode` wrote, which may be damaged. Memory from `pool` counts against the read's limit.
    fn decode(&self, physical: Physical, data: Bytes, pool: &Pool) -> Result<Decoded>;
}

/// The values of a page in an experimental encoding.
///
/// Byte arrays come only as PLAIN, because Arrow trusts their offsets and their UTF-8, and so those are checked here.
pub enum Decoded {
    /// All of them, in the PLAIN encoding. This serves any type, at the cost of a copy.
    Plain(Bytes),
    /// A decoder that fills the reader's buffers and can skip, as the format's own do. For values of one width.
    Fixed(Box<dyn FixedDecoder>),
}

/// A number that a file gives to an experimental encoding. It holds even if the format has since assigned the number.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The number.
    pub id: Encoding,
    /// The experiment's name.
    pub name: String,
    /// The encoding of that name, if the reader has it.
    pub encoding: Option<&'static dyn ValueEncoding>,
}

impl Claim {
    pub(crate) fn decode(&self, physical: Physical, data: Bytes, pool: &Pool) -> Result<Decoded> {
        let name = &self.name;
        let Some(encoding) = self.encoding else {
            let message = format!("values have the encoding of the experiment \"{name}\", which this reader lacks");
            return Err(Error::unsupported(message));
        };
        if !encoding.suits(physical) {
            return Err(Error::damaged(format!("\"{name}\" is not an encoding of {physical} values")));
        }
        match encoding.decode(physical, data, pool)? {
            Decoded::Fixed(_) if plain_width(physical).is_none() => {
                Err(Error::usage(format!("\"{name}\" must decode {physical} values to PLAIN")))
            }
            decoded => Ok(decoded),
        }
    }
}
