"""A reader written from the level 2 note agrees with what PyArrow says of the level 1 original."""

import base64
import struct
from io import BytesIO

import compact
import level2
import marq
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tables

ROWS = range(tables.ROWS)
FLAT = pa.table({name: tables.table(name)["a"] for name in [*tables.FLAT, "interval"]})
NESTED = pa.table({name: tables.table(name)["a"] for name in ["struct", "map", "deep", "list_of_lists", "null"]})
WIDE = pa.table({f"é{column}": [column, None, -column, 7] for column in range(700)})
SORTED = pa.table({"id": ROWS, "wood": ["", "oak", "yew"] * 200}, metadata={"owner": "sawmill"})
ORDER = [pq.SortingColumn(0), pq.SortingColumn(1, descending=True, nulls_first=True)]
SMALL = {"row_group_size": 250, "max_rows_per_page": 100, "write_batch_size": 50}
WRITERS = {
    "flat": lambda path: marq.write(FLAT, path),
    "nested": lambda path: pq.write_table(NESTED, path, write_page_index=True, **SMALL),
    "wide": lambda path: pq.write_table(WIDE, path, row_group_size=2),
    "sorted": lambda path: pq.write_table(SORTED, path, sorting_columns=ORDER, data_page_version="2.0", **SMALL),
    "bloom": lambda path: marq.write(SORTED, path, "--bloom", "wood", group_rows=150),
    "bare": lambda path: pq.write_table(SORTED, path, write_statistics=False, store_schema=False, use_dictionary=False),
}
PLAIN = {"BOOLEAN": "<?", "INT32": "<i", "INT64": "<q", "FLOAT": "<f", "DOUBLE": "<d"}


def raised(original, *options):
    marq.run("convert", original, original.with_name("raised"), "--level", 2, *options)
    return original.with_name("raised").read_bytes()


def pairs(owner):
    return {it["key"].encode(): it["value"].encode() for it in owner.get("key_values", [])}


