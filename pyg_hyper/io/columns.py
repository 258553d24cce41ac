"""Columns of a table as ids, numbers, features and labels."""

import contextlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from pyg_hyper.io.ids import as_list, number_ids
from pyg_hyper.io.sheet import Sheet, fold
from pyg_hyper.io.text import NUMBER, as_tensor, first

#: The most values that a text column may have, and the most numbers in a feature matrix.
MAX_CATEGORIES, MAX_CELLS = 1000, 2**31
#: What people and programs put where a number is missing.
_MISSING = pa.array(["na", "n/a", "#n/a", "nan", "null", "none", "-", "?"], pa.large_string())
#: A number with decoration, such as $5, 12 % or 1,234.5.
_NUMBER_LIKE = r"^[^\pL\d]*\d[^\pL:/-]*([eE][-+]?\d+)?$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_FLAGS = pa.array(["false", "true"], pa.large_string())

#: A feature column's name, and its categories or the mean that stands in for a missing number.
Feature = tuple[str, float | list[str]]


def read_ids(sheet: Sheet, name: str) -> Any:
    """A column of integers or text, in which every row has a value."""
    cells = sheet[name]
    sheet.refuse(cells.is_null(), "is empty", name)
    return cells if pa.types.is_integer(cells.type) else sheet.texts(name)


def refuse_line_breaks(sheet: Sheet, name: str, distinct: Any) -> None:
    """In a text file, a line break among the values comes from a stray quote."""
    if sheet.separator and first(pc.match_substring(distinct, "\n")) is not None:
        problem = "holds a line break, in {}. Is a quote not closed?"
        sheet.refuse(pc.match_substring(sheet[name], "\n"), problem, name)


def read_numbers(sheet: Sheet, name: str, decimal: str | None, hint: str = "") -> np.ndarray:
    """A column as finite float32, with NaN where it is empty."""
    cells = _typed(sheet, name, decimal)
    if not _is_numeric_type(cells):
        cells = _with_decimal_points(sheet, name, _present(sheet.texts(name)), decimal)
        flags = pc.index_in(pc.utf8_lower(cells), _FLAGS)
        if flags.null_count == cells.null_count:
            cells = flags
        else:
            problem = "holds {}, which is not a plain number" + hint
            sheet.refuse(pc.invert(pc.match_substring_regex(cells, NUMBER)), problem, name)
    values = cells.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False, writable=True)
    sheet.refuse(np.isinf(values), "holds {}, which is too large", name)
    return values


def read_weights(sheet: Sheet, name: str, decimal: str | None) -> Tensor:
    """A column of weights."""
    values = read_numbers(sheet, name, decimal)
    sheet.refuse(np.isnan(values), "has no weight", name)
    sheet.refuse(values < 0, "holds the negative weight {}", name)
    return torch.from_numpy(values)


def read_classes(
    sheet: Sheet, name: str, known: Sequence[str] = (), as_typed: bool = False
) -> tuple[Tensor, list[str]]:
    """Class numbers, -1 where empty, and their names. Those that are ``known`` come first."""
    names = list(dict.fromkeys([*known, *_categories(sheet, name, as_typed)]))
    return _codes(sheet.texts(name), names), names


def describe_features(
    sheet: Sheet, names: Sequence[str], categorical: Collection[str], decimal: str | None
) -> list[Feature]:
    """How to turn each column into numbers. One that is mostly text is categorical."""
    features: list[Feature] = []
    for name in names:
        if fold(name) in categorical or not _mostly_numbers(sheet, name, decimal):
            features.append(
                (name, categories := _categories(sheet, name, fold(name) in categorical))
            )
            if len(categories) > MAX_CATEGORIES:
                raise ValueError(
                    f"{sheet.name}: column '{name}' has {len(categories):,} different values, too "
                    f"many to encode (the limit is {MAX_CATEGORIES:,}). List it in 'ignore'"
                )
        else:
            values = read_numbers(sheet, name, decimal, "; or list the column in 'categorical'")
            known = values[~np.isnan(values)]
            features.append((name, float(known.mean(dtype=np.float64)) if known.size else 0.0))
    return features


