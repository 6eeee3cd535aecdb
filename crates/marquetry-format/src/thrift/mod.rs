//! The format's Thrift structs, in the compact protocol.
//!
//! - Strings and binaries borrow from the input, and neither is checked for UTF-8.
//! - Enums are open: any number decodes. So are unions, through their `Unrecognized` and `Empty` variants.
//! - Unknown fields are skipped, and so are known ids that have another wire type.
//! - Defaults are not applied: an absent optional field is `None`.
//!
//! Errors carry no offset, because only the caller knows where the bytes lie in the file.

#[macro_use]
mod macros;

mod decode;
mod encode;
mod generated;
pub mod level2;
mod member;
pub mod raw;
mod reader;
mod skip;

pub use decode::{Decode, missing_field};
pub use generated::*;
pub use member::Member;
pub use reader::{Reader, WireType};
pub use skip::Observer;
