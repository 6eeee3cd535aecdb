//! Applying the experiments that a writer was given to its columns.

use marquetry_base::{Bytes, Error, Result};
use marquetry_codec::Compression;
use marquetry_column::write::Settings;
use marquetry_compat::Target;
use marquetry_format::schema::Schema;
use marquetry_format::thrift::Encoding;

use super::{Addition, Declaration, Experiment, Hook, InFile, Physical};
use crate::schema::find_columns;

/// The experiments of a write in the order given, each with the field that it is kept to, if any.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chosen(pub Vec<(&'static Experiment, Option<String>)>);

impl Chosen {
    /// Each once, though it may have been given for several fields.
    pub fn distinct(&self) -> Vec<&'static Experiment> {
        let mut distinct: Vec<&Experiment> = Vec::new();
        for &(experiment, _) in &self.0 {
            if !distinct.iter().any(|&seen| std::ptr::eq(seen, experiment)) {
                distinct.push(experiment);
            }
        }
        distinct
    }

    /// Changes the settings of each column that an experiment concerns. An encoding that is kept to no field takes only
    /// the columns that `is_free` gives up. Returns the footer's entry that names the experiments in use.
    pub fn apply(
        &self,
        target: &Target,
        schema: &Schema,
        settings: &mut [Settings],
        is_free: impl Fn(usize) -> bool,
    ) -> Result<Option<(Bytes, Option<Bytes>)>> {
        let mut declarations: Vec<_> = self.distinct().into_iter().map(Experiment::declaration).collect();
        target.require_experiments(&declarations)?;
        if declarations.len() > InFile::MOST {
            return Err(Error::limit(format!("a file can have {} experiments at most", InFile::MOST)));
        }
        for &(Experiment { declaration, hook }, ref field) in &self.0 {
            let columns = match field {
                Some(name) => find_columns(schema, &[name])?.remove(0).columns,
                None => 0..settings.len(),
            };
            for column in columns {
                let (settings, physical) = (&mut settings[column], schema.columns()[column].physical);
                match (hook, declaration.addition) {
                    (Hook::Codec(custom), _) => settings.compression = Compression::Custom(custom),
                    (&Hook::Encoding(encoding), Addition::Encoding(id))
                        if field.is_some()
                            || (physical != Physical::Fixed(0) && encoding.suits(physical) && is_free(column)) =>
                    {
                        (settings.encoding, settings.custom) = (Encoding(id), Some(encoding));
                    }
                    _ => {}
                }
            }
        }
        declarations.retain(|it| match it.addition {
            Addition::Encoding(id) => settings.iter().any(|column| column.encoding.0 == id),
            Addition::Codec(id) => settings.iter().any(|column| column.compression.codec().id() == id),
            Addition::Module => true,
        });
        Ok((!declarations.is_empty()).then(|| (Declaration::KEY.into(), Some(Declaration::list(declarations).into()))))
    }
}
