"""The named choices of the estimator, in a module light enough for ``gwpca --help``."""

KERNELS = ("bisquare", "tricube", "boxcar", "gaussian", "exponential")
METRICS = ("auto", "euclidean", "chordal", "geodesic", "chebyshev", "minkowski", "precomputed")
CRITERIA = ("gwmodel", "reconstruction")
SIGNS = ("spatial", "global", "largest")
NORMALIZATIONS = ("minmax", "percentile")
SOLVERS = ("auto", "full")
