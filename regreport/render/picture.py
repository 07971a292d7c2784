"""A plot in a PDF: an empty frame during layout, whose drawing is needed only when the file is written."""

import re
import zlib
from dataclasses import dataclass
from typing import Any

import pydyf

PIXELS_PER_INCH, POINTS_PER_INCH = 96, 72


@dataclass
class Picture:
    """Stands in WeasyPrint's image cache, and so has the methods of its images."""

    id: str
    inches: tuple[float, float]
    drawing: bytes = b""  # from plots.to_pdf

    def get_intrinsic_size(self, _resolution: float, _font_size: float) -> tuple[float, float, float]:
        width, height = self.inches
        return width * PIXELS_PER_INCH, height * PIXELS_PER_INCH, width / height

    def draw(self, stream: Any, width: float, height: float, _style: Any) -> None:
        across, up = (POINTS_PER_INCH * length for length in self.inches)
        name = stream.add_image(self, True, 1)
        stream.transform(width / across, 0, 0, -height / up, 0, height)
        stream.draw_x_object(name)

    def get_x_object(self, _interpolate: bool, _dpi_ratio: float) -> pydyf.Stream:
        states = {
            f"A{percent}": pydyf.Dictionary({"ca": percent / 100, "CA": percent / 100})
            for percent in sorted(set(map(int, re.findall(rb"/A(\d+) gs", self.drawing))))
        }
        form = {
            "Type": "/XObject",
            "Subtype": "/Form",
            "BBox": pydyf.Array([0, 0, *(POINTS_PER_INCH * length for length in self.inches)]),
            "Resources": pydyf.Dictionary({"ExtGState": pydyf.Dictionary(states)}),
            "Filter": "/FlateDecode",
        }
        return pydyf.Stream([zlib.compress(self.drawing, 4)], form)
