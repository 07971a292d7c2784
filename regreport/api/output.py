"""From a report to its files."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from regreport.api.files import check_outputs, write_files
from regreport.errors import NoPdfEngine, RegreportError
from regreport.render import sections
from regreport.render.stamping import Pages
from regreport.report.results import Results
from regreport.report.storage import to_json
from regreport.settings import Presentation

ENDINGS = (".pdf", ".html", ".json", ".docx", ".md")
Rendered = tuple[dict[Path, bytes], str | None]  # each file's bytes, and why this system cannot make a PDF
Renderer = Callable[[Results, Sequence[Path], Presentation], Rendered]
Typeset = Callable[[], Pages]  # waits for the pages of a PDF that another process is typesetting


def check(outputs: Sequence[Path], presentation: Presentation, inputs: Collection[Path] = ()) -> None:
    """All that can be refused before the analysis."""
    check_outputs(outputs, ENDINGS, inputs)
    sections.check(presentation.sections)
    if presentation.templates is not None and not Path(presentation.templates).is_dir():
        raise RegreportError(f"--templates must name a folder, and {presentation.templates} is not one.")


def save(
    report: Results,
    outputs: Sequence[Path],
    presentation: Presentation,
    inputs: Collection[Path] = (),
    render: Renderer | None = None,
) -> None:
    files, no_pdf = (render or render_all)(report, outputs, presentation)
    write_files(files, inputs)
    if no_pdf:
        written = ", ".join(str(path) for path in outputs if path in files)
        raise RegreportError(f"{no_pdf}\nWritten all the same: {written}" if written else no_pdf)


def render_all(
    report: Results, outputs: Sequence[Path], presentation: Presentation, pages: Typeset | None = None
) -> Rendered:
    files: dict[Path, bytes] = {}
    no_pdf = None
    for path in sorted(outputs, key=lambda path: path.suffix.lower() == ".pdf"):  # the wait comes last
        try:
            files |= _render(report, path, presentation, pages)
        except NoPdfEngine as error:
            no_pdf = str(error)
    return files, no_pdf


def _render(
    report: Results, path: Path, presentation: Presentation, pages: Typeset | None
) -> dict[Path, bytes]:
    match path.suffix.lower():
        case ".json":
            return {path: to_json(report)}
        case ".html":
            from regreport.render.html import fragment, page

            return {path: (fragment if presentation.fragment else page)(report, presentation).encode()}
        case ".pdf":
            from regreport.render.pdf import pdf

            return {path: pdf(report, presentation, pages)}
        case ".docx":
            from regreport.render.docx import docx

            return {path: docx(report, presentation)}
        case _:
            from regreport.render.markdown import markdown

            folder = path.with_name(f"{path.stem}-images")
            text, images = markdown(report, presentation, folder.name)
            return {folder / Path(name).name: image for name, image in images.items()} | {path: text.encode()}
