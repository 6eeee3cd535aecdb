//! A damaged sealed file fails or reads the same, and is never called intact.

use marquetry::ParquetFile;
use marquetry_audit::{Verdict, verify};

use crate::damage::{Damage, fails_or_reads_the_same};
use crate::{samples, spelled};

/// Checks one input.
pub fn run(data: &[u8]) {
    let Some((_, damaged)) = spelled::<Damage>(data).and_then(|damage| damage.apply(&samples::PLAIN)) else { return };
    let input = samples::bounded(damaged);
    let Ok(file) = ParquetFile::new(input.clone()) else { return };
    // Faults in both of the seal's magics leave a file like any unsealed one.
    if file.footer().seal().is_some() {
        fails_or_reads_the_same(&file);
    }
    assert_ne!(verify(&input, &Default::default()).unwrap().verdict, Verdict::Intact);
}
