#!/usr/bin/env python3
"""Writes the polynomials and constants under `cl/math/generated/`. Needs mpmath and numpy."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from minimax import Function, Real, fit, rounded

BITS = {"float": 24, "double": 53}
HEADER = "// Written by `scripts/coefficients.py`.\n#pragma once\n"
LOG2_E = 1 / mp.ln2


@dataclass
class Approximation:
    name: str
    meaning: str
    target: Function
    # Turns an error in the target into a relative error of the built-in function.
    weight: Function
    span: tuple[Real, Real]
    # For each type, the number of coefficients; a pair asks for a quotient.
    terms: dict[str, int | tuple[int, int]]
    first: Real = None


def of_root(function: Function) -> Function:
    """The even `function`, as a function of its argument's square."""
    return lambda z: function(mp.sqrt(z))


def odd_tail(name: str, function: Function, limit: Real, terms: dict[str, int | tuple[int, int]]) -> Approximation:
    return Approximation(
        name,
        f"({name}(r) - r) / r^3, of r^2",
        of_root(lambda r: (function(r) - r) / r**3),
        of_root(lambda r: r**3 / function(r)),
        (0, limit**2),
        terms,
    )


def exponential(name: str, base: Real, terms: dict[str, int | tuple[int, int]], steps: int = 1) -> Approximation:
    limit = 0.5002 / mp.log(base, 2) / steps
    return Approximation(
        name, f"{name.removeprefix('fine_')}(r)", lambda r: base**r, lambda r: base**-r, (-limit, limit), terms, 1
    )


def exponentials() -> list[Approximation]:
    limit = 0.5002 * mp.ln2
    return [
        exponential("exp", mp.e, {"float": 6, "double": 12}),
        exponential("exp2", mp.mpf(2), {"float": 6, "double": 12}),
        exponential("fine_exp", mp.e, {"double": 7}, steps=16),
        exponential("fine_exp2", mp.mpf(2), {"double": 7}, steps=16),
        exponential("exp10", mp.mpf(10), {"float": 7, "double": 12}),
        Approximation(
            "expm1",
            "(expm1(r) - r) / r^2",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            (-limit, limit),
            {"float": 5, "double": 10},
        ),
        Approximation(
            "tanh",
            "(expm1(2r) / 2 - r) / r^2",
            lambda r: (mp.expm1(2 * r) / 2 - r) / r**2,
            lambda r: 2 * r**2 / mp.expm1(2 * r),
            (-limit / 2, limit / 2),
            {"float": 5, "double": 10},
        ),
        odd_tail("sinh", mp.sinh, limit, {"float": 3, "double": 5}),
        Approximation(
            "cosh",
            "(cosh(r) - 1) / r^2, of r^2",
            of_root(lambda r: (mp.cosh(r) - 1) / r**2),
            lambda z: z,
            (0, limit**2),
            {"float": 3, "double": 5},
        ),
    ]


def logarithms() -> list[Approximation]:
    root = mp.sqrt(2)
    squares = (0, ((root - 1) / (root + 1)) ** 2 * 1.00001)

    def pow_tail(kind: str, terms: int) -> Approximation:
        lead = rounded(2 * LOG2_E, BITS[kind])
        return Approximation(
            "pow",
            "log2((1 + s) / (1 - s)) / s - 2 * LOG2_E, of s^2",
            of_root(lambda s: 2 * LOG2_E * mp.atanh(s) / s - lead),
            lambda z: 1 / lead,
            squares,
            {kind: terms},
        )

    return [
        Approximation(
            "log",
            "(log(1 + f) - f) / f^2",
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f**2 / mp.log1p(f),
            (1 / root - 1, root - 1),
            {"float": 8},
        ),
        Approximation(
            "log",
            "(log((1 + s) / (1 - s)) - 2s) / s^3, of s^2",
            of_root(lambda s: 2 * (mp.atanh(s) - s) / s**3),
            lambda z: z / 2,
            squares,
            {"double": 7},
        ),
        pow_tail("float", 4),
        pow_tail("double", 8),
        Approximation(
            "precise_pow",
            "log2((1 + s) / (1 - s)) without its terms in s and s^3, over s^5, of s^2",
            of_root(lambda s: 2 * LOG2_E * (mp.atanh(s) - s - s**3 / 3) / s**5),
            lambda z: z**2 / (2 * LOG2_E),
            squares,
            {"double": 7},
        ),
        Approximation(
            "cbrt", "cbrt(m), roughly", mp.cbrt, lambda m: 1 / mp.cbrt(m), (1 / root, root), {"float": 3, "double": 3}
        ),
    ]


