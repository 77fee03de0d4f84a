"""Runs one case of `test_vectoriser.py`, in a process of its own because the driver reads its settings once."""

import functools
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


def ordered_sums() -> None:
    """The terms differ so much in size that any other order of adding them gives other bits."""
    source = """kernel void test(global float *out, const global float *x, int count) {
        float3 sum = 0;
        float peak = -1;
        uint state = 7;
        for (int i = 0; i < count; i++) {
            float v = x[i];
            if (v > -0.5f) {
                float root = sqrt(sqrt(sqrt(fabs(v)))), term = v / root / (1 + root) / (2 + root) / (3 + root);
                float3 terms = (float3)(term, root, state % 8 / (4 + root) / (5 + root) / (6 + root));
                for (int halvings = state % 3; halvings; halvings--) terms /= 2;
                sum += terms;
                if (state & 16) peak = fmax(peak, term) + 1;
            }
            state = state * 1664525 + 1013904223;
        }
        vstore3(sum, 0, out);
        out[3] = peak;
        out[4] = as_float(state >> 2);
    }"""
    x = (RANDOM.standard_normal(300) * 10.0 ** RANDOM.integers(-3, 6, 300)).astype(np.float32)
    one = np.float32(1)
    for count in (0, 3, 32, 64, 65, 128, 300):
        total, peak, state = np.zeros(3, np.float32), -one, 7
        for v in x[:count]:
            if v > -0.5:
                root = np.sqrt(np.sqrt(np.sqrt(abs(v))))
                term = v / root / (1 + root) / (2 + root) / (3 + root)
                total += np.array([term, root, state % 8 / (4 + root) / (5 + root) / (6 + root)]) / 2 ** (state % 3)
                peak = max(peak, term) + one if state & 16 else peak
            state = (state * 1664525 + 1013904223) % 2**32
        got = launch(source, 1, 1, np.zeros(5, np.float32), x, np.int32(count))
        assert got[:4].tolist() == [*total, peak] and got.view(np.uint32)[4] == state >> 2, count


def local_structs() -> None:
    """Only in the first case does no pointer into the array escape, so that it can be laid out by member."""
    for last in ("", "bump(&atoms[i].mass);", "((local uchar *)atoms)[i * sizeof(Atom)] += 0;"):
        source = f"""typedef struct {{ uchar kind; int mass; int2 at; short pair[2]; }} Atom;
        void bump(local int *mass) {{ *mass += 0; }}
        kernel void test(global int *out) {{
            local Atom atoms[33];
            int i = get_local_id(0);
            atoms[i].kind = 3 * i, atoms[i].mass = -i, atoms[i].at = (int2)(i, 100), atoms[i].pair[0] = 5;
            atoms[i].pair[1] = 7 * i;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i % 3) atoms[(i + 1) % 33].at.x += 1000;
            if (i % 2) atoms[i].at.y = 0;
            {last}
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = atoms[32 - i].kind + atoms[i].mass + atoms[i].at.x + atoms[i].at.y + atoms[4].pair[1];
        }}"""
        i = np.arange(33)
        expected = 3 * (32 - i) + 1000 * ((i - 1) % 33 % 3 != 0) + 100 * (i % 2 == 0) + 28
        assert np.array_equal(launch(source, 33, 33, np.zeros(33, np.int32)), expected), last


def borders() -> None:
    source = """int reflect(int x, int n) { while (x < 0 || x >= n) x = x < 0 ? -x : 2 * n - 2 - x; return x; }
    kernel void test(global uchar *out, const global uchar *in, int n) {
        int x = get_global_id(0);
        if (x >= n) return;
        int sum = in[reflect(x - 3, n)] + 2 * in[clamp(x + 2, 0, n - 1)] - (x > 40 ? in[x - 41] : 9);
        out[x] = convert_uchar_sat(convert_uchar_sat(sum >> 1) + in[x]);
    }"""
    for n, size, group in ((1000, 1024, 64), (1000, 1000, None), (700, 1024, 256), (5, 64, 16)):
        picture, x = RANDOM.integers(0, 256, n, np.uint8), np.arange(n)
        wide = picture.astype(int)
        total = wide[abs(x - 3)] + 2 * wide[np.minimum(x + 2, n - 1)] - np.where(x > 40, wide[(x - 41) % n], 9)
        got = launch(source, size, group, np.full(size, 77, np.uint8), picture, np.int32(n))
        assert got.tolist() == [*np.minimum(np.clip(total >> 1, 0, 255) + wide, 255), *[77] * (size - n)], n


