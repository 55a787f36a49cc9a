"""Data to try the package on."""

from .georgia import load_georgia

__all__ = ["load_georgia"]