def circular() -> list[Approximation]:
    def sine(kind: str, terms: int, limit: Real) -> Approximation:
        # Rounding would carry some results near the peak past 1. This is as low as it goes while cos(0) stays 1.
        dip = mp.ldexp(0.2, -BITS[kind])
        return odd_tail("sin", lambda r: mp.sin(r) - dip * (2 * r / mp.pi) ** 7, limit, {kind: terms})

    return [
        # Rounding may pick the farther multiple of pi for a large argument, so the spans have a margin.
        sine("float", 4, mp.pi / 2 + 0.012),
        sine("double", 8, mp.pi / 2 + 0.0001),
        Approximation(
            "tan",
            "tan(r) / r, of r^2",
            of_root(lambda r: mp.tan(r) / r),
            of_root(lambda r: r / mp.tan(r)),
            (0, (mp.pi / 4 + 0.012) ** 2),
            {"float": (2, 3), "double": (4, 5)},
            1,
        ),
        odd_tail("asin", mp.asin, 0.5, {"float": 5, "double": 12}),
        odd_tail("atan", mp.atan, 1, {"float": 7, "double": 19}),
    ]


def special() -> list[Approximation]:
    def scaled_erfc(t: Real) -> Real:
        a = 3 * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a * a) * (a + 3)

    def erfc(kind: str, terms: int, limit: Real) -> Approximation:
        return Approximation(
            "erfc",
            "erfc(a) * exp(a^2) * (a + 3), of (a - 3) / (a + 3)",
            scaled_erfc,
            lambda t: 1 / scaled_erfc(t),
            (-1, (limit - 3) / (limit + 3)),
            {kind: terms},
        )

    def stirling(x: Real) -> Real:
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    return [
        Approximation(
            "erf",
            "erf(x) / x, of x^2",
            of_root(lambda x: mp.erf(x) / x),
            of_root(lambda x: x / mp.erf(x)),
            (0, 16),
            {"float": (6, 6)},
        ),
        Approximation(
            "erf",
            "log(erfc(a)) / a",
            lambda a: mp.log(mp.erfc(a)) / a,
            lambda a: a * mp.erfc(a) / mp.erf(a),
            (0, 6),
            {"double": (8, 8)},
        ),
        erfc("float", 10, 10.5),
        erfc("double", 22, 27.5),
        Approximation(
            "gamma",
            "(1 / gamma(1 + r) - 1) / r",
            lambda r: (mp.rgamma(1 + r) - 1) / r,
            lambda r: 1,
            (-0.5, 0.5),
            {"double": 16},
        ),
        Approximation(
            "stirling",
            "x times what Stirling's formula lacks of log(gamma(x)), of 1 / x^2",
            of_root(lambda v: stirling(1 / v)),
            mp.sqrt,
            (0, mp.mpf(24) ** -2),
            {"double": 4},
        ),
    ]


def literal(value: Real, kind: str) -> str:
    return re.sub(r"\.?0*p", "p", float(value).hex()) + "f" * (kind == "float")


def function_text(name: str, kind: str, coefficients: list[Real]) -> str:
    """Horner's rule. A long polynomial runs its high terms in two chains, which halves their latency."""
    texts = [literal(value, kind) for value in coefficients]
    if len(texts) < 10:
        lines, rest = [f"{kind} p = {texts[-1]};"], texts[:-1]
    else:
        rest, high = texts[:3], texts[3:]
        lines = [f"{kind} square = x * x, even = {high[::2][-1]}, odd = {high[1::2][-1]};"]
        for index in reversed(range(len(high) - 2)):
            chain = "odd" if index % 2 else "even"
            lines.append(f"{chain} = multiply_add({chain}, square, {high[index]});")
        lines.append(f"{kind} p = multiply_add(odd, x, even);")
    lines += [f"p = multiply_add(p, x, {text});" for text in reversed(rest)]
    body = "".join(f"    {line}\n" for line in [*lines, "return p;"])
    return f"INLINE {kind} {name}({kind} x) {{\n{body}}}\n"


