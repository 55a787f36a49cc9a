"""A map's classes as a QGIS style (.qml)."""

from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..maps.colours import OUTLINE
from ..maps.shapes import LINE, POINT, POLYGON
from ..maps.themes import Entry

# For each kind of geometry: the symbol's type, its layer's class, the colour's option, the rest.
_SYMBOLS = {
    POINT: ("marker", "SimpleMarker", "color", {"size": "2.2", "outline_width": "0.1"}),
    LINE: ("line", "SimpleLine", "line_color", {"line_width": "0.6"}),
    POLYGON: ("fill", "SimpleFill", "color", {"outline_width": "0.1"}),
}


def graduated_style(
    field: str, class_field: str, edges: Sequence[float], entries: Sequence[Entry], kind: int
) -> bytes:
    """Return a style that classes `field` by `edges`, with the labels and colours of `entries`.

    QGIS gives a value to the first range that holds it, so its classes are closed above too.
    An entry beyond the last class is for the rows whose `class_field` is -1.
    """
    ranges = list(pairwise(edges))
    attribute = field
    if len(entries) > len(ranges):
        # A graduated style leaves nulls undrawn, so they stand in as a value below every class.
        stand_in = float(round(edges[0] - abs(edges[0]) - 9999))
        ranges.append((stand_in, stand_in))
        attribute = f"if({_quoted(class_field)} < 0, {stand_in!r}, {_quoted(field)})"

    root = Element("qgis", version="3.22", styleCategories="Symbology")
    renderer = SubElement(
        root,
        "renderer-v2",
        type="graduatedSymbol",
        graduatedMethod="GraduatedColor",
        attr=attribute,
    )
    classes, symbols = SubElement(renderer, "ranges"), SubElement(renderer, "symbols")
    for number, ((lower, upper), entry) in enumerate(zip(ranges, entries, strict=True)):
        SubElement(
            classes,
            "range",
            lower=repr(lower),
            upper=repr(upper),
            label=entry.label,
            symbol=str(number),
            render="true",
        )
        symbols.append(_symbol(str(number), entry.colour, kind))
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True)


def _symbol(name: str, colour: str, kind: int) -> Element:
    symbol_type, layer_class, colour_option, sizes = _SYMBOLS[kind]
    symbol = Element("symbol", name=name, type=symbol_type, alpha="1")
    layer = SubElement(symbol, "layer", {"class": layer_class, "enabled": "1"})
    options = SubElement(layer, "Option", type="Map")
    values = {colour_option: _channels(colour), "outline_color": _channels(OUTLINE), **sizes}
    for option, value in values.items():
        SubElement(options, "Option", name=option, value=value, type="QString")
    return symbol


def _channels(colour: str) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), 255]))


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'
