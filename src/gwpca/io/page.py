"""The parts of a self-contained web page: binary arrays, shapes, map layers and the template."""

import base64
import html
import json
import os
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..atomic import replacing
from ..maps.colours import NO_DATA, faded
from ..maps.painter import Painter
from ..maps.shapes import LINE, POINT, POLYGON, Shapes
from ..maps.themes import Theme

_TEMPLATES = files("gwpca.io") / "templates"
_KINDS = {"polygons": POLYGON, "lines": LINE, "points": POINT}
#: Outlines are simplified further until they fit this many vertices, or reach the coarsest detail.
_VERTICES = 1_000_000
_DETAILS = (20_000, 5_000, 1_500)


class Arrays:
    """Collects the page's arrays, which travel as base64 and not as JSON numbers."""

    def __init__(self) -> None:
        self.encoded: list[bytes] = []

    def add(self, values: ArrayLike, dtype: str = "float32") -> dict[str, Any]:
        """Store an array, and return the reference that the page's script turns back into it."""
        little_endian = np.dtype(dtype).newbyteorder("<")
        self.encoded.append(base64.b64encode(np.ascontiguousarray(values, little_endian).data))
        return {"array": len(self.encoded) - 1, "dtype": dtype}


def shapes_content(shapes: Shapes, arrays: Arrays) -> dict[str, Any]:
    """Describe shapes in map widths, which are true to aspect and exact enough as float32."""
    painter = Painter(shapes)
    content: dict[str, Any] = {"tallness": shapes.tallness, "cell": None}
    if painter.lattice is not None:
        cells, (west, east, south, north) = painter.lattice
        size = np.diff(shapes.on_page(np.array([(west, south), (east, north)])), axis=0)[0]
        content["cell"] = (size / cells.shape[::-1]).tolist()
    elif POINT in shapes.kinds:
        content["spacing"] = painter.spacing(2)
    for name, kind in _KINDS.items():
        if kind not in shapes.kinds:
            continue
        for detail in _DETAILS:
            rings = shapes.rings(kind, detail)
            if len(rings.xy) <= _VERTICES:
                break
        x, y = shapes.on_page(rings.xy).T
        content[name] = {
            "x": arrays.add(x),
            "y": arrays.add(y),
            "starts": arrays.add(rings.starts, "int32"),
            "parts": arrays.add(rings.parts, "int32"),
        }
    content["owners"] = arrays.add(shapes.owners, "int32")
    return content


def layer_content(
    name: str,
    theme: Theme,
    values: NDArray[np.float64] | None,
    rows: NDArray[np.intp] | slice,
    arrays: Arrays,
) -> dict[str, Any]:
    """Describe a theme of one panel at the places in `rows`. Its legend counts every place."""
    (panel,) = theme.panels
    key, classes = theme.shaded(panel)

    def swatch(colour: str) -> str:
        plain = theme.doubtful is None or colour == NO_DATA
        return colour if plain else f"linear-gradient(90deg, {colour} 50%, {faded(colour)} 50%)"

    return {
        "name": name,
        "title": theme.title,
        "subtitle": theme.subtitle,
        "unit": theme.key.title,
        "labels": key.labels,
        "colours": [NO_DATA, *key.colours],
        "legend": [[e.label, swatch(e.colour), sum(e.counts)] for e in theme.entries()],
        "classes": arrays.add(classes[rows], "int8" if len(key.labels) < 128 else "int32"),
        "values": None if values is None else arrays.add(values[rows]),
    }


def write_page(
    path: str | os.PathLike[str],
    name: str,
    texts: Mapping[str, str],
    content: Mapping[str, Any],
    arrays: Arrays,
) -> None:
    """Write the template ``<name>.html``, followed by its data, BokehJS and ``<name>.js``.

    `texts` fill the template's placeholders, escaped. `content` reaches the script as JSON.
    """
    fields = {key: html.escape(text) for key, text in texts.items()}
    own = Template(_template(f"{name}.html")).substitute(fields, map=_template("map.html"))
    body = Template(_template("page.html")).substitute(
        fields, style=_template("page.css"), body=own
    )
    # With no "<" in it, no name in the data can close the script element or open a comment.
    data = json.dumps(content, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    scripts = [
        *map(_bokeh_script, ("bokeh", "bokeh-api")),
        *map(_template, ("map.js", f"{name}.js")),
    ]
    with replacing(path) as draft, draft.open("wb") as page:
        page.write(body.encode())
        page.write(f'<script type="application/json" id="content">{data}</script>\n'.encode())
        for encoded in arrays.encoded:
            page.writelines([b'<script type="text/plain" class="array">', encoded, b"</script>\n"])
        page.writelines(f"<script>\n{script}\n</script>\n".encode() for script in scripts)
        page.write(b"</body>\n</html>\n")


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _bokeh_script(bundle: str) -> str:
    return (files("bokeh") / f"server/static/js/{bundle}.min.js").read_text(encoding="utf-8")
