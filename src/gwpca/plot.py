"""Maps and charts. Each returns matplotlib axes or, for several panels, a figure.

Examples
--------
>>> import gwpca
>>> from matplotlib.figure import Figure
>>> counties = gwpca.datasets.load_georgia()
>>> model = gwpca.GWPCA(2, bandwidth=60).fit(counties[["PctRural", "PctPov", "PctFB", "geometry"]])
>>> left, right = Figure((12, 5)).subplots(1, 2)
>>> gwpca.plot.winners(model, ax=left).get_title("left")
'Variable with the largest loading on PC1'
>>> gwpca.plot.variance(model, ax=right).get_title("left")
'Local variance explained by PC1 to PC2'
"""

from .maps.charts import bandwidth, biplot, scree
from .maps.choropleth import choropleth
from .maps.evidence_plots import outliers, significance, stationarity
from .maps.glyphs import glyphs
from .maps.index_charts import rank_changes, ranking, transitions
from .maps.index_maps import class_changes, global_scores, periods
from .maps.model_maps import loadings, scores, variance, winners

__all__ = [
    "bandwidth",
    "biplot",
    "choropleth",
    "class_changes",
    "global_scores",
    "glyphs",
    "loadings",
    "outliers",
    "periods",
    "rank_changes",
    "ranking",
    "scores",
    "scree",
    "significance",
    "stationarity",
    "transitions",
    "variance",
    "winners",
]
