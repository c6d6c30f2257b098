"""Users' text, for formats that cannot hold every character. What they cannot hold becomes U+FFFD."""

import re

REPLACEMENT = "\ufffd"

_NOT_UTF8 = re.compile("[\ud800-\udfff]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # illegal even when escaped


def encodable(value: object) -> str:
    """Without lone surrogates."""
    text = str(value)
    return text if text.isascii() else _NOT_UTF8.sub(REPLACEMENT, text)


def printable(value: object) -> str:
    """Without what XML forbids: those, and control characters other than tabs and line breaks."""
    return _NOT_XML.sub(REPLACEMENT, str(value))
