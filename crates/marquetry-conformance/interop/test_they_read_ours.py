"""Marquetry's files, read by each peer."""

from functools import cache

import layout
import marq
import peers
import pytest
import tables

CASES = [(name, None) for name in tables.TYPES] + [
    (name, encoding)
    for name, physical in tables.PHYSICAL.items()
    for encoding, physicals in tables.ENCODES.items()
    if physical in physicals
]
pytestmark = [pytest.mark.parametrize("peer", peers.PEERS), pytest.mark.parametrize("version", [1, 2])]


@pytest.fixture(scope="module")
def our_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")

    @cache
    def write(name, encoding, version):
        options = [f"--encoding={column}={encoding}" for column in "ab" if encoding]
        path = marq.write(
            tables.table(name), folder / f"{name}-{encoding}-{version}", "--page-version", version, *options
        )
        layout.assert_uses(path, version=version)
        if encoding:
            assert layout.Chunk(tables.PHYSICAL[name], encoding, "ZSTD", version) in layout.chunks(path)
        return path

    return write


@pytest.mark.parametrize(("name", "encoding"), CASES)
def test_type_and_encoding(our_file, peer, name, encoding, version):
    path = our_file(name, encoding, version)
    with peers.unless_listed(peers.CANNOT_READ, peer, name, encoding):
        tables.assert_same(peers.read(peer, path), tables.table(name))


@pytest.mark.parametrize("codec", layout.CODECS)
def test_codec(tmp_path, peer, codec, version):
    table = tables.table("deep")
    path = marq.write(table, tmp_path / "file", "--compression", codec, "--page-version", version)
    layout.assert_uses(path, codec=layout.CODECS[codec], version=version)
    tables.assert_same(peers.read(peer, path), table)
