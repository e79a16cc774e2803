"""Finding, reading and writing KinyaBERT's two-column files, which have no header."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from corpusmill.errors import UserError
from corpusmill.formats.plain_text import read_text

T = TypeVar("T")

PREFIXES = {"tags": "pos_tag", "stems": "stem", "slots": "morpheme_slot", "affixes": "affix"}
REDUCED_PREFIX = "reduced_stem"
HEADER = "vocab.json"
IDF = "stem_idf.tsv"
AFFIX_SETS = "reduced_affix_dict.csv"
AFFIX_SET_MAP = "reduced_affix_dict_map.csv"

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def ids_file(prefix: str) -> str:
    return f"{prefix}_vocab_idx.tsv"


def counts_file(prefix: str) -> str:
    return f"{prefix}_vocab.tsv"


def find_tables(
    folder: Path, affix_sets: Path | None = None, affix_set_map: Path | None = None
) -> dict[str, Path]:
    """The files of a vocabulary folder, by their plain names. The last two may lie elsewhere."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder of vocabularies.")
    required = [name(prefix) for prefix in PREFIXES.values() for name in (ids_file, counts_file)]
    optional = [HEADER, IDF, ids_file(REDUCED_PREFIX), AFFIX_SETS, AFFIX_SET_MAP]
    given = {AFFIX_SETS: affix_sets, AFFIX_SET_MAP: affix_set_map}
    paths = {name: given.get(name) or _find(folder, name) for name in required + optional}
    if missing := [name for name in required if not paths[name]]:
        raise UserError(f"{folder} lacks {', '.join(missing)}. A name may end in a date.")
    if paths[AFFIX_SET_MAP] and not paths[AFFIX_SETS]:
        raise UserError(f"{paths[AFFIX_SET_MAP]} is an affix-set map without its dictionary.")
    if absent := [path for path in given.values() if path and not path.is_file()]:
        raise UserError(f"The affix-set file {absent[0]} does not exist.")
    return {name: path for name, path in paths.items() if path}


def _find(folder: Path, name: str) -> Path | None:
    """Upstream's names end in a date or a size, as in `stem_vocab_2021-02-07.tsv`."""
    stem, extension = name.split(".")
    pattern = re.compile(rf"{stem}(_[0-9][0-9-]*)?\.{extension}")
    found = sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))
    if len(found) > 1:
        raise UserError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one there.")
    return found[0] if found else None


def read_table(path: Path, convert: Callable[[str], T], columns: tuple[str, str]) -> dict[str, T]:
    """The second column by the first, in the file's order. `columns` names them for messages."""
    try:
        lines = read_text(path).split("\n")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 ({error}). Save it as UTF-8.") from error
    separator = _separator(path)
    table: dict[str, T] = {}
    for number, line in enumerate(lines, 1):
        if not (line := line.rstrip(f" {separator}")):
            continue
        try:
            cells = line.split(separator)
            key, value = map(_unquoted, cells) if '"' in line else cells
            converted = convert(value)
        except ValueError:
            between = "a tab" if separator == "\t" else "a comma"
            raise UserError(
                f"{path}:{number}: expected {columns[0]}, {between} and {columns[1]}, "
                f"but found {line[:80]!r}. The file takes no header."
            ) from None
        if key in table:
            raise UserError(f"{path}:{number}: {key!r} is listed twice. Keep one.")
        table[key] = converted
    return table


def write_table(path: Path, rows: Iterable[tuple[object, object]]) -> None:
    separator = _separator(path)
    path.write_bytes("".join(f"{key}{separator}{value}\n" for key, value in rows).encode())


def whole_number(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**63:
        raise ValueError(text)
    return number


def _unquoted(cell: str) -> str:
    """KinyaBERT quotes nothing, but a spreadsheet or a CSV library may have."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","
