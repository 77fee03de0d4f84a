"""Fits polynomials and their quotients for the least maximum error, with coefficients of a given precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.prec = 200
Real = Any  # mpmath has no type annotations.
Function = Callable[[Real], Real]
SAMPLES = 300


@dataclass
class Fit:
    """Coefficients from the constant term up, and the largest weighted error."""

    numerator: list[Real]
    denominator: list[Real]
    error: float


def rounded(value: Real, bits: int, direction: str = "n") -> Real:
    return mp.fadd(value, 0, prec=bits, rounding=direction)


def evaluate(coefficients: list[Real], x: Real) -> Real:
    return mp.polyval(coefficients[::-1], x)


def chebyshev_basis(low: Real, high: Real, count: int) -> list[Any]:
    """The first Chebyshev polynomials of an interval, as arrays of coefficients."""
    scale, offset = 2 / (high - low), -(high + low) / (high - low)
    basis = [np.array([mp.mpf(k == 0) for k in range(count + 1)])]
    for degree in range(1, count):
        product = offset * basis[-1] + scale * np.roll(basis[-1], 1)
        basis.append(product if degree == 1 else 2 * product - basis[-2])
    return basis


def lawson(matrix: Any, wanted: Any) -> Any:
    """Solves `matrix @ x = wanted` for the least maximum error, by reweighted least squares."""
    orthogonal, triangle = np.linalg.qr(matrix)
    weights = np.ones(len(wanted))
    for _ in range(80):
        weighted = orthogonal.T * weights
        solution = np.linalg.solve(weighted @ orthogonal, weighted @ wanted)
        weights *= np.abs(orthogonal @ solution - wanted)
        weights = weights / weights.max() + 1e-9
    return np.linalg.solve(triangle, solution)


def fit(
    target: Function, weight: Function, span: tuple[Real, Real], terms: tuple[int, int], bits: int, first: Real = None
) -> Fit:
    """Minimises `weight * |numerator / denominator - target|`. `first` pins the numerator's constant term.

    Coefficients are rounded one at a time, lowest first, so that those still free make up for the rounding.
    """
    low, high = map(mp.mpf, span)
    angles = [mp.pi * (k + 0.5) / SAMPLES for k in range(SAMPLES)]
    points = [(low + high) / 2 - (high - low) / 2 * mp.cos(angle) for angle in angles]
    values, weights = [target(x) for x in points], [abs(weight(x)) for x in points]
    basis = chebyshev_basis(low, high, max(terms))
    xs, ys = np.array(points, dtype=float), np.array(values, dtype=float)
    waves = [np.cos(degree * (np.pi - np.array(angles, dtype=float))) for degree in range(max(terms))]

    parts = [[mp.mpf(0)] * terms[0], [mp.mpf(1)] + [mp.mpf(0)] * (terms[1] - 1)]
    settled = [0, 1]
    if first is not None:
        parts[0][0], settled[0] = mp.mpf(first), 1

    def improve() -> None:
        """One step of iterative refinement: the residual is exact, its correction needs only doubles."""
        below = [evaluate(parts[1], x) for x in points]
        residual = np.array(
            [y * d - evaluate(parts[0], x) for x, y, d in zip(points, values, below, strict=False)], dtype=float
        )
        scale = np.array([w / d for w, d in zip(weights, below, strict=False)], dtype=float)
        free = [(side, degree) for side in (0, 1) for degree in range(terms[side] - settled[side])]
        columns = [scale * xs ** settled[side] * waves[degree] * (-ys if side else 1) for side, degree in free]
        for (side, degree), amount in zip(free, lawson(np.array(columns).T, scale * residual), strict=False):
            for power in range(degree + 1):
                parts[side][settled[side] + power] += mp.mpf(amount) * basis[degree][power]

    for _ in range(2 if terms[1] == 1 else 8):
        improve()
    for power in range(max(terms)):
        for side in (0, 1):
            if settled[side] == power < terms[side]:
                improve()
                parts[side][power] = rounded(parts[side][power], bits)
                settled[side] += 1
    errors = (
        w * abs(evaluate(parts[0], x) / evaluate(parts[1], x) - y)
        for x, y, w in zip(points, values, weights, strict=False)
    )
    return Fit(parts[0], parts[1], float(max(errors)))
