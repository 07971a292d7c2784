"""A Parquet file, or a folder of them with or without Hive partitions, in batches."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import dataset, parquet

from regreport.errors import RegreportError
from regreport.read.formats.columnar import arrow_table, register_pandas_types
from regreport.read.formats.frames import damaged
from regreport.read.long.batches import Batches, Names, Runner, batch_rows
from regreport.read.names import clean_name, distinct_names
from regreport.read.table import Table
from regreport.settings import Settings

ENDINGS = (".parquet", ".parq", ".pq", ".pqt", "")  # Hive and Athena write files with no ending
BUFFER_BYTES = 1 << 20  # for each column; without it, a row group is read whole however long it is
_ROW_COUNTER = re.compile(r"__null_dask_index__|__index_level_\d+__")


class Piece(NamedTuple):
    """Some row groups of one file."""

    path: str
    groups: list[int]
    keys: dict[str, Any]  # the columns that the names of its folders give


@dataclass(frozen=True)
class ParquetPart:
    pieces: Sequence[Piece]
    start: int  # the rows before it
    schema: pa.Schema
    names: Sequence[str]  # of the schema's fields, as a Table has them
    settings: Settings

    def __call__(self, names: Names) -> Iterator[Table]:
        kept = [place for place, name in enumerate(self.names) if names is None or name in names]
        schema = pa.schema([self.schema.field(place) for place in kept], self.schema.metadata)
        step, start, waiting = batch_rows(len(self.schema)), self.start, []
        for piece in self.pieces:
            for batch in _read(piece, schema, step):
                waiting.append(batch)
                if 2 * (count := sum(map(len, waiting))) >= step:
                    yield self._table(waiting, kept, start)
                    start, waiting = start + count, []
        if waiting:
            yield self._table(waiting, kept, start)

    def _table(self, batches: list[pa.RecordBatch], kept: list[int], start: int) -> Table:
        whole = pa.Table.from_batches(batches)
        table = arrow_table(whole.schema, whole.column, len(whole), self.settings)
        columns = dict(zip([self.names[place] for place in kept], table.columns.values(), strict=True))
        return replace(table, columns=columns, rows=table.rows + start)


def open_parquet(source: Path, settings: Settings, run: Runner) -> Batches:
    source = source.absolute()  # a worker has its own working folder
    paths = parquet_files(source) if source.is_dir() else [source]
    keys = _partition_keys(source, paths) if source.is_dir() else [{}]
    register_pandas_types()
    schema, sizes = None, []
    for path in paths:
        with _named(path), parquet.ParquetFile(path) as file:
            sizes.append([file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)])
            schema = _unified(schema, file.schema_arrow, path)
    assert schema is not None
    schema = _arranged(schema, keys)
    names, step = distinct_names(schema.names, range(len(schema)))[0], batch_rows(len(schema))

    parts, pieces, start, count = [], list[Piece](), 0, 0
    for path, own, groups in zip(paths, keys, sizes, strict=True):
        for group in (group for group, size in enumerate(groups) if size):
            if not pieces or pieces[-1].path != str(path):
                pieces.append(Piece(str(path), [], own))
            pieces[-1].groups.append(group)
            count += groups[group]
            if count - start >= step:
                parts.append(ParquetPart(pieces, start, schema, names, settings))
                pieces, start = [], count
    if pieces:
        parts.append(ParquetPart(pieces, start, schema, names, settings))
    name = clean_name(Path(os.path.normpath(source)).name)
    return Batches(count, len(schema), parts, run, name, partial(sha256, source))


def parquet_files(folder: Path) -> list[Path]:
    """In the order that a person would count them: part.2 comes before part.10."""
    if log := next((name for name in ("_delta_log", ".hoodie") if (folder / name).is_dir()), None):
        raise RegreportError(
            f'"{folder}" is a versioned table (it has a {log} folder), whose files also hold replaced rows. '
            "Export its current rows as plain Parquet files."
        )
    found = []
    for within, folders, files in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        folders[:] = [name for name in folders if "=" in name or name[0] not in "._"]
        listed = (Path(within, name) for name in files if name[0] not in "._")
        found += [
            path for path in listed if path.suffix.lower() in ENDINGS and (path.suffix or is_parquet(path))
        ]
    if not found:
        raise RegreportError(
            f'"{folder}" is a folder with no Parquet files in it. Give a table, or a folder of Parquet files.'
        )
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.as_posix()))


def is_parquet(path: Path) -> bool:
    with _named(path), path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def sha256(source: Path) -> str:
    """A file's own; for a folder, that of its Parquet files' names and digests."""
    if not source.is_dir():
        with _named(source), source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    lines = (f"{sha256(path)}  {path.relative_to(source).as_posix()}\n" for path in parquet_files(source))
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def _partition_keys(folder: Path, paths: list[Path]) -> list[dict[str, Any]]:
    with _named(folder):
        found = dataset.dataset(
            [path.as_posix() for path in paths],
            format="parquet",
            partitioning="hive",
            partition_base_dir=folder.as_posix(),
        )
    return [dataset.get_partition_keys(fragment.partition_expression) for fragment in found.get_fragments()]


def _unified(schema: pa.Schema | None, own: pa.Schema, path: Path) -> pa.Schema:
    """A column that a file lacks is blank in its rows, and whole numbers give way to fractions."""
    if schema is None or schema.equals(own):
        return schema or own
    try:
        return pa.unify_schemas([schema, own], promote_options="permissive")
    except pa.ArrowException as error:
        raise RegreportError(
            f'"{path}" does not have the columns of the files before it ({error}). '
            "Write all the files alike, or move that one out of the folder."
        ) from None


def _arranged(schema: pa.Schema, keys: list[dict[str, Any]]) -> pa.Schema:
    """Partition columns go back where pandas had them, or else first: the last is the likely target."""
    names = [name for name in dict.fromkeys(name for own in keys for name in own) if name not in schema.names]
    fields = [pa.field(name, pa.array([own.get(name) for own in keys]).type) for name in names]
    fields += [field for field in schema if not _ROW_COUNTER.fullmatch(field.name)]
    about = schema.pandas_metadata or {}
    written = [column.get("field_name") for column in about.get("columns", [])]
    if all(field.name in written for field in fields):
        fields.sort(key=lambda field: written.index(field.name))
    fields.sort(key=lambda field: field.name not in about.get("index_columns", []))
    return pa.schema(fields, schema.metadata)


def _read(piece: Piece, schema: pa.Schema, step: int) -> Iterator[pa.RecordBatch]:
    options = {"pre_buffer": False, "buffer_size": BUFFER_BYTES, "page_checksum_verification": True}
    with _named(piece.path), parquet.ParquetFile(piece.path, **options) as file:
        stored = set(file.schema_arrow.names)
        read = [name for name in schema.names if name in stored]
        for batch in file.iter_batches(step, piece.groups, read, use_threads=False):
            columns = [
                batch.column(field.name).cast(field.type, safe=False)
                if field.name in stored
                else pa.repeat(pa.scalar(piece.keys.get(field.name), field.type), len(batch))
                for field in schema
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _refuse_folder(error: OSError) -> None:
    raise RegreportError(f'"{error.filename}" cannot be read: {error.strerror}. Check its permissions.')


@contextmanager
def _named(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise RegreportError(
            f'"{path}" cannot be read: {os.strerror(error.errno or 0)}. It must stay in place during the '
            "run, and on a cluster every worker must reach it by this path."
        ) from None
    except (pa.ArrowException, OSError, ValueError) as error:
        raise RegreportError(f'"{path}": {damaged("Parquet", error)}') from None
