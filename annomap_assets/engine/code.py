"""A hash of the code behind a function: all that it reaches in this package, and the files that this names.

The source is read, not imported, since importing would load torch. Comments, docstrings, annotations, layout
and the file that a definition stands in do not count, and neither do the engine and the tables' declarations.
"""

import ast
import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from annomap_assets.project.atomic import write_text
from annomap_assets.store.sql import SQL_FOLDER

PACKAGE = Path(__file__).resolve().parents[1]
PLUMBING = ("engine", "errors", "store.sql", "store.schema")
_WITHOUT_EFFECT = ("annotation", "returns", "type_comment", "kind")
_SQL_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|\w+|\S""")

Reference = tuple[str, str | None]
"""A module and a name in it. With no name, all of the module."""


def code_hash(function: Callable[..., object], unused: str | None, cache_folder: Path) -> str:
    """`unused` names a part of the package to leave out. Parsing is slow, so the answer is kept on disk."""
    return _kept((function.__module__, function.__name__), unused, cache_folder)


@cache
def _kept(start: Reference, unused: str | None, cache_folder: Path) -> str:
    path = cache_folder / "code" / source_state() / _digest(start, unused)
    with suppress(OSError):
        return path.read_text(encoding="utf-8")
    skipped = tuple(f"{PACKAGE.name}.{part}." for part in (*PLUMBING, unused))
    parts, seen, waiting = set(), set(), [start]
    while waiting:
        if (reference := waiting.pop()) not in seen and not f"{reference[0]}.".startswith(skipped):
            seen.add(reference)
            found = _definition(*reference)
            parts.add(found.digest)
            waiting += found.references
    answer = _digest(*sorted(filter(None, parts)))
    with suppress(OSError):
        write_text(path, answer)
    return answer


@cache
def source_state() -> str:
    paths = sorted(path for folder in (PACKAGE, SQL_FOLDER) for path in folder.rglob("*.*"))
    return _digest(*((path, path.stat().st_ctime_ns) for path in paths if path.suffix != ".pyc"))


@dataclass(frozen=True)
class _Definition:
    digest: str | None
    references: list[Reference]


@cache
def _definition(module: str, name: str | None) -> _Definition:
    if (path := _path_of(module)) is None:
        return _Definition(_digest(module, name), [])  # A library's.
    statements, imports = _parsed(path)
    if name is None:
        inside = path.parent.glob("[!_]*.py") if path.name == "__init__.py" else ()
        own: list[Reference] = [(module, each) for each in statements]
        return _Definition(None, own + [(f"{module}.{each.stem}", None) for each in inside])
    if name not in statements:
        return _Definition(None, [imports[name]] if name in imports else [])
    nodes = [node for statement in statements[name] for node in _walk(statement)]
    local = {name: found for node in nodes for name, found in _imported(node)}
    known: dict[str, Reference] = imports | {each: (module, each) for each in statements} | local
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    files = [content for text in texts for content in _named_files(text, path.parent)]
    code = [
        _describe(node) for node in nodes if not isinstance(node, ast.Import | ast.ImportFrom | ast.alias)
    ]
    return _Definition(_digest(code, files), [(module, ""), *_references(nodes, known)])


def _references(nodes: list[ast.AST], known: dict[str, Reference]) -> Iterator[Reference]:
    attributes = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in known:
            module, name = known[node.id]
            attribute = attributes.get(node, "__")
            yield module, name if name or attribute.startswith("__") else attribute


@cache
def _parsed(path: Path) -> tuple[dict[str, list[ast.stmt]], dict[str, Reference]]:
    """A module's statements by the name that they define ("" for none), and its imports."""
    statements: dict[str, list[ast.stmt]] = defaultdict(list)
    imports: dict[str, Reference] = {}
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports |= _imported(node)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            statements[node.name].append(node)
        elif not _is_inert(node) and not _is_call(getattr(node, "value", None), "Table"):
            assigned = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            for name in [each.id for each in assigned if isinstance(each.ctx, ast.Store)] or [""]:
                statements[name].append(node)
    return dict(statements), imports


def _imported(node: ast.AST) -> Iterator[tuple[str, Reference]]:
    if isinstance(node, ast.Import):
        yield from ((each.asname or each.name, (each.name, None)) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        for each in node.names:
            inner = f"{node.module}.{each.name}"
            yield (
                each.asname or each.name,
                (inner, None) if _path_of(inner) else (str(node.module), each.name),
            )


@cache
def _path_of(module: str) -> Path | None:
    place = PACKAGE.parent.joinpath(*module.split("."))
    paths = (place.with_suffix(".py"), place / "__init__.py") if place.is_relative_to(PACKAGE) else ()
    # By listing, since on some systems `Model` would find model.py.
    return next((path for path in paths if path.exists() and path in path.parent.iterdir()), None)


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for _, children in _fields(node):
        for child in children:
            if isinstance(child, ast.AST):
                yield from _walk(child)


def _fields(node: ast.AST) -> Iterator[tuple[str, list[object]]]:
    """Without the empty ones, which differ between versions of Python."""
    for name, value in ast.iter_fields(node):
        values = value if isinstance(value, list) else [] if value is None else [value]
        if name not in _WITHOUT_EFFECT and (kept := [each for each in values if not _is_inert(each)]):
            yield name, kept


def _describe(node: ast.AST) -> object:
    fields = [
        (name, [... if isinstance(each, ast.AST) else each for each in values])
        for name, values in _fields(node)
    ]
    return type(node).__name__, fields


def _is_inert(node: object) -> bool:
    """A docstring, a block for the type checker, or a step's declaration, which is fingerprinted by value."""
    return (
        (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING")
        or _is_call(node, "step")
    )


def _is_call(node: object, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def _named_files(text: str, folder: Path) -> Iterator[object]:
    """A string can name a query in sql/, or a folder of templates or scripts beside its module."""
    if not re.fullmatch(r"\w{1,60}(/\w{1,60})?", text):
        return
    if (query := SQL_FOLDER / f"{text}.sql").exists():
        tokens = _SQL_TOKEN.findall(query.read_text(encoding="utf-8"))
        yield [token for token in tokens if not token.startswith("--")]
    elif (folder / text).is_dir() and not (folder / text / "__init__.py").exists():
        yield from (path.read_bytes() for path in sorted((folder / text).glob("*.*")))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
