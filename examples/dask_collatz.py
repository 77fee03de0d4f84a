"""Finds the longest Collatz sequence below a bound, with one kernel launch for each chunk of a Dask array.

    weft run -- python3 examples/dask_collatz.py [WORKERS]

Starts its own cluster on this host. Needs dask[array,distributed] and pyopencl.
"""

import functools
import sys

import dask.array as da
import numpy as np
import pyopencl as cl
from distributed import Client, LocalCluster
from numpy.typing import NDArray

BOUND, CHUNK = 1_000_000, 50_000

SOURCE = """
kernel void count_steps(global ulong *numbers) {
    ulong n = numbers[get_global_id(0)], steps = 0;
    for (; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    numbers[get_global_id(0)] = steps;
}
"""


class Device:
    """What each worker process sets up once."""

    @staticmethod
    @functools.cache
    def open() -> tuple[cl.CommandQueue, cl.Kernel]:
        context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[:1])
        return cl.CommandQueue(context), cl.Kernel(cl.Program(context, SOURCE).build(), "count_steps")


def steps_on_device(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    queue, kernel = Device.open()
    shared = cl.fsvm_empty(queue.context, numbers.shape, numbers.dtype)
    shared[:] = numbers
    kernel(queue, numbers.shape, None, cl.SVM(shared)).wait()
    return np.array(shared)


def steps_on_host(number: int) -> int:
    steps = 0
    while number > 1:
        number, steps = 3 * number + 1 if number % 2 else number // 2, steps + 1
    return steps


def main() -> bool:
    workers = int(sys.argv[1]) if sys.argv[1:] else 2
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        numbers = da.arange(BOUND, chunks=CHUNK, dtype=np.uint64)
        steps = numbers.map_blocks(steps_on_device, meta=np.empty(0, np.uint64)).compute()
    longest = int(steps.argmax())
    right = all(steps[number] == steps_on_host(number) for number in [longest, *range(0, BOUND, 997)])
    print(f"{workers} workers: {longest} takes {steps[longest]} steps, {'right' if right else 'WRONG'}")
    return right


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
