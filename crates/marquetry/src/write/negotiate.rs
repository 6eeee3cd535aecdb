//! Resolving the options and the target into settings for each column, or refusing them.

use marquetry_base::{Bytes, Error, Result};
use marquetry_codec::Compression;
use marquetry_column::encodes;
use marquetry_column::write::{PageVersion, Settings};
use marquetry_compat::{Feature, Level, Support, Target};
use marquetry_crypto::{Algorithm, Encryptor};
use marquetry_format::schema::{Content, Node, Physical, Schema};
use marquetry_format::thrift::{CompressionCodec, Encoding};

use super::WriteOptions;
use crate::schema::find_columns;
use crate::schema::store::StoredColumn;

/// The encodings that may stand in for PLAIN. No type has more than two.
const ALTERNATIVES: [Encoding; 5] = [
    Encoding::ALP,
    Encoding::DELTA_BINARY_PACKED,
    Encoding::DELTA_LENGTH_BYTE_ARRAY,
    Encoding::DELTA_BYTE_ARRAY,
    Encoding::BYTE_STREAM_SPLIT,
];

pub(super) fn column_settings(options: &WriteOptions, schema: &Schema) -> Result<Vec<Settings>> {
    let target = &options.target;
    target.check()?;
    schema.fields().iter().try_for_each(|field| require_types(target, field, &mut Vec::new()))?;
    if options.settings.page_version == PageVersion::V2 {
        target.require(Feature::PageV2)?;
    }
    // Any dictionary may overflow, so a reader that cannot follow that gets none.
    let encoding = if target.offers(Feature::DictionaryFallback) { Encoding::RLE_DICTIONARY } else { Encoding::PLAIN };
    let is_modular = target.level > Level::ONE;
    if is_modular && !(options.seal && options.settings.checksums) {
        return Err(Error::usage("level 2 requires page checksums and the seal"));
    }
    let common = Settings {
        encoding,
        contests_dictionary: is_modular,
        compression: compression(options)?,
        skips_small_gains: is_modular && options.compression.is_none(),
        indexes_single_page: !is_modular,
        ..options.settings
    };
    let with_alternatives = |physical| Settings { alternatives: alternatives(target, physical), ..common };
    let mut settings: Vec<_> = schema.columns().iter().map(|column| with_alternatives(column.physical)).collect();
    let names: Vec<&str> = options.encodings.iter().map(|(name, _)| &**name).collect();
    for (found, (name, encoding)) in find_columns(schema, &names)?.into_iter().zip(&options.encodings) {
        for column in found.columns {
            let feature = Feature::of_encoding(encoding.thrift(), schema.columns()[column].physical);
            let fallback = (feature == Feature::RleDictionary).then_some(Feature::DictionaryFallback);
            [feature]
                .into_iter()
                .chain(fallback)
                .try_for_each(|it| target.require(it))
                .map_err(|error| error.in_column(name))?;
            (settings[column].encoding, settings[column].contests_dictionary) = (encoding.thrift(), false);
        }
    }
    for found in find_columns(schema, &options.bloom_filters.iter().map(String::as_str).collect::<Vec<_>>())? {
        target.require(Feature::BloomFilter)?;
        settings[found.columns].iter_mut().for_each(|column| column.bloom_filter = true);
    }
    Ok(settings)
}

/// Puts any experiments into `settings`, and gives the footer's entry that names them.
pub(super) fn experiments(
    options: &WriteOptions,
    schema: &Schema,
    columns: &[StoredColumn],
    settings: &mut [Settings],
) -> Result<Option<(Bytes, Option<Bytes>)>> {
    if options.experiments.0.is_empty() {
        return Ok(None);
    }
    let named = find_columns(schema, &options.encodings.iter().map(|(name, _)| &**name).collect::<Vec<_>>())?;
    let is_free = |column: usize| !columns[column].ordered && named.iter().all(|it| !it.columns.contains(&column));
    options.experiments.apply(&options.target, schema, settings, is_free)
}

pub(super) fn encryptor(options: &WriteOptions, schema: &Schema) -> Result<Option<Encryptor>> {
    if options.is_from_decrypted && options.encryption.is_none() {
        return Err(Error::usage(
            "the input is encrypted, so choose the output's encryption with --encrypt, or plaintext with --decrypt \
            (WriteOptions::encryption)",
        ));
    }
    let Some(Some(encryption)) = &options.encryption else { return Ok(None) };
    options.target.require(Feature::Encryption)?;
    let named: Vec<_> = find_columns(schema, &encryption.column_names())?.into_iter().map(|it| it.columns).collect();
    let encryptor = Encryptor::new(encryption.clone(), schema.columns().len(), &named)?;
    if options.target.level > Level::ONE
        && (encryptor.has_plaintext_footer() || encryptor.scheme().algorithm != Algorithm::Gcm)
    {
        return Err(Error::usage("at level 2 the footer is always encrypted, and the algorithm is always AES-GCM"));
    }
    Ok(Some(encryptor))
}

fn compression(options: &WriteOptions) -> Result<Compression> {
    let feature = |compression: Compression| Feature::of_codec(CompressionCodec(compression.codec().id()));
    if let Some(asked) = options.compression {
        return feature(asked).map_or(Ok(()), |feature| options.target.require(feature)).map(|()| asked);
    }
    // Level 2 compresses fewer bytes, and so can afford to try harder.
    if options.target.level > Level::ONE {
        return Ok(Compression::Zstd(3));
    }
    let offered = |compression: &Compression| feature(*compression).is_none_or(|it| options.target.offers(it));
    Ok([Compression::default(), Compression::Snappy].into_iter().find(offered).unwrap_or(Compression::None))
}

fn alternatives(target: &Target, physical: Physical) -> [Option<Encoding>; 2] {
    let mut offered = ALTERNATIVES.into_iter().filter(|&encoding| {
        physical != Physical::Fixed(0)
            && encodes(encoding, physical)
            && target.offers(Feature::of_encoding(encoding, physical))
    });
    [offered.next(), offered.next()]
}

fn require_types<'a>(target: &Target, node: &'a Node, path: &mut Vec<&'a str>) -> Result<()> {
    path.push(&node.name);
    let physical = if let Content::Leaf(physical) = node.content { Some(physical) } else { None };
    // A type that we only carry over from another file concerns nobody but the named readers.
    let matters = |feature: &Feature| feature.support() == Support::Write || !target.readers.is_empty();
    let features = Feature::of_type(node.annotation.as_ref(), physical).into_iter().chain(Feature::of_nesting(node));
    for feature in features.filter(matters) {
        target.require(feature).map_err(|error| error.in_column(path.join(".")))?;
    }
    node.children().iter().try_for_each(|child| require_types(target, child, path))?;
    path.pop();
    Ok(())
}
