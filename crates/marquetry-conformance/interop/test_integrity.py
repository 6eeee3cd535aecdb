"""The seal and the sidecars beside real peers, and recovering the peers' files."""

import json
import os
import subprocess

import duckdb
import fastparquet
import marq
import numpy as np
import peers
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tables

PEERS = ["pyarrow", "duckdb", "polars"]


def attempt(*arguments):
    """The exit status and the JSON output of a command that may find damage."""
    done = subprocess.run([os.environ["MARQ"], *map(str, arguments), "--json"], capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def verdict(path, *options):
    return attempt("verify", path, *options)[1]["verdict"]


def orders(rows=1000):
    rng = np.random.default_rng(1)
    woods = np.array(["oak", "yew", "ash"])
    return pa.table({"id": np.arange(rows), "price": rng.random(rows), "wood": woods[rng.integers(0, 3, rows)]})


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 16
    path.write_bytes(data)


def test_spark_reads_a_sealed_file_and_checks_our_sidecar(tmp_path, spark):
    path = marq.write(orders(), tmp_path / "file.parquet", "--sidecar", "--compression=none")
    assert [row.asDict() for row in spark.read.parquet(str(path)).collect()] == orders().to_pylist()
    assert spark._jvm.org.apache.parquet.VersionParser.parse(pq.read_metadata(path).created_by).hasSemanticVersion()
    flip(path, 2000)
    with pytest.raises(Exception, match="ChecksumException"):
        spark.read.parquet(str(path)).collect()


def test_sidecars_are_hadoops_in_both_directions(tmp_path, spark):
    ours, hadoop = marq.write(orders(), tmp_path / "ours", "--sidecar"), spark._jvm.org.apache.hadoop.fs
    stream = hadoop.FileSystem.getLocal(spark._jsc.hadoopConfiguration()).create(hadoop.Path(str(tmp_path / "copy")))
    stream.write(ours.read_bytes())
    stream.close()
    assert (tmp_path / ".copy.crc").read_bytes() == (tmp_path / ".ours.crc").read_bytes()

    spark.range(1000).write.option("parquet.bloom.filter.enabled", "true").parquet(str(tmp_path / "table"))
    [part] = (tmp_path / "table").glob("part-*")
    assert verdict(tmp_path / "table", "--deep") == "intact"
    flip(part, part.stat().st_size - 100)
    assert verdict(part) == "damaged"
    assert attempt("recover", part, tmp_path / "saved")[0] == 0
    assert spark.read.parquet(str(tmp_path / "saved")).where("id = 77").count() == 1


def test_fastparquet_reads_edits_and_appends(tmp_path):
    path, frame = marq.write(orders(), tmp_path / "file.parquet"), orders().to_pandas()
    assert fastparquet.ParquetFile(path).to_pandas().to_dict("list") == orders().to_pydict()
    appended = tmp_path / "appended.parquet"
    appended.write_bytes(path.read_bytes())
    fastparquet.write(str(appended), frame, append=True)
    assert (verdict(appended), marq.read(appended).num_rows) == ("unprotected", 2000)

    # fastparquet drops the fields it does not know and never truncates, so only a longer footer leaves a valid file.
    owner = "sawmill" * 100
    fastparquet.update_file_custom_metadata(str(path), {"owner": owner})
    assert verdict(path) == "damaged"
    marq.run("seal", path, tmp_path / "resealed")
    assert verdict(tmp_path / "resealed", "--deep") == "intact"
    assert pq.read_metadata(tmp_path / "resealed").metadata[b"owner"] == owner.encode()


@pytest.mark.parametrize("writer", PEERS)
def test_sealing_keeps_a_peers_file_and_its_pruning(tmp_path, writer):
    table = orders(30_000).append_column("marks", pa.array([[1, None], [], None] * 10_000))
    path, sealed = tmp_path / "file", tmp_path / "sealed"
    match writer:
        case "pyarrow":
            pq.write_table(table, path, row_group_size=10_000, max_rows_per_page=999, write_page_index=True)
        case "duckdb":
            duckdb.from_arrow(table).write_parquet(str(path), row_group_size=10_000)
        case "polars":
            pl.from_arrow(table).write_parquet(path, row_group_size=10_000, data_page_size=4096)
    assert verdict(path, "--deep") == "unprotected"
    marq.run("seal", path, sealed)
    assert verdict(sealed, "--deep") == "intact"
    for reader in PEERS:
        tables.assert_same(peers.read(reader, sealed), peers.read(reader, path))
    yews = table["wood"].to_pylist().count("yew")
    assert duckdb.read_parquet(str(sealed)).filter("wood = 'yew'").count("*").fetchall() == [(yews,)]


@pytest.mark.parametrize(("rows", "group_rows"), [(10_000, 1000), (1_200_000, 400_000)])
def test_a_cut_pyarrow_file_keeps_every_whole_row_group(tmp_path, rows, group_rows):
    table = orders(rows)
    table = table.append_column("paid", pa.array(np.arange(rows) % 3 == 0))
    pq.write_table(table, tmp_path / "whole", row_group_size=group_rows)
    data, metadata = (tmp_path / "whole").read_bytes(), pq.read_metadata(tmp_path / "whole")
    cut = data[: len(data) * 8 // 10]
    (tmp_path / "cut").write_bytes(cut)
    last_chunks = [metadata.row_group(group).column(3) for group in range(metadata.num_row_groups)]
    kept = group_rows * sum(it.data_page_offset + it.total_compressed_size <= len(cut) for it in last_chunks)
    status, outcome = attempt("recover", tmp_path / "cut", tmp_path / "saved", "--like", tmp_path / "whole")
    assert (status, outcome["lost"], outcome["unverified"]) == (1, [[kept, None]], [[0, kept - 1]])
    assert pq.read_table(tmp_path / "saved") == table.slice(0, kept)


def test_a_killed_pyarrow_writer_keeps_its_last_row_group(tmp_path):
    table = orders().append_column("marks", pa.array([[row] * (row % 3) for row in range(1000)]))
    pq.write_table(table.slice(0, 3), tmp_path / "like")
    with pq.ParquetWriter(tmp_path / "open", table.schema) as writer:
        writer.write_table(table, row_group_size=250)
        (tmp_path / "killed").write_bytes((tmp_path / "open").read_bytes())
    status, outcome = attempt("recover", tmp_path / "killed", tmp_path / "saved", "--like", tmp_path / "like")
    assert (status, outcome["lost"]) == (1, [[1000, None]])
    assert pq.read_table(tmp_path / "saved") == table
