"""The errors that regreport raises on purpose."""


class RegreportError(Exception):
    """Bad input or usage. The message names the cause and the remedy."""


class CannotRun(Exception):
    """One part of the analysis cannot run on this table; the rest of the report stands."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason  # a code, which the templates turn into a sentence


class NoPdfEngine(RegreportError):
    """The system libraries that a PDF needs are missing. Every other format still works."""
