//! The flags that bound what a file may ask for.

use bytesize::ByteSize;
use clap::Args;
use marquetry::{Input, Limits};

const HEADING: &str = "Limits";

#[derive(Args, Clone, Copy, Default)]
pub struct LimitFlags {
    /// The largest footer [default: 1GiB]
    #[arg(long, value_name = "SIZE", help_heading = HEADING)]
    footer_limit: Option<ByteSize>,
    /// The deepest schema, up to 255 [default: 128]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    depth_limit: Option<u8>,
    /// The most columns in a file [default: 1000000]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    column_limit: Option<usize>,
    /// The largest page, stored or decompressed [default: 2GiB]
    #[arg(long, value_name = "SIZE", help_heading = HEADING)]
    page_limit: Option<ByteSize>,
    /// The most memory for decoding, such as 512MiB [default: 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = HEADING)]
    memory_limit: Option<ByteSize>,
}

impl LimitFlags {
    pub fn apply(&self, input: Input) -> Input {
        let usual = Limits::new();
        let memory = self.memory_limit.map(|size| size.as_u64().try_into().unwrap_or(usize::MAX));
        input.with_limits(
            usual
                .footer_bytes(self.footer_limit.map_or(usual.footer_bytes, |size| size.as_u64()))
                .schema_depth(self.depth_limit.map_or(usual.schema_depth, usize::from))
                .columns(self.column_limit.unwrap_or(usual.columns))
                .page_bytes(self.page_limit.map_or(usual.page_bytes, |size| size.as_u64()))
                .memory_bytes(memory.unwrap_or(usual.memory_bytes)),
        )
    }
}
