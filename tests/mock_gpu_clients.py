"""Programs that `test_mock_gpu.py` runs on the stand-in for NVIDIA's libraries, each in a process of its own."""

import ctypes
import json
import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

PLATFORM = cl.get_platforms()[0]
MIB = 1 << 20


def gpus() -> list[cl.Device]:
    return [device for device in PLATFORM.get_devices() if device.type & cl.device_type.GPU]


def round_trip(context: cl.Context, device: cl.Device, size: int) -> bool:
    queue, buffer = cl.CommandQueue(context, device), cl.Buffer(context, cl.mem_flags.READ_WRITE, size)
    sent, received = np.random.default_rng(1).integers(256, size=size, dtype=np.uint8), np.zeros(size, np.uint8)
    cl.enqueue_copy(queue, buffer, sent)
    cl.enqueue_copy(queue, received, buffer)
    return bool((sent == received).all())


def shared_allocations(context: cl.Context, size: int, most: int) -> int:
    """How many the context grants."""
    kept: list[cl.SVMAllocation] = []
    try:
        while len(kept) < most:
            kept.append(cl.SVMAllocation(context, size, 0, cl.svm_mem_flags.READ_WRITE))
    except cl.Error:
        pass
    return len(kept)


def cards() -> object:
    """The names of the cards, and whether listing them started CUDA. Each must then work."""
    names = [device.name for device in gpus()]
    started = "cuInit" in Path("calls").read_text()
    assert all(round_trip(cl.Context([device]), device, 100) for device in gpus())
    return [names, started]


def shared_memory() -> object:
    return shared_allocations(cl.Context(gpus()), 24 * MIB, 10)


def all_devices() -> object:
    context = cl.Context(PLATFORM.get_devices())
    assert all(round_trip(context, device, 100) for device in context.devices)
    return [shared_allocations(context, MIB, 1), [device.svm_capabilities != 0 for device in gpus()]]


def beside_a_capture() -> object:
    """The status of another library's capture, and the thread's own capture mode afterwards."""
    cuda, mode = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint(0)
    context = cl.Context(gpus())
    cuda.cuStreamBeginCapture_v2(None, 0)
    assert round_trip(context, gpus()[0], 100) and round_trip(context, gpus()[0], 5 * MIB)
    cuda.cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))
    return [cuda.cuStreamEndCapture(None, None), mode.value]


def large_copy() -> object:
    return round_trip(cl.Context(gpus()), gpus()[0], 33 * MIB)


def three_launches() -> object:
    context = cl.Context(gpus())
    queue, values = cl.CommandQueue(context), np.ones(256, np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    source = "kernel void affine(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }"
    kernel = cl.Program(context, source).build().affine
    for _ in range(3):
        kernel(queue, (256,), (64,), buffer, np.uint32(0))
    cl.enqueue_copy(queue, values, buffer)
    return int(values[0])


def race() -> object:
    """Whether each launch ran once, until a challenger was judged."""
    log, context = Path("log"), cl.Context(gpus())
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
    source = "kernel void affine(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }"
    queue, kernel = cl.CommandQueue(context), cl.Program(context, source).build().affine
    expected, received = np.zeros(1, np.uint32), np.zeros(1 << 17, np.uint32)
    words = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=received)
    while "challenger 1 of" not in log.read_text():
        for _ in range(3):
            kernel(queue, received.shape, None, words, np.uint32(7))
            expected = expected * np.uint32(3) + np.uint32(7)
        cl.enqueue_copy(queue, received, words)
    return bool((received == expected).all())


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