def strided_loops() -> None:
    source = """kernel void test(global uint *out, const global uint *in, int n) {
        uint hash = 1;
        int i = get_global_id(0);
        for (; i < n; i += get_global_size(0)) hash = hash * 31 + in[i];
        out[get_global_id(0)] = hash + i;
    }"""
    for n in (3, 256, 1000, 1024, 1027):
        values, expected = RANDOM.integers(0, 99, n).tolist(), []
        for item in range(256):
            own = values[item::256]
            expected.append(functools.reduce(lambda total, v: total * 31 + v, own, 1) + item + 256 * len(own))
        got = launch(source, 256, 64, np.zeros(256, np.uint32), np.array(values, np.uint32), np.int32(n))
        assert got.tolist() == expected, n


def local_neighbours() -> None:
    """A vector that hangs over the end of one area of local memory must not undo a store to the next."""
    source = """kernel void test(global int *out, local uchar *first, local uchar *second) {
        int i = get_local_id(0);
        first[i] = 1, first[64 + i] = 2, second[i] = 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 5) first[123 + i] += 10;
        second[i] += i;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= 62) second[i - 62] += 100;
        first[64 + i] += 20;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = first[64 + i] * 1000 + second[i];
    }"""
    i = np.arange(64)
    got = launch(source, 64, 64, np.zeros(64, np.int32), cl.LocalMemory(128), cl.LocalMemory(64))
    assert np.array_equal(got, (22 + 10 * (i >= 59)) * 1000 + 3 + i + 100 * (i < 2))


def broadcasts() -> None:
    """All read one word between two barriers, and it decides whether they meet the next."""
    source = """kernel void test(global int *out) {
        local int left;
        volatile int own = get_local_id(0);
        int sum = 0;
        if (own == 7) left = 5 + get_group_id(0);
        for (;;) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int seen = left;
            if (seen == 0) break;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (own == 3 * seen) left = seen - 1;
            sum += seen * own;
        }
        out[get_global_id(0)] = sum;
    }"""
    got = launch(source, 200, 100, np.zeros(200, np.int32))
    assert got.tolist() == [total * own for total in (15, 21) for own in range(100)]


def written_rows() -> None:
    """Each work-item copies a row, and then adds it to a row that overlaps the one it reads, if `lag` is small."""
    source = """kernel void test(global int *rows, int length, int lag) {
        local int copy[24][40];
        global int *row = rows + get_global_id(0) * 100;
        local int *own = copy[get_local_id(0)];
        for (int k = 0; k < length; k++) own[k] = row[k];
        for (int k = 0; k < length; k++) row[k + lag] = row[k] + own[k];
        for (int k = 0; k < length; k++) row[k + 60] = own[k] - k;
    }"""
    for length, lag in [(37, 1), (16, 20), (5, 3)]:
        rows = RANDOM.integers(0, 1000, (48, 100), np.int32)
        got, own = launch(source, 48, 24, rows, np.int32(length), np.int32(lag)), rows.copy()
        for k in range(length):
            rows[:, k + lag] = rows[:, k] + own[:, k]
        rows[:, 60 : 60 + length] = own[:, :length] - np.arange(length)
        assert (got == rows).all()


def narrow_gathers() -> None:
    source = """kernel void test(global int *out, const global uchar *bytes, const global int *at, int skipped) {
        int i = get_global_id(0), place = at[i];
        const global uchar *from = bytes + skipped;
        uchar3 pixel = vload3(0, from + place);
        out[i] = pixel.x + 3 * pixel.y + 5 * pixel.z + ((const global short *)bytes)[(uint)(place + 8) / 2];
        if (i % 3) out[i] += 7 * from[-place / 40];
    }"""
    data, at = RANDOM.integers(0, 256, 200, np.uint8), RANDOM.integers(-4, 150, 100, np.int32)
    for skipped in range(4, 8):
        wide, start = data.astype(int), at + skipped
        expected = wide[start] + 3 * wide[start + 1] + 5 * wide[start + 2] + data.view(np.int16)[(at + 8) // 2]
        expected += 7 * wide[skipped + np.trunc(-at / 40).astype(int)] * (np.arange(100) % 3 != 0)
        got = launch(source, 100, None, np.zeros(100, np.int32), data, at, np.int32(skipped))
        assert np.array_equal(got, expected), skipped


if __name__ == "__main__":
    globals()[sys.argv[1]]()
