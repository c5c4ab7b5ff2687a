"""Find formulas that a program wrote into a workbook, and no spreadsheet has calculated."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

_FORMULA = re.compile(rb'<c r="([A-Z]+)([0-9]+)"([^>]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


def column_number(letters: bytes) -> int:
    """1 for column A, and 27 for AA."""
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(letters)))


def uncalculated_cells(path: Path, sheet: str) -> dict[int, str]:
    """By column number, the first cell of `sheet`, such as C2, whose formula has no result.

    Some programs store no result. Others store 0 in every cell, and ask for a calculation when
    the workbook is opened.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        cells = archive.read(_sheet_file(archive, book, sheet))
    if b"</f>" not in cells:
        return {}
    is_pending = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr"))
    found: dict[int, str] = {}
    first: dict[int, str] = {}
    only_zeros: dict[int, bool] = defaultdict(lambda: is_pending)
    for letters, row, attributes, result in (m.groups() for m in _FORMULA.finditer(cells)):
        number, cell = column_number(letters), (letters + row).decode()
        first.setdefault(number, cell)
        only_zeros[number] &= result == b"0"
        if not result and b't="str"' not in attributes:
            found.setdefault(number, cell)
    return {number: cell for number, cell in first.items() if only_zeros[number]} | found


def _sheet_file(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    """The name in `archive` of the file that holds `sheet`."""
    entry = next(e for e in book.iterfind("{*}sheets/{*}sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
