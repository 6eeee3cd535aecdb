"""Level 1 to level 2 and back keeps the values, types and metadata of other writers' files.

It takes every file of parquet-testing, and of the folders that $MORE_PARQUET lists like $PATH.
"""

import json
import os
import re
from pathlib import Path

import marq
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TESTING = Path(os.environ.get("PARQUET_TESTING", Path(__file__).parents[4] / "shared/data/parquet-testing"))
MORE = [Path(folder) for folder in os.environ.get("MORE_PARQUET", "").split(os.pathsep) if folder]
FOLDERS = [TESTING / "data", TESTING / "shredded_variant", *MORE]
# Its 2 GiB of Brotli are too slow in a debug build.
TOO_LARGE = "large_string_map.brotli.parquet"

# These have values that nanoseconds cannot hold.
READ_OPTIONS = dict.fromkeys(["int96_from_spark.parquet", "int96_year_9999.parquet"], ("--int96-unit", "us"))
PYARROW_REFUSES = {
    "incorrect_map_schema.parquet",
    "delta_prefix_crosses_pages.parquet",
    "lz4_hadoop_two_blocks.parquet",
}
DISTRUSTED_COLUMN_INDEX = {
    "datapage_v1-snappy-compressed-checksum.parquet",
    "datapage_v1-uncompressed-checksum.parquet",
    "repeated_primitive_no_list.parquet",
    "dictionary_offset_absent.parquet",
}
# What level 2 removes, apart from the schema's converted types.
REMOVED = {"version", "ordinal", "file_path", "index_page_offset", "min", "max"}
# Pages move, and grow by their CRCs. A field that has only a number is its writer's own, and is dropped.
MOVED = re.compile(r".*_offset|total_.*_size|.*_length|\d+")
JUDGED = {"min": "min_value", "max": "max_value", "nulls": "null_count", "nans": "nan_count"}


def files(folder):
    found = [it for it in sorted(folder.rglob("*")) if it.suffix in (".parquet", ".encrypted") and it.is_file()]
    return [it for it in found if it.name != TOO_LARGE]


FILES = [path for folder in FOLDERS for path in files(folder)]
REFUSED = [path for path in FILES if path.suffix == ".encrypted" or "corrupt-checksum" in path.name]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_folder_has_files(folder):
    assert files(folder), f"{folder} has no Parquet file; see docs/testing.md"


@pytest.mark.parametrize("first", REFUSED, ids=lambda path: path.name)
def test_what_cannot_be_read_is_not_converted(first, tmp_path):
    read, converted = marq.attempt("cat", first), marq.attempt("convert", first, tmp_path / "up", "--level", 2)
    assert converted.returncode == read.returncode == (3 if first.suffix == ".encrypted" else 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("first", [path for path in FILES if path not in REFUSED], ids=lambda path: path.name)
def test_up_and_down(first, tmp_path):
    up, last = tmp_path / "up", tmp_path / "last"
    marq.run("convert", first, up, "--level", 2)
    marq.run("convert", up, last, "--level", 1)
    assert (up.read_bytes()[-4:], last.read_bytes()[-4:]) == (b"PAR2", b"PAR1")
    assert_same_rows(first, up, last)
    before, after = footer(first), footer(last)
    assert_same_for_pyarrow(first, last)
    assert writer(after) == writer(before)
    assert_same_schema(before.pop("schema"), after.pop("schema"))
    before["row_groups"] = believed_row_groups(first, before)
    before["num_rows"] = sum(group["num_rows"] for group in before["row_groups"])
    assert_same_indexes(first, before, last, after)
    assert kept(after | {"created_by": None}) == kept(before | {"created_by": None})


def footer(path):
    return json.loads(marq.run("footer", "--json", path))["footer"]


def writer(footer):
    return re.sub(r"( version )? \(build marquetry-seal\)$|\+marquetry-seal", "", footer.get("created_by", ""))


def assert_same_rows(first, *others):
    """The bytes of the Arrow streams are compared, so NaNs count too."""
    wanted, *found = (
        marq.run("cat", path, "--format", "arrow", *READ_OPTIONS.get(first.name, [])) for path in [first, *others]
    )
    assert all(it == wanted for it in found)


def assert_same_for_pyarrow(first, last):
    if first.name in PYARROW_REFUSES:
        with pytest.raises((pa.ArrowInvalid, OSError)):
            pq.ParquetFile(first).read()
        return
    wanted = pq.ParquetFile(first).read()
    found = pq.ParquetFile(last, page_checksum_verification=True).read()
    assert found.schema.equals(wanted.schema, check_metadata=True)
    # NaN equals nothing, but prints alike.
    assert found == wanted or repr(found.to_pydict()) == repr(wanted.to_pydict())


def assert_same_schema(before, after):
    before[0].pop("repetition_type", None)
    for old, new in zip(before, after, strict=True):
        if old.get("converted_type") == "MAP_KEY_VALUE":
            del old["converted_type"]
        if old.get("field_id") == -1:
            del old["field_id"]
        # A converted type comes back with the logical type that means the same.
        if "converted_type" in old and "logicalType" not in old:
            new.pop("logicalType", None)
        assert new == old


def believed_row_groups(path, footer):
    """Without the statistics that `marq meta` distrusts, or that are of no rows."""
    judged = json.loads(marq.run("meta", "--json", path))["row_groups"]
    for group, verdicts in zip(footer["row_groups"], judged, strict=True):
        for chunk, verdict in zip(group["columns"], verdicts["chunks"], strict=True):
            for name in [] if group["num_rows"] else ["statistics", "size_statistics"]:
                chunk["meta_data"].pop(name, None)
            statistics = chunk["meta_data"].get("statistics", {})
            names = [name for it in (verdict["statistics"] or {}).get("distrusted", []) for name in it["what"]]
            for name in names + ([] if "column_orders" in footer else ["min", "max"]):
                statistics.pop(JUDGED.get(name), None)
            for bound in {"min_value", "max_value"} - set(statistics):
                statistics.pop(f"is_{bound}_exact", None)
    return footer["row_groups"]


def assert_same_indexes(first, before, last, after):
    old_data, new_data = first.read_bytes(), last.read_bytes()
    chunks = ([chunk for group in it["row_groups"] for chunk in group["columns"]] for it in [before, after])
    for old, new in zip(*chunks, strict=True):
        if first.name in DISTRUSTED_COLUMN_INDEX and "column_index_offset" not in new:
            old.pop("column_index_offset", None)
        old, new = old | old["meta_data"], new | new["meta_data"]
        for name in ["column_index", "offset_index", "bloom_filter"]:
            assert (f"{name}_offset" in new) == (f"{name}_offset" in old)
            if f"{name}_offset" in new and name != "offset_index":
                length = new[f"{name}_length"]
                assert new_data[new[f"{name}_offset"] :][:length] == old_data[old[f"{name}_offset"] :][:length]


def kept(value):
    """Without what is removed or moves. An empty list or struct says as much as none."""
    if isinstance(value, list):
        return [kept(element) for element in value]
    if not isinstance(value, dict):
        return value
    fields = {name: kept(it) for name, it in value.items() if name not in REMOVED and not MOVED.fullmatch(name)}
    return {name: it for name, it in fields.items() if it not in ([], {}) or name.isupper()}
