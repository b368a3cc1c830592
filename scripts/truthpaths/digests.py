"""Digests of content, which say what has changed where modification times cannot."""

import ast
import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
# All of a model but its weights.
DESCRIPTION_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors.index.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "chat_template.*",
)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path, memory: Path | None = None) -> str:
    def compute() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return remembered(memory, path, "sha256", compute) if memory else compute()


def folder_digest(folder: Path, memory: Path | None = None) -> str:
    """Of the files that make a model what it is."""
    patterns = (*DESCRIPTION_FILES, "*.safetensors", "*.py")
    paths = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    return digest({path.name: file_digest(path, memory) for path in paths})


def remembered(memory: Path, path: Path, question: object, compute: Callable[[], Any]) -> Any:
    """Something about a file, computed again only once the file has been written to."""
    status = path.stat()
    key = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, question]
    note = memory / digest(key)
    try:
        return json.loads(note.read_text())
    except (FileNotFoundError, ValueError):  # the second: another process is writing it
        answer = compute()
    memory.mkdir(parents=True, exist_ok=True)
    note.write_text(json.dumps(answer))
    return answer


@cache
def code_digest(module: str, without: tuple[str, ...] = ()) -> str:
    """Of a module of this package, all that it imports from it, and their templates."""
    waiting, seen = [module], set(without)
    digests = {}
    while waiting:
        if (name := waiting.pop()) not in seen and (path := _source(name)):
            seen.add(name)
            digests[name], imported = _inspect(path)
            waiting += imported
    return digest(digests)[:16]


def _source(module: str) -> Path | None:
    path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return path if module.startswith(f"{PACKAGE.name}.") and path.is_file() else None


@cache
def _inspect(path: Path) -> tuple[list[str], list[str]]:
    templates = sorted(path.parent.glob(f"{path.stem}.*.jinja"))
    return [file_digest(file) for file in (path, *templates)], list(_imports(path))


def _imports(path: Path) -> Iterable[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
