//! The statistics of a column's chunks.

use std::collections::HashMap;

use marquetry_base::{Bytes, Result};
use marquetry_format::thrift::level2::{self as stored, ChunkGeospatialStatistics};
use marquetry_format::thrift::{ColumnMetaData, GeospatialStatistics, SizeStatistics, Statistics};

use super::series::{Parts, Series};

pub(super) struct ColumnStatistics {
    /// Of nulls, NaNs, distinct values and the bytes of byte arrays.
    counts: [Series; 4],
    /// The lower and the upper, and whether each is exact.
    bounds: [(Parts, Bytes, Series); 2],
    /// Of repetition and of definition levels.
    histograms: [(Parts, Vec<i64>); 2],
    geospatial: HashMap<i32, GeospatialStatistics>,
}

impl ColumnStatistics {
    /// The deprecated pair of bounds has no place here.
    pub fn encode<'a>(chunks: &[&'a ColumnMetaData<'a>], out: &mut Vec<u8>) {
        let statistics = || chunks.iter().map(|chunk| chunk.statistics.as_ref());
        let sizes = || chunks.iter().map(|chunk| chunk.size_statistics.as_ref());
        let counts = |count: fn(&Statistics) -> Option<i64>| Series::encode_optional(statistics().map(|it| count(it?)));
        let values = |bound: fn(&Statistics<'a>) -> Option<&'a [u8]>| Parts::encode(statistics().map(|it| bound(it?)));
        let (mins, maxes) = (values(|it| it.min_value), values(|it| it.max_value));
        let [mins, maxes] = [
            (&mins, counts(|it| it.is_min_value_exact.map(i64::from))),
            (&maxes, counts(|it| it.is_max_value_exact.map(i64::from))),
        ]
        .map(|(values, is_exact)| {
            values.as_ref().map(|(lengths, bytes)| stored::Bounds { lengths: lengths.clone(), bytes, is_exact })
        });
        let histograms = |histogram: fn(&SizeStatistics) -> Option<&[i64]>| {
            Parts::encode(sizes().map(|it| histogram(it?)))
                .map(|(lengths, counts)| stored::Histograms { lengths, counts })
        };
        let geospatial = (0..).zip(chunks).filter_map(|(row_group, chunk)| {
            Some(ChunkGeospatialStatistics { row_group, statistics: chunk.geospatial_statistics.clone()? })
        });
        let module = stored::ColumnStatistics {
            null_counts: counts(|it| it.null_count),
            nan_counts: counts(|it| it.nan_count),
            distinct_counts: counts(|it| it.distinct_count),
            mins,
            maxes,
            unencoded_byte_array_data_bytes: Series::encode_optional(
                sizes().map(|it| it?.unencoded_byte_array_data_bytes),
            ),
            repetition_level_histograms: histograms(|it| it.repetition_level_histogram.as_deref()),
            definition_level_histograms: histograms(|it| it.definition_level_histogram.as_deref()),
            geospatial: Some(geospatial.collect::<Vec<_>>()).filter(|all| !all.is_empty()),
        };
        module.encode(out);
    }

    pub fn decode(bytes: &Bytes, row_groups: usize) -> Result<Self> {
        let (module, _) = stored::ColumnStatistics::decode(bytes)?;
        let bounds = |bounds: Option<stored::Bounds>| -> Result<_> {
            let Some(it) = bounds else { return Ok(Default::default()) };
            let parts = Parts::decode(it.lengths, it.bytes.len(), row_groups)?;
            Ok((parts, bytes.slice_ref(it.bytes), Series::decode(it.is_exact)))
        };
        let histograms = |histograms: Option<stored::Histograms>| -> Result<_> {
            let Some(it) = histograms else { return Ok(Default::default()) };
            Ok((Parts::decode(it.lengths, it.counts.len(), row_groups)?, it.counts))
        };
        let counts =
            [module.null_counts, module.nan_counts, module.distinct_counts, module.unencoded_byte_array_data_bytes];
        Ok(Self {
            counts: counts.map(Series::decode),
            bounds: [bounds(module.mins)?, bounds(module.maxes)?],
            histograms: [
                histograms(module.repetition_level_histograms)?,
                histograms(module.definition_level_histograms)?,
            ],
            geospatial: module.geospatial.into_iter().flatten().map(|it| (it.row_group, it.statistics)).collect(),
        })
    }

    pub fn add_to<'a>(&'a self, chunk: &mut ColumnMetaData<'a>, row_group: usize) {
        let [null_count, nan_count, distinct_count, unencoded_byte_array_data_bytes] =
            self.counts.each_ref().map(|counts| counts.optional(row_group));
        let [(min_value, is_min_value_exact), (max_value, is_max_value_exact)] =
            self.bounds.each_ref().map(|(parts, bytes, is_exact)| {
                (parts.get(row_group).map(|range| &bytes[range]), is_exact.optional(row_group).map(|flag| flag == 1))
            });
        let [repetition_level_histogram, definition_level_histogram] =
            self.histograms.each_ref().map(|(parts, counts)| parts.get(row_group).map(|range| counts[range].to_vec()));
        let statistics = Statistics {
            null_count,
            nan_count,
            distinct_count,
            min_value,
            max_value,
            is_min_value_exact,
            is_max_value_exact,
            ..Statistics::default()
        };
        let sizes =
            SizeStatistics { unencoded_byte_array_data_bytes, repetition_level_histogram, definition_level_histogram };
        chunk.statistics = Some(statistics).filter(|it| *it != Statistics::default());
        chunk.size_statistics = Some(sizes).filter(|it| *it != SizeStatistics::default());
        chunk.geospatial_statistics = row_group.try_into().ok().and_then(|it| self.geospatial.get(&it)).cloned();
    }
}
