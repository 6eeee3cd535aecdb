"""Writes the wider suite into the folder given: one file for each writer, encoding and shape of data."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from columns import Folder, Random

ROWS = 1_500_000


def mixed(nulls: float = 0.05) -> pa.Table:
    random = Random(1)
    return pa.table(
        {
            "id": random.integers(ROWS, 0, 1 << 40, nulls=nulls),
            "quantity": random.integers(ROWS, 0, 1000, "int32", nulls),
            "price": random.rounded(ROWS, 100, 20, digits=2, nulls=nulls),
            "city": random.words(ROWS, "city-", 2000, nulls),
        }
    )


def runs() -> pa.Table:
    random = Random(2)
    steps = pa.array(random.mask(ROWS, 1 / 2000).cumsum())
    return pa.table(
        {
            "day": steps,
            "level": random.integers(ROWS, 0, 50, "int32", nulls=0.2).take(steps),
            "state": random.words(ROWS, "state-", 40).take(steps),
        }
    )


def integers() -> pa.Table:
    random = Random(3)
    return pa.table(
        {
            "clock": random.numbers.integers(900, 1100, ROWS).cumsum(),
            "count": random.integers(ROWS, 0, 100_000, "int32"),
            "hash": random.integers(ROWS, -(1 << 62), 1 << 62, nulls=0.05),
        }
    )


def floats() -> pa.Table:
    random = Random(4)
    return pa.table(
        {
            "single": random.numbers.random(ROWS, np.float32),
            "double": random.numbers.normal(0, 1, ROWS),
            "rounded": random.rounded(ROWS, 20, 8, digits=3, nulls=0.05),
        }
    )


def booleans() -> pa.Table:
    random = Random(5)
    shapes = [(share, nulls) for share in (0.001, 0.02, 0.5, 0.98) for nulls in (0, 0.2)]
    return pa.table({f"flag_{index}": random.flags(2_000_000, *shape) for index, shape in enumerate(shapes)})


def short_strings() -> pa.Table:
    random = Random(6)
    return pa.table({f"code_{distinct}": random.words(ROWS, "k", distinct) for distinct in (5, 300, 20_000)})


def long_strings() -> pa.Table:
    """Sentences of about 250 bytes, not all ASCII. They are fewer, to keep the file's size like the others'."""
    random = Random(7)
    words = np.array([stem + str(number) for number in range(500) for stem in ("wood", "grain", "érable", "inlay")])
    lengths = random.numbers.integers(10, 45, 200_000)
    return pa.table({"text": [" ".join(words[random.numbers.integers(0, len(words), count)]) for count in lengths]})


def distinct_strings() -> pa.Table:
    random, rows = Random(8), 1_000_000
    return pa.table(
        {
            "token": [random.numbers.bytes(16).hex() for _ in range(rows)],
            "link": [f"https://example.org/items/{row // 1000}/{row * 7}" for row in range(rows)],
        }
    )


def decimals() -> pa.Table:
    random = Random(9)

    def column(precision: int, distinct: int) -> pa.Array:
        """From random 128-bit integers whose upper half is small enough for the precision."""
        bound = 10**precision >> 64
        halves = random.numbers.integers([-(1 << 63), -bound], [(1 << 63) - 1, bound], (distinct, 2))
        values = pa.Array.from_buffers(pa.decimal128(precision, 6), distinct, [None, pa.py_buffer(halves)])
        return values.take(random.integers(ROWS, 0, distinct))

    return pa.table({"total": column(38, ROWS), "balance": column(26, ROWS), "rate": column(38, 1000)})


def embeddings() -> pa.Table:
    rows, width = 2600, 768
    values = Random(10).numbers.standard_normal(rows * width, np.float32)
    return pa.table({"vector": pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * width, values)})


def deep() -> pa.Table:
    """Four lists with a struct in each, and nulls at every depth."""
    random = Random(11)

    def level(depth: int, count: int) -> pa.Array:
        if depth == 0:
            return random.integers(count, 0, 1000, "int32", nulls=0.1)
        inner = random.lists(count, 4, partial(level, depth - 1), nulls=0.05)
        return random.structs(0.05, label=random.words(count, "n", 100, nulls=0.1), inner=inner)

    return pa.table({"tree": level(4, 120_000)})


def dictionaries() -> pa.Table:
    table = short_strings()
    return pa.table({name: table[name].dictionary_encode() for name in table.column_names})


def spelled(codec: str) -> Any:
    return "uncompressed" if codec == "none" else codec


def by_polars(make: Callable[[], pa.Table], path: Path, codec: str) -> None:
    pl.DataFrame(make()).write_parquet(path, compression=spelled(codec))


def by_duckdb(make: Callable[[], pa.Table], path: Path, codec: str) -> None:
    duckdb.from_arrow(make()).write_parquet(str(path), compression=spelled(codec))


def by_java(version: str, make: Callable[[], pa.Table], path: Path, codec: str) -> None:
    """parquet-java, through a local Spark that listens on loopback only."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.Builder().master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    with TemporaryDirectory(dir=path.parent) as scratch:
        pq.write_table(make(), f"{scratch}/in.parquet", data_page_version="1.0")
        writer = spark.read.parquet(f"{scratch}/in.parquet").coalesce(1).write
        writer.option("parquet.writer.version", version).parquet(f"{scratch}/out", compression=codec)
        next(Path(scratch, "out").glob("part-*.parquet")).rename(path)


