"""Marquetry, through the binary that $MARQ names."""

import os
import subprocess
from pathlib import Path

import pyarrow as pa


def run(*arguments: object, stdin: bytes = b"") -> bytes:
    done = subprocess.run([os.environ["MARQ"], *map(str, arguments)], input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def write(table: pa.Table, path: Path, *options: object) -> Path:
    """Writes several row groups of several pages each."""
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    run("convert", "-", path, "--row-group-rows", 250, "--page-rows", 100, *options, stdin=bytes(stream.getvalue()))
    return path


def read(path: Path) -> pa.Table:
    table = pa.ipc.open_stream(run("cat", path, "--format", "arrow")).read_all()
    table.validate(full=True)
    return table
