"""Build with ``sphinx-build -W docs site``."""

from gwpca import __version__

project, release = "gwpca", __version__
copyright = "2027, the gwpca developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
