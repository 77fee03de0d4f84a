"""Runs one case of `test_vectoriser.py`, in a process of its own because the driver reads its settings once."""

import sys
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

QUEUE = cl.CommandQueue(cl.Context(dev_type=cl.device_type.CPU))
RANDOM = np.random.default_rng(1)


def launch(source: str, size: int, group: int | None, *args: Any) -> Any:
    """Runs the kernel `test`, and gives what its first argument holds then."""
    arrays = [cl.array.to_device(QUEUE, arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    passed = [array.data if isinstance(array, cl.array.Array) else array for array in arrays]
    cl.Program(QUEUE.context, source).build().test(QUEUE, (size,), (group,) if group else None, *passed)
    return arrays[0].get()


def calls() -> None:
    source = """
    #define STAYS __attribute__((noinline))
    typedef struct { int digits[6]; short base; } Number;
    STAYS int steps(int n) {
        int count = 0;
        for (; n > 1; count++) {
            if (count == 9) return -n;
            n = n & 1 ? 3 * n + 1 : n / 2;
        }
        return count;
    }
    STAYS Number split(int n, short base) {
        Number number = {{0}, base};
        for (int at = 0; n; at++, n /= base) number.digits[at] = n % base;
        return number;
    }
    STAYS int spoil(Number copy, int at) { copy.digits[at] += steps(at + 2); return copy.digits[1]; }
    STAYS void add(global int *to, int at, int2 terms, int *calls) { to[at] += terms.x - terms.y; ++*calls; }
    kernel void test(global int *out, const global int *in, int base) {
        int i = get_global_id(0), calls = 0;
        if (i % 7 == 3) return;
        Number number = split(in[i], base);
        for (int k = 0; k < i % 3; k++) add(out, i, (int2)(spoil(number, k), number.digits[1]), &calls);
        if (in[i] & 1) add(out, i, (int2)(steps(in[i]), 100 * calls), &calls);
        out[i] += 10000 * calls;
    }"""

    def steps(n: int) -> int:
        for count in range(10):
            if n <= 1:
                return count
            last, n = n, 3 * n + 1 if n & 1 else n // 2
        return -last

    def expected(i: int, value: int) -> int:
        spoilt = steps(3) if i % 3 == 2 else 0
        odd = steps(value) - 100 * (i % 3) + 10000 if value & 1 else 0
        return 0 if i % 7 == 3 else spoilt + odd + 10000 * (i % 3)

    values = RANDOM.integers(0, 60, 203, np.int32)
    got = launch(source, len(values), None, np.zeros_like(values), values, np.int32(5))
    assert got.tolist() == [expected(i, value) for i, value in enumerate(values.tolist())]


def wide_division() -> None:
    source = """kernel void test(global ulong4 *out, const global ulong *a, const global ulong *b) {
        size_t i = get_global_id(0);
        out[i] = (ulong4)(a[i] / b[i], a[i] % b[i], (long)a[i] / (long)b[i], (long)a[i] % (long)b[i]);
    }"""
    words = 1 << 64
    edges = sorted({(sign * (1 << bit) + off) % words for bit in range(65) for off in (-1, 0, 1) for sign in (1, -1)})
    drawn = RANDOM.integers(0, words, (2, 40000), np.uint64) >> RANDOM.integers(0, 64, (2, 40000), np.uint64)
    pairs = [(a, b) for a in edges for b in edges] + list(zip(*drawn.tolist(), strict=True))
    # Estimates go wrong next to a multiple of the divisor.
    pairs += [((a - a % b + off) % words, b) for a, b in pairs[-40000:] if b for off in (-1, 0)]
    pairs = [(a, b) for a, b in pairs if b and (a, b) != (words // 2, words - 1)]

    def expected(a: int, b: int) -> list[int]:
        x, y = (value - words if value >= words // 2 else value for value in (a, b))
        quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
        return [a // b, a % b, quotient % words, (x - quotient * y) % words]

    dividends, divisors = np.array(pairs, np.uint64).T.copy()
    got = launch(source, len(pairs), None, np.zeros((len(pairs), 4), np.uint64), dividends, divisors)
    assert got.tolist() == [expected(a, b) for a, b in pairs]


def item_loops() -> None:
    """Each statement is right in Python and in C. Only the first three leave the iterations independent."""
    statements = [
        "out[i] = blend(at[i], i)",
        "out[i] += blend(out[i], 3)",
        "out[2 * i + 1] = blend(out[2 * i], at[i])",
        "out[i + 1] = blend(out[i], at[i])",
        "out[2 * i + 2] = blend(out[2 * i], at[i])",
        "out[at[i]] += blend(at[i], i)",
        "out[5] += blend(out[5], i)",
    ]

    def blend(a: int, b: int) -> int:
        while a > 20:
            a = a // 3 + 1
        return a * b % 11

    table = RANDOM.integers(0, 200, 400, np.int32)
    for statement in statements:
        source = f"""int blend(int a, int b) {{ while (a > 20) a = a / 3 + 1; return a * b % 11; }}
        kernel void test(global int *out, const global int *at, const global int *bounds) {{
            for (int run = 0; run < bounds[0]; run++) {{
                int i = bounds[2 * run + 1], end = bounds[2 * run + 2];
                do {statement}; while (++i < end);
            }}
        }}"""
        runs = [(0, 131), (140, 142), (150, 150), (160, 155), (170, 174)]
        expected = table.tolist()
        for first, end in runs:
            for i in range(first, max(end, first + 1)):
                exec(statement, {"out": expected, "at": table.tolist(), "i": i, "blend": blend})
        bounds = np.array([len(runs), *np.ravel(runs)], np.int32)
        assert launch(source, 1, 1, table, table, bounds).tolist() == expected, statement


def private_rows() -> None:
    for name, dtype in [("uchar", np.uint8), ("short", np.int16), ("long", np.int64)]:
        source = f"""kernel void test(global {name} *rows, int length) {{
            global {name} *row = rows + get_global_id(0) * length;
            {name} sorted[16];
            for (int count = 0; count < length; count++) {{
                int at = count;
                for (; at > 0 && sorted[at - 1] > row[count]; at--) sorted[at] = sorted[at - 1];
                sorted[at] = row[count];
            }}
            for (int at = 0; at < length; at++) row[at] = sorted[at];
        }}"""
        rows = RANDOM.integers(0, 256, (77, 11)).astype(dtype)
        assert np.array_equal(launch(source, 77, None, rows, np.int32(11)), np.sort(rows))


def wrapping_index() -> None:
    """LLVM's loop vectoriser, which a lone work-item gets, must not take the index for one that only grows."""
    table = RANDOM.integers(0, 1000, 400, np.uint32)
    for index, period in [("i & 7", 8), ("(uint)i % 16", 16), ("(uchar)i", 256)]:
        source = f"""#define GUARDED(at) ((ulong)(at) < 300 ? table[at] : 0)
        kernel void test(global uint *out, const global uint *table, int count) {{
            uint sum = 0;
            int base = out[0];
            for (int i = 0; i < count; i++) sum += GUARDED((int)({index}) + base);
            out[0] = sum;
        }}"""
        for count in (39, 290):
            got = launch(source, 1, 1, np.array([3], np.uint32), table, np.int32(count))
            assert got[0] == table[np.arange(count) % period + 3].sum(), (index, count)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