def polynomials_text(approximations: list[Approximation]) -> str:
    text = HEADER
    for each in approximations:
        for kind, terms in each.terms.items():
            result = fit(
                each.target,
                each.weight,
                each.span,
                (terms, 1) if isinstance(terms, int) else terms,
                BITS[kind],
                each.first,
            )
            low, high = map(float, each.span)
            text += f"\n// {each.meaning}.\n// From {low:.4g} to {high:.4g}, "
            text += f"it adds a relative error of 2^{math.log2(result.error):.1f}.\n"
            if isinstance(terms, int):
                text += function_text(f"{each.name}_polynomial", kind, result.numerator)
            else:
                text += function_text(f"{each.name}_numerator", kind, result.numerator)
                text += function_text(f"{each.name}_denominator", kind, result.denominator)
    return text


def list_text(name: str, items: list[str]) -> str:
    rows = [", ".join(items[at : at + 4]) for at in range(0, len(items), 4)]
    return f"#define {name} \\\n    " + ", \\\n    ".join(rows) + "\n"


def constants_text() -> str:
    def split(names: str, value: Real, spare_bits: tuple[int, int] = (0, 0), direction: str = "n") -> str:
        """Defines parts that add up to `value`. The first leaves some of its low bits zero."""
        text, rest = "", dict.fromkeys(BITS, value)
        for index, name in enumerate(names.split()):
            literals = []
            for (kind, bits), spare in zip(BITS.items(), spare_bits, strict=False):
                part = rounded(rest[kind], bits - spare * (index == 0), direction)
                rest[kind] -= part
                literals.append(literal(part, kind))
            text += f"#define {name} BY_PRECISION({', '.join(literals)})\n"
        return text

    words = 20
    turns_per_radian = mp.fdiv(1, mp.fmul(2, mp.pi(prec=1400), exact=True), prec=1400)
    table = f"{int(mp.ldexp(turns_per_radian, 64 * words)):0{16 * words}x}"
    turns = [f"0x{table[at : at + 16]}" for at in range(0, len(table), 16)]
    powers = [literal(rounded(mp.root(2**step, 16), 53), "double") for step in range(16)]
    return "\n".join(
        [
            HEADER,
            "// The nearest values, and what some of them lack.\n"
            + split("PI", mp.pi)
            + split("ONE_OVER_PI", 1 / mp.pi)
            + split("LN_2", mp.ln2)
            + split("LOG2_E LOG2_E_REST", LOG2_E)
            + split("LOG10_E LOG10_E_REST", 1 / mp.ln10)
            + split("LOG2_10", mp.ln10 / mp.ln2)
            + split("CUBIC_TERM CUBIC_TERM_REST", 2 * LOG2_E / 3)
            + split("SQRT_HALF", mp.sqrt(0.5))
            + split("SQRT_TWO_PI", mp.sqrt(2 * mp.pi))
            + split("LN_SQRT_TWO_PI", mp.log(2 * mp.pi) / 2),
            "// A high part times an exponent is exact. Both parts are positive, so an infinite exponent is no harm.\n"
            + split("LN_2_HIGH LN_2_LOW", mp.ln2, (9, 12), "d")
            + split("LOG10_2_HIGH LOG10_2_LOW", mp.log10(2), (9, 12), "d"),
            "// All three are positive, so that subtracting zero times each keeps the sign of a zero.\n"
            + split("PI_HIGH PI_MIDDLE PI_LOW", mp.pi, direction="d"),
            f"// Pi times 2^62.\n#define PI_FIXED_POINT {int(mp.nint(mp.ldexp(mp.pi, 62))):#x}\n",
            "// The fraction bits of 1 / (2 pi).\n" + list_text("TURNS_PER_RADIAN", turns),
            "// 2^(k/16) for k from 0 to 15.\n" + list_text("TWO_TO_THE_SIXTEENTHS", powers),
        ]
    )


def main() -> None:
    folder = Path(__file__).parent.parent / "cl/math/generated"
    folder.mkdir(exist_ok=True)
    (folder / "constants.h").write_text(constants_text())
    for family in (exponentials, logarithms, circular, special):
        (folder / f"{family.__name__}.h").write_text(polynomials_text(family()))


if __name__ == "__main__":
    main()
