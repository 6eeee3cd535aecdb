//! `marq checksum`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use clap::Args;
use marquetry::{FileAlgorithm, FileChecksum, Input, Location, Result};
use serde_json::json;

use crate::input::ObjectReader;
use crate::output::Console;

#[derive(Args)]
pub struct Checksum {
    /// Any file
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The algorithm
    #[arg(long, value_name = "crc32c|crc64nvme", default_value = "crc64nvme")]
    algorithm: FileAlgorithm,
    /// Print JSON, which also has the little-endian form that Azure shows
    #[arg(long)]
    json: bool,
}

impl Checksum {
    pub fn run(&self, console: &mut Console) -> Result<()> {
        let mut sum = FileChecksum::new(self.algorithm);
        let location = Location::from(&self.path);
        let open = || -> Result<Box<dyn Read>> {
            Ok(match location.is_local() {
                true => Box::new(File::open(&self.path)?),
                false => Box::new(ObjectReader::new(&Input::open(&location)?.ignore_sidecar())),
            })
        };
        let read = open().and_then(|file| Ok(io::copy(&mut BufReader::with_capacity(256 << 10, file), &mut sum)?));
        read.map_err(|error| error.in_file(&location))?;
        if !self.json {
            return Ok(console.line(sum)?);
        }
        let (path, algorithm) = (location.to_string(), self.algorithm.to_string());
        console.json(&json!({"path": path, "algorithm": algorithm, "checksum": sum.to_string(), "little_endian": sum.little_endian()}))
    }
}