def level1_footer(path):
    """For the fields that PyArrow does not show."""
    data = path.read_bytes()
    return compact.decode("FileMetaData", BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") :]))


def pages(extents, chunk):
    """The offset, length and header of each page that the placement names."""
    offset, end = chunk["offset"], chunk["offset"] + chunk["stored_size"]
    while offset < end:
        yield offset, len(extents[offset]), compact.decode("PageHeader", BytesIO(extents[offset]))
        offset += len(extents[offset])
    assert offset == end


@pytest.fixture(scope="module", params=WRITERS)
def original(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "original"
    WRITERS[request.param](path)
    return path


@pytest.fixture(scope="module")
def footer(original):
    return level2.Footer(raised(original))


def test_the_schema(original, footer):
    schema, fields = pq.read_metadata(original).schema, footer.fields()
    assert [field["position"] for field in fields] == list(range(footer.root["num_fields"]))
    assert footer.root["num_columns"] == len(schema)
    for column, (path, node) in zip(schema, (it for field in fields for it in level2.leaves(field)), strict=True):
        assert (".".join(path), node["type"]) == (column.path, column.physical_type)
        assert node.get("type_length", 0) == column.length
        assert (node.get("logical_type") == {"INTERVAL": {}}) == (path == ["interval"])
    root, *elements = level1_footer(original)["schema"]
    assert footer.root["schema_name"] == root["name"]
    for element, node in zip(elements, (it for field in fields for it in field["nodes"]), strict=True):
        assert node["repetition"] == element["repetition_type"]
        assert node.get("logical_type", {}).get("STANDARD") == element.get("logicalType")


def test_row_groups_and_metadata(original, footer):
    metadata = pq.read_metadata(original)
    assert pairs(footer.metadata()) == (metadata.metadata or {})
    assert footer.metadata()["created_by"].startswith(metadata.created_by.removesuffix(")"))
    for found, group in zip(footer.row_groups, map(metadata.row_group, range(metadata.num_row_groups)), strict=True):
        assert found["num_rows"] == group.num_rows
        assert tuple(pq.SortingColumn(*it.values()) for it in found.get("sorting_columns", [])) == group.sorting_columns
    chunks = zip(*map(footer.chunks, range(metadata.num_columns)), strict=True)
    for found, row in zip(footer.row_groups, chunks, strict=True):
        assert found["offset"] == row[0]["offset"]
        assert all(found[size] == sum(it[size] for it in row) for size in ["stored_size", "uncompressed_size"])


def test_placements_name_the_originals_pages(original, footer):
    metadata, data, extents = pq.read_metadata(original), original.read_bytes(), footer.extents()
    for column in range(metadata.num_columns):
        for group, found in enumerate(footer.chunks(column)):
            chunk = metadata.row_group(group).column(column)
            assert (found["codec"], found["num_values"]) == (chunk.compression, chunk.num_values)
            assert set(found["encodings"]) == set(chunk.encodings)
            source = BytesIO(data)
            source.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            for offset, _, header in pages(extents, found):
                assert {"crc": header["crc"]} | compact.decode("PageHeader", source) == header
                assert extents[offset].endswith(source.read(header["compressed_page_size"]))
            assert (
                source.tell() == (chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size
            )


def test_statistics(original, footer):
    metadata, groups = pq.read_metadata(original), level1_footer(original)["row_groups"]
    for column in range(metadata.num_columns):
        for group, found in enumerate(footer.statistics(column)):
            stored = groups[group]["columns"][column]["meta_data"]
            wanted = stored.get("statistics", {}) | stored.get("size_statistics", {})
            assert found == {name: wanted.get(name) for name in found}
            seen = metadata.row_group(group).column(column).statistics
            if seen is not None and seen.has_min_max:
                layout, bounds = PLAIN.get(seen.physical_type), [found["min_value"], found["max_value"]]
                assert [struct.unpack(layout, it)[0] if layout else it for it in bounds] == [seen.min_raw, seen.max_raw]
                assert found["null_count"] == seen.null_count


def test_index_places(original, footer):
    data, groups, extents = original.read_bytes(), level1_footer(original)["row_groups"], footer.extents()
    for column in range(footer.root["num_columns"]):
        chunks = [group["columns"][column] | group["columns"][column]["meta_data"] for group in groups]
        for kind, name in [("column_indexes", "column_index"), ("bloom_filters", "bloom_filter")]:
            for (offset, length), chunk in zip(footer.places(column, kind), chunks, strict=True):
                assert length == chunk.get(f"{name}_length")
                start = chunk.get(f"{name}_offset")
                assert extents.get(offset) == (start and data[start : start + length])
        offsets = [offset for offset, _ in footer.places(column, "offset_indexes")]
        assert [it is not None for it in offsets] == ["offset_index_offset" in chunk for chunk in chunks]


@pytest.mark.parametrize("options", [[], ["--reencode", "--row-group-rows", 250, "--page-rows", 100]])
def test_pages_add_up_to_their_placement_and_offset_index(original, options):
    footer = level2.Footer(raised(original, "--force", *options))
    extents = footer.extents()
    assert footer.root.get("pages_level") == (None if options else 1)
    assert sum(group["num_rows"] for group in footer.row_groups) == pq.read_metadata(original).num_rows
    for column in range(footer.root["num_columns"]):
        for chunk, (index, _) in zip(footer.chunks(column), footer.places(column, "offset_indexes"), strict=True):
            every = list(pages(extents, chunk))
            data = [page for page in every if page[2]["type"] != "DICTIONARY_PAGE"]
            assert data[0][0] == chunk["offset"] + chunk["dictionary_size"]
            headers = [it.get("data_page_header") or it["data_page_header_v2"] for _, _, it in data]
            assert sum(it["num_values"] for it in headers) == chunk["num_values"]
            saved = sum(it["uncompressed_page_size"] - it["compressed_page_size"] for _, _, it in every)
            assert chunk["uncompressed_size"] == chunk["stored_size"] + saved
            if index is not None:
                locations = compact.decode("OffsetIndex", BytesIO(extents[index]))["page_locations"]
                assert [(it["offset"], it["compressed_page_size"]) for it in locations] == [it[:2] for it in data]


def test_a_name_is_found_without_the_other_buckets(tmp_path):
    table = WIDE.append_column("a.b", pa.array([{"c": 1, "d": {"e": 2, "f": 3}}] * 4))
    pq.write_table(table, tmp_path / "original")
    data = bytearray(raised(tmp_path / "original"))
    footer = level2.Footer(data)
    assert [footer.find(name) for name in ["é5", "a.b", "a.b.c", "a", "a.b.x"]] == [[5], [700, 701, 702], [700], [], []]
    count = footer.root["num_buckets"]
    others = set(range(count)) - {level2.crc32(name) % count for name in [b"a", b"a.b", b"a.b.d"]}
    for bucket in others:
        data[footer.seal.extent(footer.root["schema"] + bucket).offset] ^= 1
    assert footer.find("a.b.d") == [701, 702]
    with pytest.raises(level2.RefusedError):
        footer.fields()


def test_each_field_of_a_wide_file_has_its_share_of_the_arrow_schema(tmp_path):
    table = WIDE.append_column("wait", pa.array([1] * 4, pa.duration("s"))).replace_schema_metadata({"owner": "mill"})
    pq.write_table(table, tmp_path / "original")
    footer = level2.Footer(raised(tmp_path / "original"))
    assert pairs(footer.metadata("brief_metadata")) == {b"owner": b"mill"}
    share = base64.b64decode(pairs(footer.fields()[-1])[b"ARROW:schema"])
    assert list(pa.ipc.read_schema(pa.py_buffer(share))) == [table.field("wait")]


def test_the_chain_covers_every_byte(tmp_path):
    data = raised(marq.write(SORTED.slice(0, 4), tmp_path / "original", "--bloom", "wood", page_rows=2))
    for offset in range(len(data)):
        damaged = bytearray(data)
        damaged[offset] ^= 1 << offset % 8
        with pytest.raises(level2.RefusedError):
            level2.Footer(bytes(damaged)).extents()
