"""A reader of the plaintext level 2 footer, written from spec-notes alone to show that they are enough."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate, islice
from typing import Any
from zlib import crc32

import compact

Struct = dict[str, Any]
FIXED_PART = struct.Struct("<II8sII4s")
TRAILER = struct.Struct("<8sIIQIIII8s")
RECORD = struct.Struct("<QI")
ENTRY = struct.Struct("<III")
BLOCK_ENTRIES = 128
PAGE_BIT = 1 << 31


class RefusedError(Exception):
    """The file is damaged, or is not of this draft."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise RefusedError(problem)


@dataclass(frozen=True)
class Extent:
    offset: int
    length: int
    is_page: bool
    crc: int


class Seal:
    """The seal that ends at `end`, whose root has the checksum `root_crc`."""

    def __init__(self, data: bytes, end: int, root_crc: int) -> None:
        require(end >= TRAILER.size, "no seal")
        trailer = data[end - TRAILER.size : end]
        first, version, self.count, self.table, own_root_crc, tail_crc, _, own_crc, last = TRAILER.unpack(trailer)
        require(first == last == b"MARQSEAL" and version == 1, "no seal")
        require(own_crc == crc32(trailer[:36]) and tail_crc == crc32(data[end:]), "the seal's trailer is damaged")
        root = data[self.table + self.count * ENTRY.size : end - TRAILER.size]
        require(crc32(root) == root_crc == own_root_crc, "the seal's root is damaged")
        self.data, self.records = data, list(RECORD.iter_unpack(root))

    def extent(self, number: int) -> Extent:
        require(0 <= number < self.count, f"no extent {number}")
        block, place = divmod(number, BLOCK_ENTRIES)
        first, (offset, block_crc) = number - place, self.records[block]
        start, count = self.table + first * ENTRY.size, min(BLOCK_ENTRIES, self.count - first)
        stored = self.data[start : start + count * ENTRY.size]
        require(crc32(stored) == block_crc, f"block {block} is damaged")
        *before, (length, crc, _) = islice(ENTRY.iter_unpack(stored), place + 1)
        return Extent(offset + sum(it[0] % PAGE_BIT for it in before), length % PAGE_BIT, length >= PAGE_BIT, crc)

    def checked(self, extent: Extent) -> bytes:
        stored = self.data[extent.offset : extent.offset + extent.length]
        problem = f"the extent at {extent.offset} is damaged"
        if not extent.is_page:
            require(crc32(stored) == extent.crc, problem)
            return stored
        source = BytesIO(stored)
        try:
            header = compact.decode("PageHeader", source)
        except (LookupError, ValueError, struct.error) as error:
            raise RefusedError(problem) from error
        require(crc32(stored[: source.tell()]) == extent.crc, problem)
        require(crc32(source.read()) == header["crc"] % 2**32, problem)
        return stored


