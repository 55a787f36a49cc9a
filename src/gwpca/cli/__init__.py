"""The ``gwpca`` command.

Parsing needs only the standard library. A command loads the rest when it runs, so that ``--help``
answers at once.
"""

import sys
import warnings
from collections.abc import Sequence

from .arguments import in_shell_terms, parse

__all__ = ["main", "parse"]

BAD_INPUT = 2
INTERRUPTED = 130  # 128 + SIGINT, as shells report it


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    Parameters
    ----------
    arguments : sequence of str, optional
        The words after ``gwpca``; those of this process by default.
    """
    try:
        options = parse(arguments)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _tell(f"warning: {message}")
            options.run(options)
    except (ValueError, TypeError, OSError) as error:
        _tell(f"error: {error}")
        return BAD_INPUT
    except MemoryError:
        _tell("error: out of memory. Use fewer variables or fewer evaluation locations.")
        return BAD_INPUT
    except KeyboardInterrupt:
        _tell("interrupted")
        return INTERRUPTED
    return 0


def _tell(message: str) -> None:
    print(f"gwpca: {in_shell_terms(message)}", file=sys.stderr)
