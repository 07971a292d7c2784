"""A plot in a PDF: a frame of known size during layout, whose PNG is needed only when the file is written."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import pydyf
from PIL import Image

PIXELS_PER_INCH = 96  # CSS pixels
PLAIN_RGB = bytes([8, 2, 0, 0, 0])  # the end of a PNG header: 8 bits, no alpha, not interlaced


@dataclass
class Picture:
    """Stands in WeasyPrint's image cache.

    WeasyPrint's own images decode a PNG and compress it again. A PDF can hold a PNG's compressed rows as
    they are, so this one only copies them.
    """

    id: str
    inches: tuple[float, float]
    png: bytes = b""

    def get_intrinsic_size(self, _resolution: float, _font_size: float) -> tuple[float, float, float]:
        width, height = self.inches
        return width * PIXELS_PER_INCH, height * PIXELS_PER_INCH, width / height

    def draw(self, stream: Any, width: float, height: float, _style: Any) -> None:
        name = stream.add_image(self, True, 1)
        stream.transform(width, 0, 0, -height, 0, height)
        stream.draw_x_object(name)

    def get_x_object(self, _interpolate: bool, _dpi_ratio: float) -> pydyf.Stream:
        png = self.png if self.png[24:29] == PLAIN_RGB else _as_rgb(self.png)
        width, height = struct.unpack_from("!II", png, 16)
        return pydyf.Stream(
            [b"".join(_compressed_rows(png))],
            {
                "Type": "/XObject",
                "Subtype": "/Image",
                "Width": width,
                "Height": height,
                "ColorSpace": "/DeviceRGB",
                "BitsPerComponent": 8,
                "Interpolate": "true",
                "Filter": "/FlateDecode",
                "DecodeParms": pydyf.Dictionary({"Predictor": 15, "Columns": width, "Colors": 3}),
            },
        )


def _as_rgb(png: bytes) -> bytes:
    file = BytesIO()
    Image.open(BytesIO(png)).convert("RGB").save(file, "PNG")
    return file.getvalue()


def _compressed_rows(png: bytes) -> Iterator[bytes]:
    position = 8  # past the signature; each chunk is a length, a type, its data and a checksum
    while position < len(png):
        length, kind = struct.unpack_from("!I4s", png, position)
        if kind == b"IDAT":
            yield png[position + 8 : position + 8 + length]
        position += length + 12
