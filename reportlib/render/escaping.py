"""Users' text made safe for each place where a template prints it."""

import re

from markupsafe import Markup

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": " "})


def printable(text: str) -> str:
    """Text with a space for each control character, which PDF/A and XML have no place for."""
    return _CONTROLS.sub(" ", text)


def literal(value: object) -> str:
    """A value as a Typst literal. Anything but a number, flag, list or None is a string."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(round(value, 3))
    if isinstance(value, list | tuple):
        return f"({''.join(f'{literal(item)}, ' for item in value)})"
    return f'"{printable(str(value)).translate(_ESCAPES)}"'


def css_string(text: str) -> Markup:
    """Text as a quoted CSS string."""
    escaped = re.sub(r"[^\w .,·-]", lambda match: f"\\{ord(match[0]):06x} ", printable(text))
    return Markup(f'"{escaped}"')
