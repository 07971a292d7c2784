from itertools import count

import pytest

from tests.read.files import text


@pytest.fixture
def save(tmp_path):
    """Write rows, text or bytes to a new file, and give its path."""
    numbers = count()

    def write(content, ending=".csv", encoding="utf-8", **dialect):
        content = text(content, **dialect) if isinstance(content, list) else content
        path = tmp_path / f"table{next(numbers)}{ending}"
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write
