"""Users' text, for formats that cannot hold every character. What they cannot hold becomes U+FFFD."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

REPLACEMENT = "\ufffd"

_NOT_UTF8 = re.compile("[\ud800-\udfff]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # illegal even when escaped


@contextmanager
def as_text(file: BinaryIO) -> Iterator[TextIO]:
    """UTF-8, with line ends as they are written. The file stays open."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        yield text
    finally:
        text.detach()


def encodable(value: object) -> str:
    """Without lone surrogates."""
    text = str(value)
    return text if text.isascii() else _NOT_UTF8.sub(REPLACEMENT, text)


def printable(value: object) -> str:
    """Without what XML forbids: those, and control characters other than tabs and line breaks."""
    return _NOT_XML.sub(REPLACEMENT, str(value))
