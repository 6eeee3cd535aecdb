//! `ARROW:schema`: the writer's Arrow schema, as base64 of an IPC message in the key-value metadata.

use arrow_ipc::writer::{DictionaryTracker, IpcDataGenerator, IpcWriteOptions};
use arrow_schema::Schema;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use marquetry_base::{Error, Result};
use marquetry_footer::Footer;

pub(crate) const KEY: &str = "ARROW:schema";
const CONTINUATION: [u8; 4] = [0xFF; 4];

pub(crate) fn find(footer: &Footer) -> Option<&[u8]> {
    footer.key_values().iter().find(|(key, _)| key == KEY).and_then(|(_, value)| value.as_deref())
}

/// The hint, unless there is none or it has a type that Arrow's Rust crates lack.
pub(super) fn read(footer: &Footer) -> Result<Option<Schema>> {
    let Some(text) = find(footer) else { return Ok(None) };
    let damaged = || Error::damaged(format!("the {KEY} metadata cannot be decoded")).at_offset(footer.offset());
    let bytes = BASE64_STANDARD.decode(text).map_err(|_| damaged())?;
    // Writers put a marker and a length before the message, or a length, or nothing.
    let starts: &[usize] = if bytes.starts_with(&CONTINUATION) { &[8] } else { &[4, 0] };
    let parse = |start: &usize| arrow_ipc::root_as_message(bytes.get(*start..)?).ok()?.header_as_schema();
    Ok(arrow_ipc::convert::try_fb_to_schema(starts.iter().find_map(parse).ok_or_else(damaged)?).ok())
}

pub(crate) fn write(schema: &Schema) -> String {
    // The schema's metadata has keys of its own in the footer, but PyArrow looks for it here.
    let message = IpcDataGenerator::default()
        .schema_to_bytes_with_dictionary_tracker(schema, &mut DictionaryTracker::new(true), &IpcWriteOptions::default())
        .ipc_message;
    BASE64_STANDARD.encode([&CONTINUATION[..], &(message.len() as u32).to_le_bytes(), &message].concat())
}
