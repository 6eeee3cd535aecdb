//! Running a test again in a process of its own, which can be capped or killed.

use std::process::Command;
use std::{env, thread};

const TASK: &str = "MARQUETRY_TEST_TASK";

/// What this process was started to do, if it is such a child.
pub fn task() -> Option<String> {
    env::var(TASK).ok()
}

/// The current test with `task`, after the shell has run `setup`.
pub fn command(setup: &str, task: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{setup} && exec \"$0\" \"$@\"")).arg(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(TASK, task);
    // Each thread's stack and arena count against a cap on addresses, so the machine must not decide their number.
    command.env("RAYON_NUM_THREADS", "2").env("MALLOC_ARENA_MAX", "1");
    command
}

/// Runs that, and gives what it printed. It must pass.
#[track_caller]
pub fn run(setup: &str, task: &str) -> String {
    let output = command(setup, task).output().unwrap();
    let (text, errors) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && text.contains("1 passed"), "{setup}: {}\n{text}{errors}", output.status);
    text
}

/// Does the current test's `work` in a process that has 1 GiB of addresses.
#[track_caller]
pub fn capped(work: impl FnOnce()) {
    if task().is_some() { work() } else { drop(run("ulimit -v 1048576", "capped")) }
}
