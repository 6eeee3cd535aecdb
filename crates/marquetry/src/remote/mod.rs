//! The async drivers. The core stays blocking: it runs on threads that may wait, while its bytes move on a runtime.

mod blocks;
mod fetcher;
pub(crate) mod runtime;
mod stream;
mod writer;

pub use fetcher::AsyncSource;
pub(crate) use fetcher::RemoteFile;
#[cfg(feature = "object-store")]
pub(crate) use fetcher::{lanes, of_length};
pub use stream::BatchStream;
pub use writer::AsyncWriter;
