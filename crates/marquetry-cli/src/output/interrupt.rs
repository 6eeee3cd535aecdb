//! Clearing away unfinished output when the command is told to stop.

use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// From now on the first signal abandons the output before it ends the process. A second one ends it at once.
pub fn abandon_on_signal() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::spawn(move || {
        for (count, signal) in signals.forever().enumerate() {
            thread::spawn(move || {
                if count == 0 {
                    marquetry::abandon_writes();
                }
                emulate_default_handler(signal)
            });
        }
    });
    Ok(())
}
