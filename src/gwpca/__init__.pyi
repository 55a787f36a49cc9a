# The public names. `__init__.py` reads this list, and so do type checkers.
from . import datasets as datasets
from . import plot as plot
from .analysis.comparison import compare_periods as compare_periods
from .analysis.composite import CompositeIndex as CompositeIndex
from .analysis.diagnostics import diagnostics as diagnostics
from .analysis.evidence import Evidence as Evidence
from .analysis.global_components import GlobalPCA as GlobalPCA
from .analysis.global_components import global_pca as global_pca
from .analysis.inequality import gini as gini
from .analysis.local_statistics import local_statistics as local_statistics
from .analysis.outliers import outliers as outliers
from .analysis.profile import bandwidth_profile as bandwidth_profile
from .analysis.stationarity import StationarityTest as StationarityTest
from .analysis.stationarity import stationarity_test as stationarity_test
from .io.export import export_choropleth as export_choropleth
from .io.pictures import write_maps as write_maps
from .io.reading import read_table as read_table
from .io.report import write_report as write_report
from .io.writing import write_table as write_table
from .maps.breaks import Breaks as Breaks
from .model.estimator import GWPCA as GWPCA

__version__: str
