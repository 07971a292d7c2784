"""WeasyPrint, imported only when needed and allowed to fetch nothing."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from types import ModuleType
from typing import Any

from regreport.errors import NoPdfEngine

INSTALL = {
    "darwin": "Run `brew install weasyprint`. If Pango is still not found, add Homebrew's lib folder to "
    "DYLD_FALLBACK_LIBRARY_PATH.",
    "win32": "Install MSYS2, and in its UCRT64 shell run `pacman -S mingw-w64-ucrt-x86_64-pango`. If Pango "
    "is still not found, set WEASYPRINT_DLL_DIRECTORIES to MSYS2's ucrt64\\bin folder.",
    "linux": "On Debian or Ubuntu run `sudo apt install libpango-1.0-0 libpangoft2-1.0-0 "
    "libharfbuzz-subset0`; elsewhere install your system's pango package.",
}


def engine() -> ModuleType:
    try:
        with redirect_stdout(StringIO()):  # WeasyPrint prints a banner before it raises
            import weasyprint
    except OSError as error:
        raise NoPdfEngine(
            "A PDF needs the Pango library, which was not found. "
            f"{INSTALL.get(sys.platform, INSTALL['linux'])} "
            "The other formats work without it, for instance -o report.html."
        ) from error
    return weasyprint


def fetcher(resources: Mapping[str, bytes]) -> Any:
    """Serves `resources` from memory, and data: URLs. Any other address stops the rendering."""
    urls = engine().urls

    class Fetcher(urls.URLFetcher):  # type: ignore[name-defined]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in resources:
                return urls.URLFetcherResponse(url, resources[url])
            return super().fetch(url, headers)

    return Fetcher(allowed_protocols={"data"}, fail_on_errors=True)
