//! Writes the seeds of each target that is named into its folder under the first argument.

use std::path::Path;
use std::{env, fs, io};

// An instrumented build needs its hooks.
#[cfg(feature = "libfuzzer")]
use libfuzzer_sys as _;

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (corpora, names) = arguments.split_first().ok_or_else(|| io::Error::other("usage: seed FOLDER TARGET..."))?;
    for target in marquetry_fuzz::TARGETS.iter().filter(|target| names.contains(&target.name.into())) {
        let corpus = Path::new(corpora).join(target.name);
        fs::create_dir_all(&corpus)?;
        for (index, seed) in (target.seeds)().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
