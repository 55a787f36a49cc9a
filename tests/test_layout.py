"""Imports run one way."""

import ast
from pathlib import Path

import pytest

import gwpca

ROOT = Path(gwpca.__file__).parent
ORDER = [
    "engine",
    "space",
    "model",
    "analysis",
    "maps",
    "plot",
    "io",
    "datasets",
    "cli",
    "__main__",
]


def rank(parts):
    return ORDER.index(parts[0]) if parts and parts[0] in ORDER else -1


@pytest.mark.parametrize("layer", ORDER)
def test_a_layer_imports_only_from_those_before_it(layer):
    files = [*ROOT.glob(f"{layer}.py"), *ROOT.glob(f"{layer}/**/*.py")]
    assert files
    for file in files:
        package = file.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = [*package[: len(package) - node.level + 1], *(node.module or "").split(".")]
                for name in node.names:
                    target = [part for part in [*base, name.name] if part]
                    assert rank(target) <= ORDER.index(layer), f"{file.name} imports {target}"
