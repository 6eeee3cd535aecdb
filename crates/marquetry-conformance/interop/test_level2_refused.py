"""Readers of level 1 refuse a level 2 file, and never give wrong rows."""

import duckdb
import fastparquet
import marq
import peers
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tables

REFUSALS = {
    "pyarrow": (pa.ArrowInvalid, "magic bytes"),
    "duckdb": (duckdb.InvalidInputException, "magic bytes"),
    "polars": (pl.exceptions.ComputeError, "PAR1"),
}


@pytest.fixture(params=["written", "copied", "empty"])
def path(request, tmp_path):
    table, path = tables.table("int64"), tmp_path / "level2.parquet"
    if request.param == "copied":
        pq.write_table(table, tmp_path / "level1.parquet")
        marq.run("convert", tmp_path / "level1.parquet", path, "--level", 2)
    else:
        table = table.slice(0, 0) if request.param == "empty" else table
        marq.write(table, path, "--level", 2)
    assert marq.read(path) == table
    return path


@pytest.mark.parametrize("peer", peers.PEERS)
def test_a_peer_refuses_the_magic(path, peer):
    kind, words = REFUSALS[peer]
    with pytest.raises(kind, match=words):
        peers.read(peer, path)


@pytest.mark.parametrize("schema", [None, "a long, b long"])
def test_spark_refuses_the_magic(path, spark, schema):
    reader = spark.read.schema(schema) if schema else spark.read
    with pytest.raises(Exception, match="is not a Parquet file"):
        reader.parquet(str(path)).collect()


def test_fastparquet_ignores_the_magic_and_fails_on_an_empty_footer(path):
    with pytest.raises(TypeError, match="NoneType"):
        fastparquet.ParquetFile(path)
    with pytest.raises(fastparquet.util.ParquetException, match="parse failed"):
        fastparquet.ParquetFile(path, verify=True)
