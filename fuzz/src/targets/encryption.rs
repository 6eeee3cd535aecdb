//! A module decrypts only as what it was encrypted as, and only if it is unchanged. A damaged encrypted file fails or
//! reads the same, though it has no checksum.

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use marquetry::{Bytes, Input, ParquetFile};
use marquetry_crypto::{Algorithm, Decryptor, Module, Scheme, first_module_len};

use crate::damage::{Damage, fails_or_reads_the_same};
use crate::{samples, spelled};

#[derive(Arbitrary)]
enum Case<'a> {
    Module { ctr: bool, chunk: [u16; 2], page: u16, flip: u16, file_id: [u8; 8], bytes: &'a [u8] },
    File(Damage),
}

/// Level 2 cannot be without its checksums.
static FILES: LazyLock<Vec<Bytes>> = LazyLock::new(|| {
    let [hidden, signed, modular] = samples::encrypting();
    samples::written([hidden.checksums(false), signed.checksums(false), modular])
});

/// Checks one input.
pub fn run(data: &[u8]) {
    match spelled(data) {
        Some(Case::Module { ctr, chunk, page, flip, file_id, bytes }) => {
            let algorithm = if ctr { Algorithm::GcmCtr } else { Algorithm::Gcm };
            let scheme = Scheme { algorithm, aad_prefix: None, needs_aad_prefix: false, file_id: &file_id };
            let keys = samples::keys().allow_unauthenticated_pages(true);
            let cipher = Decryptor::new(keys, scheme, &[]).unwrap().footer().unwrap();
            let (Ok(cipher), Ok([header, body])) =
                (cipher.for_chunk(chunk[0].into(), chunk[1].into()), Module::data_page(page.into()))
            else {
                return;
            };
            for (module, other) in [(header, Module::COLUMN_INDEX), (body, header)] {
                let mut stored = cipher.encrypt(module, bytes).unwrap();
                assert_eq!(first_module_len(&stored), Some((bytes.len() + cipher.overhead(module)) as u64));
                assert_eq!(cipher.decrypt(module, &stored).unwrap(), bytes);
                assert!(cipher.decrypt(other, &stored).is_err());
                let at = usize::from(flip) % stored.len();
                stored[at] ^= 1;
                for forged in [&stored, bytes] {
                    assert!(cipher.decrypt(module, forged).is_err() || !cipher.authenticates(module));
                }
            }
        }
        Some(Case::File(damage)) => {
            let Some((_, damaged)) = damage.apply(&FILES) else { return };
            if let Ok(file) = ParquetFile::new(Input::from_bytes(damaged).with_keys(samples::keys())) {
                fails_or_reads_the_same(&file);
            }
        }
        None => {}
    }
}
