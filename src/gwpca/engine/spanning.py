"""Links between neighbours, and passing signs along their spanning tree of greatest agreement."""

import numpy as np

from .compiling import entry, formula
from .workers import Workers


def distinct_links(nearest: np.ndarray) -> np.ndarray:
    """The (links, 2) pairs in a table of each place's nearest places, each pair once."""
    links = np.empty((nearest.size, 2), np.int32)
    return links[: _list_links(nearest, links)]


def agreements(loadings: np.ndarray, links: np.ndarray, workers: Workers) -> np.ndarray:
    """The (q, links) dot products of linked (m, p, q) loadings."""
    dots = np.empty((loadings.shape[2], len(links)))
    workers.in_parts(
        lambda part: _dot_products(loadings, links[part], dots, part.start), len(links)
    )
    return dots


def spanning_signs(links: np.ndarray, dots: np.ndarray, m: int) -> tuple[np.ndarray, np.ndarray]:
    """The sign that each of m places should take, and its connected piece. Overwrites `dots`."""
    signs, pieces = np.ones(m), np.arange(m, dtype=np.int32)
    _grow_forest(links.copy(), dots, np.full(m, -1.0), pieces, signs)
    return signs, pieces


@entry
def _list_links(nearest: np.ndarray, links: np.ndarray) -> int:
    count = 0
    for place in range(nearest.shape[0]):
        for rank in range(nearest.shape[1]):
            other, mutual = nearest[place, rank], False
            for other_rank in range(nearest.shape[1]):
                mutual |= nearest[other, other_rank] == place
            links[count, 0], links[count, 1] = place, other
            count += (other > place) | ((other < place) & (not mutual))
    return count


@entry
def _dot_products(loadings: np.ndarray, links: np.ndarray, dots: np.ndarray, start: int) -> None:
    for link in range(len(links)):
        first, second = np.uintp(links[link, 0]), np.uintp(links[link, 1])
        for component in range(loadings.shape[2]):
            dot = 0.0
            for a in range(loadings.shape[1]):
                dot += loadings[first, a, component] * loadings[second, a, component]
            dots[component, start + link] = dot


@entry
def _grow_forest(
    links: np.ndarray, dots: np.ndarray, best: np.ndarray, parents: np.ndarray, signs: np.ndarray
) -> None:
    """Boruvka's method: each piece joins along its strongest link, until none leads out.

    `signs` holds each place's sign relative to its parent. Unlike sorting the links, these passes
    keep to the order of the tiles, and so to the processor's cache.
    """
    count = len(links)
    while count:
        for link in range(count):
            for end in range(2):
                piece, strength = links[link, end], abs(dots[link])
                best[piece] = strength if strength > best[piece] else best[piece]
        for link in range(count):
            strength = abs(dots[link])
            if strength == best[links[link, 0]] or strength == best[links[link, 1]]:
                first, first_sign = _root(parents, signs, links[link, 0])
                second, second_sign = _root(parents, signs, links[link, 1])
                if first != second:
                    child = first if first > second else second
                    parents[child] = first + second - child
                    signs[child] = first_sign * second_sign * (-1 if dots[link] < 0 else 1)
        for place in range(len(parents)):  # a parent comes before its children
            signs[place] *= signs[parents[place]]
            parents[place], best[place] = parents[parents[place]], -1
        left = 0
        for link in range(count):
            first, second = links[link, 0], links[link, 1]
            links[left, 0], links[left, 1] = parents[first], parents[second]
            dots[left] = dots[link] * signs[first] * signs[second]
            left += parents[first] != parents[second]
        count = left


@formula
def _root(parents: np.ndarray, signs: np.ndarray, place: int) -> tuple[int, float]:
    sign = 1.0
    while parents[place] != place:
        parent = parents[place]
        parents[place], signs[place] = parents[parent], signs[place] * signs[parent]
        sign, place = sign * signs[place], parents[place]
    return place, sign
