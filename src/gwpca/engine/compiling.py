"""How the engine's functions are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Numba checks a cached function against its own file alone. This stamp covers its callees too.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = hashlib.sha256(_SOURCES).hexdigest()[:12]


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    function.__qualname__ += f"_{_STAMP}"  # the cache file is named after this
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if compiled is function:  # the JIT is off; compiled code would divide by zero in silence
        return np.errstate(all="ignore")(function)
    with suppress(RuntimeError):  # no writable folder: compile anew in each process
        compiled.enable_caching()
    return compiled


def step(function: Function) -> Function:
    """Let compiled code call a function. Python can still call it too."""
    return register_jitable(**_OPTIONS)(function)


def formula(function: Function) -> Function:
    """Like `step`, for a few lines that belong inside their caller's loop."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


class _Announcer(event.Listener):
    """Explains the first pause for compilation."""

    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said and event.data["dispatcher"].py_func.__qualname__.endswith(_STAMP):
            self.said = True
            print("gwpca: compiling for this computer; later runs skip this.", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
