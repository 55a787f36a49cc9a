# The public names. `__init__.py` reads this list, and so do type checkers.
from . import plot as plot
from .io.export import export_choropleth as export_choropleth
from .io.reading import read_table as read_table
from .io.report import write_report as write_report
from .io.writing import write_table as write_table
from .maps.breaks import Breaks as Breaks
from .model.estimator import GWPCA as GWPCA

__version__: str
