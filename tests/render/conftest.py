from io import BytesIO
from zlib import crc32

import pytest
from PIL import Image


@pytest.fixture
def quick_plots(monkeypatch):
    """Each plot is a dot of its own colour, for tests that are about the text."""

    def dot(report, name, presentation, form):
        file = BytesIO()
        Image.new("RGB", (1, 1), crc32(name.encode()) & 0xFFFFFF).save(file, "png")
        return file.getvalue()

    monkeypatch.setattr("regreport.render.plots.image", dot)
