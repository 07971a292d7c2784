"""Scored rows as Parquet, in which the input's columns keep their types."""

from collections.abc import Iterable, Iterator
from io import BytesIO

import pyarrow as pa
from pyarrow import parquet

from regreport.predict.score import Batch


def to_parquet(batches: Iterable[Batch]) -> Iterator[bytes]:
    """A row group at a time. There is at least one batch."""
    sink, writer = _Drained(), None
    for batch in batches:
        table = pa.table(batch.rows.table.columns | batch.added)
        writer = writer or parquet.ParquetWriter(sink, table.schema)
        writer.write_table(table.cast(writer.schema))
        yield sink.drain()
    assert writer is not None
    writer.close()
    yield sink.drain()


class _Drained(BytesIO):
    def drain(self) -> bytes:
        """Arrow counts what it has written, so its offsets stay right."""
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written
