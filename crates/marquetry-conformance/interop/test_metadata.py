"""The peers trust Marquetry's statistics and checksums, so those must match the data."""

import math
import operator

import layout
import marq
import peers
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tables

LONGEST_BOUND = 64
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}


def raw_values(column: pa.ChunkedArray) -> list:
    """The values that have a place in the order: neither null nor NaN."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.type_for_alias(f"int{column.type.bit_width}"))
    elif column.type == pa.uuid():
        column = column.cast(pa.binary(16))
    return [it for it in column.to_pylist() if it is not None and not (isinstance(it, float) and math.isnan(it))]


def raw_bounds(statistics: pq.Statistics, kind: pa.DataType) -> list:
    if kind == pa.float16():
        return pa.array([statistics.min_raw, statistics.max_raw], pa.binary(2)).view(kind).to_pylist()
    return [statistics.min_raw, statistics.max_raw] if pa.types.is_temporal(kind) else [statistics.min, statistics.max]


@pytest.mark.parametrize("name", tables.FLAT)
def test_statistics_in_pyarrow(tmp_path, name):
    table = tables.table(name)
    metadata = pq.read_metadata(marq.write(table, tmp_path / "file"))
    assert metadata.num_row_groups == 3
    for group in range(3):
        for index, column in enumerate(table.slice(group * 250, 250).columns):
            statistics, values = metadata.row_group(group).column(index).statistics, raw_values(column)
            assert statistics.null_count == column.null_count
            assert statistics.has_min_max
            low, high = raw_bounds(statistics, column.type)
            assert low <= min(values) <= max(values) <= high
            for bound, extreme in [(low, min(values)), (high, max(values))]:
                stored = extreme.encode() if isinstance(extreme, str) else extreme
                assert bound == extreme or len(stored) > LONGEST_BOUND


@pytest.mark.parametrize("name", tables.FLAT)
@pytest.mark.parametrize("peer", ["duckdb", "polars"])
def test_filters_keep_every_matching_row(tmp_path, peer, name):
    """A filter that is pushed into the scan must keep what it keeps of the same rows in memory."""
    table = tables.table(name).append_column("row", pa.array(range(tables.ROWS)))
    path = marq.write(table, tmp_path / "file")
    with peers.unless_listed(peers.CANNOT_READ, peer, name):
        tables.assert_same(peers.read(peer, path), table)
    kept = list({"duckdb": duckdb_filters, "polars": polars_filters}[peer](path))
    assert any(0 < len(in_memory) < tables.ROWS for _, _, in_memory in kept)
    for label, scanned, in_memory in kept:
        assert scanned == in_memory, label


def duckdb_filters(path):
    sql = peers.DUCKDB.execute
    sql("CREATE OR REPLACE TABLE loaded AS FROM read_parquet(?)", [str(path)])
    kind = peers.DUCKDB.table("loaded").types[0]
    pivots = sql("SELECT unnest([min(a), max(a), first(b), last(b)])::VARCHAR FROM loaded").fetchall()
    tests = [(f"a {sign} ?::{kind}", [pivot]) for sign in COMPARISONS for (pivot,) in pivots]
    for test, values in [*tests, ("a IS NULL", []), ("a IS NOT NULL", [])]:
        scanned = sql(f"SELECT row FROM read_parquet(?) WHERE {test}", [str(path), *values]).fetchall()
        yield (test, values), scanned, sql(f"SELECT row FROM loaded WHERE {test}", values).fetchall()


def polars_filters(path):
    loaded, a = pl.read_parquet(path), pl.col("a")
    ordered = loaded["a"].drop_nulls().sort()
    pivots = [
        pl.lit(pivot).first() for pivot in [ordered.head(1), ordered.tail(1), loaded["b"].head(1), loaded["b"].tail(1)]
    ]
    for test in [
        *(compare(a, pivot) for compare in COMPARISONS.values() for pivot in pivots),
        a.is_null(),
        a.is_not_null(),
    ]:
        yield (
            str(test),
            pl.scan_parquet(path).filter(test).collect()["row"].to_list(),
            loaded.filter(test)["row"].to_list(),
        )


@pytest.mark.parametrize("version", [1, 2])
def test_pyarrow_refuses_a_flipped_bit(tmp_path, version):
    options = ["--compression=none", "--encoding=b=plain", f"--page-version={version}"]
    path = marq.write(tables.table("int64"), tmp_path / "file", *options)
    layout.assert_uses(path, version=version)
    chunk, data = pq.read_metadata(path).row_group(0).column(1), bytearray(path.read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    path.write_bytes(data)
    with pytest.raises(OSError, match="CRC"):
        peers.read("pyarrow", path)
