"""Data to try the package on."""

from .georgia import load_georgia
from .synthetic import LocalFactors, make_local_factors

__all__ = ["LocalFactors", "load_georgia", "make_local_factors"]
