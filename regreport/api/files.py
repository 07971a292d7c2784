"""Writing files so that a failure loses nothing."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from regreport.errors import RegreportError

Content = bytes | Iterable[bytes]


def check_outputs(outputs: Iterable[Path], endings: Collection[str], inputs: Collection[Path] = ()) -> None:
    """Refuse, before any long work, what could not or should not be written."""
    for path in outputs:
        if path.suffix.lower() not in endings:
            raise RegreportError(f'Cannot write "{path}": its ending must be one of: {", ".join(endings)}')
        if "\0" in str(path):
            raise RegreportError(f"Cannot write {str(path)!r}: a file's name cannot hold a NUL. Rename it.")
        with _explained(path):
            _check_replaceable(path, inputs)
            folder = _real(path).parent
            if not folder.is_dir():
                raise RegreportError(f"Cannot write {path}: there is no folder {folder}. Create it first.")
            _try_writing(_real(path))


def write_files(files: Mapping[Path, Content], inputs: Collection[Path] = ()) -> None:
    """Write every file in full beside its place, and only then move them in: all of them, or none."""
    staged: dict[Path, Path] = {}
    new_folders: list[Path] = []
    try:
        for path, content in files.items():
            with _explained(path):
                _check_replaceable(path, inputs)
                place = _real(path)
                if not place.parent.exists():  # the images of a Markdown report
                    new_folders.append(place.parent)
                    place.parent.mkdir()
                staged[path] = _beside(place)
                with staged[path].open("xb") as file:
                    file.writelines([content] if isinstance(content, bytes) else content)
                    file.flush()
                    os.fsync(file.fileno())
                if place.exists():
                    shutil.copymode(place, staged[path])
        _move_in(staged)
    except BaseException:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise


def _move_in(staged: Mapping[Path, Path]) -> None:
    """On Windows a file cannot be replaced while a viewer has it open. Those before it are then put back."""
    earlier: dict[Path, Path] = {}
    moved: list[Path] = []
    try:
        for path, temporary in staged.items():
            with _explained(path):
                place = _real(path)
                if place.exists() and len(moved) < len(staged) - 1:  # nothing can fail after the last
                    earlier[place] = _beside(place)
                    shutil.copy2(place, earlier[place])
                existed = place.exists()
                temporary.replace(place)
                if place in earlier or not existed:
                    moved.append(place)
    except BaseException:
        for place in moved:
            with suppress(OSError):
                earlier.pop(place).replace(place) if place in earlier else place.unlink()
        raise
    finally:
        for copy in earlier.values():
            with suppress(OSError):
                copy.unlink()


def _try_writing(place: Path) -> None:
    """One attempt: on Windows, `tempfile` takes a denied folder for a name in use, and tries without end."""
    probe = _beside(place)
    probe.open("xb").close()
    probe.unlink()
    if place.exists():  # neither changes the file, and on Windows one fails if a viewer holds it
        place.open("r+b").close()
        place.replace(place)


def _beside(place: Path) -> Path:
    return place.with_name(f".regreport-{secrets.token_hex(8)}.tmp")


def _real(path: Path) -> Path:
    """A link is written through, and stays a link."""
    return Path(os.path.realpath(path))


def _check_replaceable(path: Path, inputs: Collection[Path]) -> None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return
    for source in inputs:
        with suppress(OSError):  # an input that cannot be found gets its own message when it is read
            if os.path.samestat(status, os.fstat(0) if str(source) == "-" else source.stat()):
                raise RegreportError(
                    f"The output {path} would overwrite the input {source}. Choose another name."
                )
    if not path.is_file():
        raise RegreportError(f"Cannot write {path}: it is a folder or a special file. Choose another name.")
    if not os.access(path, os.W_OK):
        raise RegreportError(
            f"Cannot write {path}: it is read-only. Make it writable, or choose another name."
        )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RegreportError(
            f"Cannot write {path}: {error.strerror}. Check that its folder is writable and has room, "
            "and that no other program holds the file open, or choose another place."
        ) from None
