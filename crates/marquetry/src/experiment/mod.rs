//! Trying out a change to the format from outside this crate. `docs/prototyping.md` is the guide.

mod module;
mod read;
mod write;

use std::borrow::Cow;

pub use marquetry_base::{Buffer, Pool};
pub use marquetry_codec::Compressor;
use marquetry_codec::Custom;
pub use marquetry_column::custom::{Decoded, ValueEncoding};
pub use marquetry_compat::{Addition, Change, Declaration};
pub use marquetry_encoding::{FixedDecoder, Spare};
pub use marquetry_format::schema::Physical;
pub use marquetry_format::thrift::FileMetaData;

pub(crate) use self::module::Modules;
pub use self::module::{FooterModule, ModuleWriter};
pub(crate) use self::read::InFile;
pub(crate) use self::write::Chosen;

/// An encoding, a codec or a footer module that the format does not have. Keep it in a `static`, and give it to
/// [`WriteOptions::experiment`](crate::WriteOptions::experiment) and
/// [`Input::with_experiment`](crate::Input::with_experiment).
///
/// A file is decoded only by an experiment of the name that wrote it, so change the name whenever the layout changes.
#[derive(Debug)]
pub struct Experiment {
    declaration: Declaration,
    hook: Hook,
}

#[derive(Debug)]
enum Hook {
    Encoding(&'static dyn ValueEncoding),
    Codec(Custom),
    Module(&'static dyn FooterModule),
}

impl Experiment {
    /// An encoding of values, with the number that pages give it.
    pub const fn encoding(name: &'static str, id: i32, change: Change, encoding: &'static dyn ValueEncoding) -> Self {
        Self::new(name, Addition::Encoding(id), change, Hook::Encoding(encoding))
    }

    /// A codec, with the number that chunks give it.
    pub const fn codec(name: &'static str, id: i32, change: Change, compressor: &'static dyn Compressor) -> Self {
        Self::new(name, Addition::Codec(id), change, Hook::Codec(Custom { name, id, compressor }))
    }

    /// A module of the level 2 footer. Unless it is ignorable, a reader without it refuses the file.
    pub const fn module(name: &'static str, change: Change, module: &'static dyn FooterModule) -> Self {
        Self::new(name, Addition::Module, change, Hook::Module(module))
    }

    const fn new(name: &'static str, addition: Addition, change: Change, hook: Hook) -> Self {
        Self { declaration: Declaration { name: Cow::Borrowed(name), addition, change }, hook }
    }

    /// Its name, number and kind of change.
    pub fn declaration(&self) -> &Declaration {
        &self.declaration
    }
}
