//! Turns an input of a target that takes files, on standard input, into the Parquet file that it stands for.

use std::io::{self, Read, Write};

fn main() -> io::Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    io::stdout().write_all(&marquetry_fuzz::parts::assemble(&input))
}
