"""Passing signs along a graph's spanning tree of greatest agreement (Kruskal's method)."""

import numpy as np

from .compiling import entry, formula


def spanning_signs(vectors: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sign that each of (m, p) vectors should take, and the connected piece that it is in."""
    dots = np.empty(len(links))
    _dot_products(vectors, links, dots)
    # Sorting plain integers is several times faster than argsort. The high bits hold 1 - |dot|,
    # whose bits order as its value does; then come the link's number and whether it is opposed.
    spare = len(links).bit_length() + 1
    keys = np.abs(1 - np.abs(dots)).view(np.int64) >> spare << spare
    keys |= np.arange(len(links)) << 1 | (dots < 0)
    keys.sort()
    signs, pieces = np.ones(len(vectors)), np.arange(len(vectors))
    _join(links, keys & (2**spare - 1), pieces, signs)
    return signs, pieces


@entry
def _dot_products(vectors: np.ndarray, links: np.ndarray, dots: np.ndarray) -> None:
    for link in range(len(links)):
        first, second, dot = links[link, 0], links[link, 1], 0.0
        for a in range(vectors.shape[1]):
            dot += vectors[first, a] * vectors[second, a]
        dots[link] = dot


@entry
def _join(links: np.ndarray, keys: np.ndarray, parents: np.ndarray, signs: np.ndarray) -> None:
    """Union and find, where `signs` holds each place's sign relative to its parent."""
    for key in keys:
        first, first_sign = _root(parents, signs, links[key >> 1, 0])
        second, second_sign = _root(parents, signs, links[key >> 1, 1])
        if first != second:
            child, parent = (first, second) if first > second else (second, first)
            parents[child], signs[child] = parent, first_sign * second_sign * (1 - 2 * (key & 1))
    for place in range(len(parents)):  # a parent comes before its children
        signs[place] *= signs[parents[place]]
        parents[place] = parents[parents[place]]


@formula
def _root(parents: np.ndarray, signs: np.ndarray, place: int) -> tuple[int, float]:
    sign = 1.0
    while parents[place] != place:
        parent = parents[place]
        parents[place], signs[place] = parents[parent], signs[place] * signs[parent]
        sign, place = sign * signs[place], parents[place]
    return place, sign
