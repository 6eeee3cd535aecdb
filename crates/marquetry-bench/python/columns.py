"""Seeded random columns, and the folder that a suite writes them to."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray


class Random:
    def __init__(self, seed: int) -> None:
        self.numbers = np.random.default_rng(seed)

    def mask(self, count: int, share: float) -> NDArray[np.bool_]:
        return self.numbers.random(count) < share

    def integers(self, count: int, low: int, high: int, kind: str = "int64", nulls: float = 0) -> pa.Array:
        return pa.array(self.numbers.integers(low, high, count).astype(kind), mask=self.mask(count, nulls))

    def rounded(self, count: int, mean: float, deviation: float, digits: int, nulls: float = 0) -> pa.Array:
        return pa.array(self.numbers.normal(mean, deviation, count).round(digits), mask=self.mask(count, nulls))

    def flags(self, count: int, share: float, nulls: float = 0) -> pa.Array:
        return pa.array(self.mask(count, share), mask=self.mask(count, nulls))

    def words(self, count: int, prefix: str, distinct: int, nulls: float = 0) -> pa.Array:
        """Numbered words, the low numbers far more often than the high."""
        vocabulary = pa.array([prefix + str(number) for number in range(distinct)])
        return vocabulary.take(pa.array(self.numbers.zipf(1.3, count) % distinct, mask=self.mask(count, nulls)))

    def offsets(self, count: int, longest: int) -> NDArray[np.int32]:
        return np.insert(self.numbers.integers(0, longest + 1, count), 0, 0).cumsum(dtype=np.int32)

    def lists(self, count: int, longest: int, items: Callable[[int], pa.Array], nulls: float = 0) -> pa.Array:
        mask = self.mask(count, nulls)
        lengths = np.diff(self.offsets(count, longest)) * ~mask
        offsets = np.insert(lengths, 0, 0).cumsum(dtype=np.int32)
        return pa.ListArray.from_arrays(offsets, items(int(offsets[-1])), mask=pa.array(mask))

    def structs(self, nulls: float = 0, **fields: pa.Array) -> pa.Array:
        arrays = list(fields.values())
        return pa.StructArray.from_arrays(arrays, list(fields), mask=pa.array(self.mask(len(arrays[0]), nulls)))


class Folder:
    """Writes the files that are missing, each whole or not at all."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path = path

    def add(self, name: str, write: Callable[[Path, str], object]) -> None:
        """`name` is TABLE.CODEC, and `write` takes a path and the codec."""
        target, partial = self.path / f"{name}.parquet", self.path / f"{name}.partial"
        if not target.exists():
            write(partial, name.rpartition(".")[2])
            partial.rename(target)

    def add_table(self, name: str, make: Callable[[], pa.Table], **options: object) -> None:
        """Written by PyArrow, with page CRCs."""
        self.add(
            name,
            lambda path, codec: pq.write_table(make(), path, compression=codec, write_page_checksum=True, **options),
        )
