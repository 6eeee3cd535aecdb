"""Thrift's compact protocol, decoded by the names in the IDL files of spec-notes."""

import re
import struct
from io import BytesIO
from pathlib import Path
from typing import Any

NOTES = Path(__file__).parents[3] / "spec-notes"
IDL = re.sub("//.*", "", (NOTES / "parquet.thrift").read_text() + (NOTES / "level2.thrift").read_text())
# For each struct, each field's id gives its type and name.
STRUCTS = {
    name: {
        int(id_): (kind, field) for id_, kind, field in re.findall(r"(\d+): (?:required |optional )?(\S+) (\w+)", body)
    }
    for name, body in re.findall(r"(?:struct|union) (\w+) \{(.*?)\}", IDL, re.DOTALL)
}
ENUMS = {
    name: {int(number): label for label, number in re.findall(r"(\w+) = (\d+)", body)}
    for name, body in re.findall(r"enum (\w+) \{(.*?)\}", IDL, re.DOTALL)
}
TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)


def decode(name: str, source: BytesIO) -> dict[str, Any]:
    """The struct `name` that comes next. An absent field has no key, and an enum's value is its label."""
    fields, id_ = {}, 0
    while header := source.read(1)[0]:
        step, wire = divmod(header, 16)
        id_ = id_ + step if step else signed(source)
        kind, field = STRUCTS[name][id_]
        fields[field] = wire == TRUE if wire in (TRUE, FALSE) else value(kind, wire, source)
    return fields


def value(kind: str, wire: int, source: BytesIO) -> Any:
    if wire in (TRUE, FALSE):
        return source.read(1)[0] == TRUE
    if wire == I8:
        return int.from_bytes(source.read(1), signed=True)
    if wire in (I16, I32, I64):
        return ENUMS[kind][signed(source)] if kind in ENUMS else signed(source)
    if wire == DOUBLE:
        return struct.unpack("<d", source.read(8))[0]
    if wire == BINARY:
        data = source.read(unsigned(source))
        return data.decode() if kind == "string" else data
    if wire == LIST:
        count, wire = divmod(source.read(1)[0], 16)
        count = unsigned(source) if count == 15 else count
        return [value(kind.removeprefix("list<").removesuffix(">"), wire, source) for _ in range(count)]
    return decode(kind, source)


def unsigned(source: BytesIO) -> int:
    more, low = divmod(source.read(1)[0], 128)
    return low + (unsigned(source) << 7 if more else 0)


def signed(source: BytesIO) -> int:
    zigzag = unsigned(source)
    return (zigzag >> 1) ^ -(zigzag & 1)
