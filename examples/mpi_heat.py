"""Spreads heat over a plate, with one strip of rows for each MPI rank.

    weft run -- python3 examples/mpi_heat.py [RANKS]

Starts itself under Open MPI's `mpirun`, unless that has started it. Needs mpi4py, numpy and pyopencl.
"""

import os
import sys

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

ROWS_EACH, COLUMNS, STEPS = 128, 512, 50

SOURCE = """
kernel void step(global float *next, global const float *now) {
    size_t width = get_global_size(0) + 2, at = get_global_id(1) * width + get_global_id(0);
    next[at] = 0.25f * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]);
}
"""


def on_one_host(plate: NDArray[np.float32]) -> NDArray[np.float32]:
    plate = plate.copy()
    for _ in range(STEPS):
        plate[1:-1, 1:-1] = 0.25 * (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1])
    return plate


def run_rank() -> bool:
    from mpi4py import MPI  # Importing it joins the job.

    world = MPI.COMM_WORLD
    device = cl.get_platforms()[0].get_devices(cl.device_type.CPU)[0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    step = cl.Kernel(cl.Program(context, SOURCE).build(), "step")

    plate = np.random.default_rng(1).random((world.size * ROWS_EACH + 2, COLUMNS), np.float32)
    first = world.rank * ROWS_EACH
    # In fine-grained shared memory, MPI sends the very rows that the kernel wrote.
    now, following = (cl.fsvm_empty(context, (ROWS_EACH + 2, COLUMNS), plate.dtype) for _ in range(2))
    now[:] = following[:] = plate[first : first + ROWS_EACH + 2]
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank + 1 < world.size else MPI.PROC_NULL
    for _ in range(STEPS):
        step(queue, (COLUMNS - 2, ROWS_EACH), None, cl.SVM(following), cl.SVM(now), global_offset=(1, 1)).wait()
        now, following = following, now
        world.Sendrecv(now[1], above, recvbuf=now[-1], source=below)
        world.Sendrecv(now[-2], below, recvbuf=now[0], source=above)

    right = np.allclose(now[1:-1], on_one_host(plate)[first + 1 : first + ROWS_EACH + 1])
    cores = sorted(os.sched_getaffinity(0))
    line = (
        f"rank {world.rank}: cores {cores}, {device.max_compute_units} compute units, {'right' if right else 'WRONG'}"
    )
    if lines := world.gather(line):
        print(*lines, sep="\n")
    return right


if __name__ == "__main__":
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        sys.exit(0 if run_rank() else 1)
    options = ["-n", sys.argv[1] if sys.argv[1:] else "2", "--oversubscribe", "--bind-to", "core:overload-allowed"]
    options += ["--allow-run-as-root"] if os.geteuid() == 0 else []
    # On one host, the ranks need nothing but shared memory.
    os.execvp("mpirun", ["mpirun", *options, "--mca", "btl", "self,vader", sys.executable, __file__])
