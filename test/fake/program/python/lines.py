"""Launches from Python, through the driver alone. The argument names the function to run."""

import ctypes
import random
import sys
import time

PTX = b""".version 7.0
.target sm_75
.address_size 64
.visible .entry empty() { ret; }
.visible .entry fault() { .reg .b64 place; mov.u64 place, 0; st.global.u64 [place], place; ret; }
"""

cuda = ctypes.CDLL("libcuda.so.1")
context, module, empty, fault = (ctypes.c_void_p() for _ in range(4))
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), PTX) == 0
assert cuda.cuModuleGetFunction(ctypes.byref(empty), module, b"empty") == 0
assert cuda.cuModuleGetFunction(ctypes.byref(fault), module, b"fault") == 0
ONE_THREAD = (1, 1, 1, 1, 1, 1, 0, None, None, None)


class Layer:
    def forward(self):
        cuda.cuLaunchKernel(empty, *ONE_THREAD)  # launches


def starved():
    for _ in range(100):
        Layer().forward()
        cuda.cuCtxSynchronize()
        time.sleep(0.02)  # sleeps


def crash():
    Layer().forward()
    cuda.cuLaunchKernel(fault, *ONE_THREAD)  # faults
    cuda.cuCtxSynchronize()


def wander(depth):
    """Sleeps at the end of a path of calls that is new each time."""
    if depth == 0:
        time.sleep(0.01)
    elif random.random() < 0.5:
        wander(depth - 1)
    else:
        wander(depth - 1)


def wandering():
    """Pauses at far more stacks than a log has room for, as a long compilation does, and then launches."""
    cuda.cuLaunchKernel(empty, *ONE_THREAD)
    for _ in range(600):
        cuda.cuCtxSynchronize()
        wander(240)
    starved()


globals()[sys.argv[1]]()
