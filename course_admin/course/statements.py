"""Splits a cell into its top-level statements, and tells which names each defines and uses."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

from course_utils.arrays import PARSING


@dataclass(frozen=True)
class Statement:
    code: str  # runs as a cell of its own
    binds: frozenset[str]  # global names, methods as "Class.method", and "*" for `import *`
    reads: frozenset[str]  # global names, also those that a function reads when it is called
    is_definition: bool  # a def, a class or an import: running it changes nothing else


def split_magic(source: str) -> tuple[str, str]:
    """A cell's `%%magic` line (or ""), and the rest."""
    match = re.match(r"\s*(%%.*)\n?", source)
    return (match[1].strip(), source[match.end() :]) if match else ("", source)


@lru_cache(maxsize=2048)
def statements(source: str) -> tuple[Statement, ...]:
    """A cell's statements. One that does not compile has none, as it would have no effect."""
    magic, body = split_magic(source)
    kind, *arguments = magic.split() or [""]
    if kind not in ("", "%%add_to", "%%time", "%%capture"):
        return ()
    try:
        with PARSING, warnings.catch_warnings(action="ignore"):
            found = [_describe(node) for node in _split_imports(_parse(body))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()
    if kind == "%%add_to" and arguments:
        found = [
            replace(
                s,
                code=f"{magic}\n{s.code}",
                binds=frozenset(f"{arguments[0]}.{n}" for n in s.binds),
                reads=s.reads | {"jdc"},  # whose import provides the magic
            )
            for s in found
            if s.code.startswith(("def ", "@"))
        ]
    return tuple(found)


def binds(*sources: str) -> set[str]:
    return {name for source in sources for s in statements(source) for name in s.binds}


def reads(*sources: str) -> set[str]:
    return {name for source in sources for s in statements(source) for name in s.reads}


def owner(name: str) -> str:
    """The global name that "Class.method" hangs on."""
    return name.partition(".")[0]


def _parse(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except SyntaxError:
        return ast.parse(TransformerManager().transform_cell(code)).body


def _split_imports(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (ast.Import([name]) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
        else:
            yield node


def _describe(node: ast.stmt) -> Statement:
    code = ast.unparse(node)
    top = symtable.symtable(code, "cell", "exec")
    outer = top.get_symbols()
    inner = [s for table in _scopes(top) for s in table.get_symbols() if s.is_global()]
    bound = {s.get_name() for s in outer + inner if s.is_assigned() or s.is_imported()}
    if isinstance(node, ast.ClassDef):
        bound |= {f"{node.name}.{m.name}" for m in node.body if isinstance(m, ast.FunctionDef)}
    elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        bound.add("*")
    elif isinstance(node, ast.Assign):
        bound |= {ast.unparse(t) for t in node.targets if isinstance(t, ast.Attribute)}
    read = {s.get_name() for s in outer + inner if s.is_referenced()}
    defines = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
    sets_globals = any(isinstance(part, ast.Global) for part in ast.walk(node))
    return Statement(code, frozenset(bound), frozenset(read), defines and not sets_globals)


def _scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in table.get_children():
        yield child
        yield from _scopes(child)