class Footer:
    """Opening checks the tail and the seal's root. Each module is fetched and checked when it is asked for."""

    def __init__(self, data: bytes) -> None:
        require(len(data) > FIXED_PART.size, "too short")
        flags, revision, draft, crc, length, magic = FIXED_PART.unpack(data[-FIXED_PART.size :])
        require((magic, draft) == (b"PAR2", b"MARQDRFT"), "not this draft")
        start = len(data) - length - 8
        require(start >= 0 and crc32(data[start:-12] + data[-8:]) == crc, "the tail is damaged")
        require((revision, flags) == (1, 0), "another revision, or encrypted")
        self.root = compact.decode("Root", BytesIO(data[start + 1 : -FIXED_PART.size]))
        require(not any(it["is_required"] for it in self.root.get("extensions", [])), "a required extension")
        self.seal = Seal(data, start, self.root["seal_crc"] % 2**32)
        self.row_groups: list[Struct] = self.module("RowGroups", self.root["row_groups"])["row_groups"]

    def module(self, name: str, number: int) -> Struct:
        return compact.decode(name, BytesIO(self.seal.checked(self.seal.extent(number))))

    def extents(self) -> dict[int, bytes]:
        """Every extent by its offset, which checks the whole chain."""
        return {it.offset: self.seal.checked(it) for it in map(self.seal.extent, range(self.seal.count))}

    def metadata(self, which: str = "metadata") -> Struct:
        return self.module("Metadata", self.root[which])

    def bucket(self, number: int) -> list[Struct]:
        return list(self.module("SchemaBucket", self.root["schema"] + number)["fields"])

    def fields(self) -> list[Struct]:
        fields = [field for number in range(self.root["num_buckets"]) for field in self.bucket(number)]
        return sorted(fields, key=lambda field: field["position"])

    def find(self, dotted: str) -> list[int]:
        """The columns at or below a dotted name."""
        parts = dotted.split(".")
        names = {".".join(parts[: count + 1]) for count in range(len(parts))}
        buckets = {crc32(name.encode()) % self.root["num_buckets"] for name in names}
        return sorted(
            column
            for number in buckets
            for field in self.bucket(number)
            if field["nodes"][0]["name"] in names
            for column, (path, _) in enumerate(leaves(field), field["first_column"])
            if any(".".join(path[: depth + 1]) == dotted for depth in range(len(path)))
        )

    def chunks(self, column: int) -> list[Struct]:
        """Where each chunk lies, with its ChunkForm."""
        placement = self.module("Placement", self.root["placement"] + column)
        names = ["starts", "stored_sizes", "uncompressed_sizes", "dictionary_sizes", "extra_values", "form_numbers"]
        rows = zip(self.row_groups, *(self.series(placement, name) for name in names), strict=True)
        return [
            {
                "offset": group["offset"] + start,
                "stored_size": stored,
                "uncompressed_size": uncompressed,
                "dictionary_size": dictionary,
                "num_values": group["num_rows"] + extra,
                **placement["forms"][form],
            }
            for group, start, stored, uncompressed, dictionary, extra, form in rows
        ]

    def statistics(self, column: int) -> list[Struct]:
        """Each chunk's statistics, under their level 1 names. What is not known is None."""
        module = self.optional_module("ColumnStatistics", "statistics", column)
        geospatial = {it["row_group"]: it["statistics"] for it in module.get("geospatial", [])}
        lists = {
            "unencoded_byte_array_data_bytes": self.optional_series(module, "unencoded_byte_array_data_bytes"),
            "geospatial": [geospatial.get(group) for group in range(len(self.row_groups))],
        }
        for name in ["null_count", "nan_count", "distinct_count"]:
            lists[name] = self.optional_series(module, name + "s")
        for name in ["repetition_level_histogram", "definition_level_histogram"]:
            lists[name] = self.shares(module.get(name + "s", {}), "counts")
        for name, bounds in [("min", module.get("mins", {})), ("max", module.get("maxes", {}))]:
            lists[f"{name}_value"] = self.shares(bounds, "bytes")
            lists[f"is_{name}_value_exact"] = self.optional_series(bounds, "is_exact")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]

    def places(self, column: int, kind: str) -> list[tuple[int | None, int | None]]:
        """The offset and length of each chunk's index, where `kind` is a field of IndexPlaces."""
        places = self.optional_module("IndexPlaces", "indexes", column).get(kind, {})
        return list(zip(self.optional_series(places, "offsets"), self.optional_series(places, "lengths"), strict=True))

    def optional_module(self, name: str, first: str, column: int) -> Struct:
        return self.module(name, self.root[first] + column) if first in self.root else {}

    def series(self, owner: Struct, name: str) -> list[int]:
        differences = owner.get(name, [])
        return list(accumulate(differences + [0] * (len(self.row_groups) - len(differences))))

    def optional_series(self, owner: Struct, name: str) -> list[int | None]:
        return [number - 1 if number else None for number in self.series(owner, name)]

    def shares(self, owner: Struct, name: str) -> list[Any]:
        lengths = self.optional_series(owner, "lengths")
        ends = accumulate(length or 0 for length in lengths)
        return [None if n is None else owner[name][end - n : end] for n, end in zip(lengths, ends, strict=True)]


def leaves(field: Struct) -> Iterator[tuple[list[str], Struct]]:
    """The path and the node of each leaf."""
    nodes = iter(field["nodes"])

    def below(parents: list[str]) -> Iterator[tuple[list[str], Struct]]:
        node = next(nodes)
        path = [*parents, node["name"]]
        if "type" in node:
            yield path, node
        for _ in range(node.get("num_children", 0)):
            yield from below(path)

    return below([])
