"""Marquetry, through the binary that $MARQ names."""

import os
import subprocess
from pathlib import Path

import pyarrow as pa


def attempt(*arguments: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([os.environ["MARQ"], *map(str, arguments)], input=stdin, capture_output=True, check=False)


def run(*arguments: object, stdin: bytes = b"") -> bytes:
    done = attempt(*arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def write(table: pa.Table, path: Path, *options: object, group_rows: int = 250, page_rows: int = 100) -> Path:
    """Writes several row groups of several pages each, by default."""
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    sizes = ["--row-group-rows", group_rows, "--page-rows", page_rows]
    run("convert", "-", path, *sizes, *options, stdin=bytes(stream.getvalue()))
    return path


def read(path: Path, *options: object) -> pa.Table:
    table = pa.ipc.open_stream(run("cat", path, "--format", "arrow", *options)).read_all()
    table.validate(full=True)
    return table
