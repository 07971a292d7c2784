import pytest

from regreport.prepare import pipeline
from regreport.prepare.long import sample
from regreport.read.long import batches


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    """A few thousand rows are long, and are read again for every pass."""
    monkeypatch.setattr(pipeline, "LONG_ROWS", 3000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1500)
    monkeypatch.setattr(batches, "BATCH_CELLS", 1)
    monkeypatch.setattr(batches, "HELD_CELLS", 0)
