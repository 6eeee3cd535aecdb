//! Choosing a chunk's encoding from a sample of its values.

use marquetry_base::{Pool, Result};
use marquetry_encoding::dictionary;
use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;

use super::Settings;
use super::dictionary::Dictionary;
use super::values::PlainValues;

/// The bytes of PLAIN values by which encodings are compared.
pub(super) const SAMPLE: usize = 64 << 10;
/// Compressing so few bytes costs more time than all else that their page takes, and hardly ever gains.
const FEW_BYTES: usize = 64;
/// A dictionary that has begun to pay is taken to serve this many times the values that it has seen.
const DICTIONARY_REUSE: usize = 4;

/// What `compressed` bytes count for when decompressing them to `len` takes time that is worth saving.
pub(super) fn handicapped(compressed: usize, len: usize) -> usize {
    compressed + compressed / 8 + len / 128
}

/// What a page of these bytes costs: its size as it would be stored.
fn cost(page: &[u8], settings: &Settings, pool: &Pool) -> Result<usize> {
    if settings.skips_small_gains && page.len() <= FEW_BYTES {
        return Ok(page.len());
    }
    let compressed = settings.compression.compress(page, &mut pool.take(settings.compression.bound(page.len()))?)?;
    Ok(if settings.skips_small_gains { page.len().min(handicapped(compressed, page.len())) } else { compressed })
}

/// The cost of the first of `values` in the cheapest of PLAIN and the alternatives, and which that is.
pub(super) fn cheapest(values: &PlainValues, settings: &Settings, pool: &Pool) -> Result<(usize, Encoding)> {
    let cost = |encoding| cost(&values.sample(encoding)?, settings, pool);
    // PLAIN is the fastest to read, so another has to be clearly smaller. Shared prefixes are the slowest.
    let mut best = (cost(Encoding::PLAIN)? * 19 / 20, Encoding::PLAIN);
    for encoding in settings.alternatives.into_iter().flatten() {
        let slowness = if encoding == Encoding::DELTA_BYTE_ARRAY { 24 } else { 20 };
        best = best.min((cost(encoding)? * slowness / 20, encoding));
    }
    Ok(best)
}

/// The encoding that is clearly cheaper than `dictionary` for the values of these `codes`, if there is one.
pub(super) fn rival(
    dictionary: &Dictionary,
    codes: &[u32],
    physical: Physical,
    settings: &Settings,
    pool: &Pool,
) -> Result<Option<Encoding>> {
    let codes = &codes[..codes.len().min(SAMPLE * dictionary.len() / dictionary.size().max(1))];
    let (mut values, mut entries, mut coded) =
        (PlainValues::new(physical, pool), PlainValues::new(physical, pool), pool.empty());
    dictionary.with_values(codes, |sample| values.push(sample))?;
    dictionary.with_entries(|all| entries.push(all))?;
    dictionary::encode(codes, dictionary.len(), &mut coded)?;
    let first_entries = entries.sample(Encoding::PLAIN)?;
    let whole =
        cost(&first_entries, settings, pool)? as f64 * entries.size() as f64 / first_entries.len().max(1) as f64;
    let share = whole * codes.len() as f64 / (DICTIONARY_REUSE * dictionary.values()).max(1) as f64;
    let (cheapest, encoding) = cheapest(&values, settings, pool)?;
    Ok((cheapest * 21 / 20 < cost(&coded, settings, pool)? + share as usize).then_some(encoding))
}
