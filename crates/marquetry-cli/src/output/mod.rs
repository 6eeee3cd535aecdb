//! Standard output and standard error, and the forms that rows take there.

mod console;
pub mod grid;
#[cfg(unix)]
mod interrupt;
pub mod ipc;
pub mod jsonl;
pub mod map;
pub mod progress;
pub mod table;
mod target;
pub mod text;

pub use console::Console;
pub use target::Target;
