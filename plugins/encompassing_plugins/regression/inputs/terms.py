"""A formula's text, read against the names of the columns."""

import ast
import builtins
import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import formulaic
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from encompassing.errors import DataError, ParameterError
from encompassing.results.text import listing, short_label

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""


def parsed(text: str, columns: Sequence[str]) -> Any:
    """The formula. A name with spaces or symbols needs backticks only where it is ambiguous."""
    odd = [name for name in columns if not re.fullmatch(r"\w*|\W*", name)]
    # A name with brackets could run as Python, so it is always the column.
    text = _backticked(text, (name for name in odd if re.search(r"[({[`]", name)))
    try:
        return _checked(text, columns)
    except (DataError, ParameterError):
        return _checked(_backticked(text, odd), columns)


def variables(formula: Any, columns: Sequence[str]) -> list[str]:
    """The columns that a formula, or one of its sides, reads."""
    used = set(_required(formula, columns))
    return [column for column in columns if column in used]


def require_columns(names: Sequence[str], columns: Sequence[str]) -> None:
    for name in names:
        if name not in columns:
            near = difflib.get_close_matches(name, columns, 1)
            hint = f"Did you mean {near[0]!r}?" if near else f"They have {listing(columns)}."
            raise DataError(f"The data have no column {str(name)!r}. {hint}")
        if columns.count(name) > 1:
            raise DataError(f"The data have several columns named {str(name)!r}. Rename them.")


def _backticked(text: str, names: Iterable[str]) -> str:
    def quoted(at: re.Match[str]) -> str:
        if at[1] and "`" in at[1]:
            raise DataError(f"The column {short_label(at[1])!r} has a backtick. Rename it.")
        return f"`{at[1]}`" if at[1] else at[0]

    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])({choices})(?![\w.])|{_QUOTED}", quoted, text) if choices else text


def _checked(text: str, columns: Sequence[str]) -> Any:
    if "1" in columns and re.search(r"`1`|~(.*[\s+(])?\.(?!\d)", text):
        raise DataError("A formula cannot tell the column '1' from the intercept. Rename it.")
    try:
        formula = formulaic.Formula(text, _context={"__formulaic_variables_available__": columns})
        sides = [getattr(formula, side, None) for side in ("lhs", "rhs")]
        simple = all(isinstance(side, formulaic.SimpleFormula) for side in sides)
        required = list(_required(formula, columns)) if simple else []
    except ParameterError:
        raise
    except (FormulaicError, SyntaxError, ValueError) as error:
        raise ParameterError(
            f"The formula {text!r} cannot be read: {str(error).splitlines()[0]} Put a name with "
            "spaces or symbols in backticks, as in y ~ `age (years)`."
        ) from error
    if not simple:
        raise ParameterError(f'Write the formula as "y ~ x1 + x2", got {text!r}.')
    require_columns(required, columns)
    return formula


def _required(formula: Any, columns: Sequence[str]) -> Iterator[str]:
    """formulaic's own list lacks the x of scale(x), and columns named as its functions are."""
    terms = [*formula.lhs, *formula.rhs] if hasattr(formula, "lhs") else formula
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            yield factor.expr
        elif factor.eval_method.value == "python":
            yield from _read_by(factor.expr, columns)


def _read_by(code: str, columns: Sequence[str]) -> Iterator[str]:
    aliases: dict[str, str] = {}
    nodes = list(ast.walk(ast.parse(sanitize_variable_names(code, {}, aliases), mode="eval")))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        match node:
            case ast.BitXor():
                raise ParameterError(f"In {code!r}, ^ is Python's exclusive or. A power is **.")
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                yield name
            case ast.Name(name):
                known = name in TRANSFORMS or hasattr(builtins, name)
                if node not in called and (name in columns or not known):
                    yield aliases.get(name, name)
                elif not known:
                    raise ParameterError(
                        f"A formula has no function {name!r}. Write NumPy's as np.sqrt(x), and "
                        "categories as C(x). A name with brackets must match its column exactly."
                    )
