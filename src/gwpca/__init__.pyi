# The public names. `__init__.py` reads this list, and so do type checkers.
from .model.estimator import GWPCA as GWPCA

__version__: str