def main(folder: Folder) -> None:
    def add(name: str, make: Callable[[], pa.Table], encoding: str | None = None, **options: object) -> None:
        # Without a stored Arrow schema, every reader is free to choose the form of strings.
        defaults = {"store_schema": False, "data_page_version": "2.0" if "-v2" in name else "1.0"}
        folder.add_table(name, make, use_dictionary=not encoding, column_encoding=encoding, **(defaults | options))

    add("nulls-0.none", partial(mixed, 0))
    add("nulls-1.snappy", partial(mixed, 0.01))
    add("nulls-50.none", partial(mixed, 0.5))
    add("nulls-99.zstd", partial(mixed, 0.99))
    add("pages-v2.zstd", mixed)
    add("pages-tiny.snappy", mixed, max_rows_per_page=100, write_batch_size=100)
    add("runs.none", runs)
    add("plain.none", mixed, "PLAIN")
    add("booleans.none", booleans)
    add("booleans-rle-v2.none", booleans, "RLE")
    add("delta-binary-packed.none", integers, "DELTA_BINARY_PACKED")
    add("delta-length-byte-array.snappy", distinct_strings, "DELTA_LENGTH_BYTE_ARRAY")
    add("delta-byte-array.none", distinct_strings, "DELTA_BYTE_ARRAY")
    add("byte-stream-split.zstd", floats, "BYTE_STREAM_SPLIT")
    for form in ("views", "offsets"):
        add(f"strings-short-{form}.none", short_strings)
        add(f"strings-long-{form}.snappy", long_strings)
        add(f"strings-distinct-{form}.none", distinct_strings)
    add("decimals-38.none", decimals)
    add("embeddings-768.none", embeddings)
    add("nested-deep.snappy", deep)
    add("dictionary-arrays.zstd", dictionaries, store_schema=True)
    folder.add("duckdb-mixed.snappy", partial(by_duckdb, mixed))
    folder.add("duckdb-nested.zstd", partial(by_duckdb, deep))
    folder.add("polars-mixed.zstd", partial(by_polars, mixed))
    folder.add("polars-nested.none", partial(by_polars, deep))
    folder.add("java-mixed.snappy", partial(by_java, "v1", mixed))
    folder.add("java-nested.none", partial(by_java, "v1", deep))
    folder.add("java-mixed-v2.zstd", partial(by_java, "v2", mixed))


if __name__ == "__main__":
    main(Folder(Path(sys.argv[1])))
