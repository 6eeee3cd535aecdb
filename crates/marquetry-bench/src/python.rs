//! Finding Python, and running this crate's scripts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::options::{Options, Suite};

/// A file in the crate's `python` folder.
pub fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(name)
}

/// The Python that was named, or else a virtual environment with the pinned requirements.
pub fn interpreter(options: &Options) -> Result<PathBuf> {
    if let Some(python) = &options.python {
        return Ok(python.clone());
    }
    let environment = options.scratch.join("venv");
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    let mut pip = Command::new(&python);
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"]).arg(script("requirements.txt"));
    if matches!(options.suite, Some(Suite::Wider)) {
        pip.arg("-r").arg(script("requirements-spark.txt"));
    }
    run(&mut pip)?;
    Ok(python)
}

/// Runs a script that writes tables into `folder`.
pub fn generate(options: &Options, name: &str, folder: &Path) -> Result<()> {
    run(Command::new(interpreter(options)?).arg(script(name)).arg(folder))
}

/// Standard output is kept for the report.
fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(std::io::stderr()).status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