def feature_names(features: Sequence[Feature]) -> list[str]:
    """The name of each column of the feature matrix."""
    return [
        column
        for name, kind in features
        for column in ([f"{name}={value}" for value in kind] if isinstance(kind, list) else [name])
    ]


def read_features(sheet: Sheet, features: Sequence[Feature], decimal: str | None) -> Tensor:
    """The feature matrix. A category that is missing or unknown is all zeros."""
    rows, width = len(sheet.columns[0][1]), len(feature_names(features))
    if rows * width > MAX_CELLS:
        raise ValueError(
            f"{sheet.name}: {rows:,} rows of {width:,} features are more than {MAX_CELLS:,} "
            "numbers. List some columns in 'ignore'"
        )
    out, start = torch.zeros(rows, width), 0
    for name, kind in features:
        if isinstance(kind, list):
            codes = _codes(sheet.texts(name), kind)
            out[codes >= 0, start + codes[codes >= 0]] = 1
            start += len(kind)
        else:
            out[:, start] = torch.from_numpy(read_numbers(sheet, name, decimal)).nan_to_num(kind)
            start += 1
    return out


def _is_numeric_type(cells: Any) -> bool:
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(is_kind(cells.type) for is_kind in kinds)


def _present(texts: Any) -> Any:
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), _MISSING), None, texts)


def _typed(sheet: Sheet, name: str, decimal: str | None) -> Any:
    """The column, as numbers if all are plain ones. That spares it the search for a cause."""
    cells = sheet[name]
    if pa.types.is_large_string(cells.type) and _usual_mark(sheet, decimal) == ".":
        with contextlib.suppress(pa.ArrowInvalid):
            numbers = cells.cast(pa.float32())
            return numbers if pc.all(pc.is_finite(numbers)).as_py() else cells
    return cells


def _usual_mark(sheet: Sheet, decimal: str | None) -> str:
    """Spreadsheets pair semicolons with decimal commas."""
    return decimal or ("," if sheet.separator == ";" else ".")


def _mostly_numbers(sheet: Sheet, name: str, decimal: str | None) -> bool:
    if _is_numeric_type(_typed(sheet, name, decimal)):
        return True
    texts = _present(sheet.texts(name)).drop_null()
    if first(pc.invert(pc.is_in(pc.utf8_lower(texts), _FLAGS))) is None:
        return True
    return 2 * pc.match_substring_regex(texts, _NUMBER_LIKE).true_count >= len(texts)


def _with_decimal_points(sheet: Sheet, name: str, texts: Any, decimal: str | None) -> Any:
    """The mark that is not the usual one may group thousands."""
    usual = _usual_mark(sheet, decimal)
    other = pc.match_substring(texts, "." if usual == "," else ",")
    if first(other) is not None:
        if decimal or first(pc.match_substring(texts, usual)) is not None:
            problem = f"holds {{}}, but the decimal mark is '{usual}'. Save it as a plain number"
            sheet.refuse(other, problem, name)
        if first(pc.invert(pc.match_substring_regex(texts.filter(other), _THOUSANDS))) is None:
            problem = "holds {}, which may be a fraction or thousands. Name the 'decimal' mark"
            sheet.refuse(other, problem + ", or save it without a thousands separator", name)
    return pc.replace_substring(texts, ",", ".")


def _categories(sheet: Sheet, name: str, as_typed: bool) -> list[str]:
    texts = sheet.texts(name)
    distinct = number_ids(texts.drop_null().unique().sort())[0]
    refuse_line_breaks(sheet, name, distinct)
    plain = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(distinct, "NFKC")), ".")
    codes = plain.dictionary_encode().indices.to_numpy()
    if not as_typed and (twin := first(codes != np.arange(len(codes)))) is not None:
        problem = f"holds {{}}, and elsewhere {distinct[codes[twin]].as_py()!r}. Spell them alike"
        hint = ", or list the column in 'categorical' to keep them apart"
        sheet.refuse(pc.equal(texts, distinct[twin]), problem + hint, name)
    return as_list(distinct)


def _codes(texts: Any, categories: list[str]) -> Tensor:
    return as_tensor(pc.index_in(texts, pa.array(categories, pa.large_string())).fill_null(-1))
