"""The device log under NVRTC and in a PyTorch extension, and meters on both frameworks' streams.

The argument names a function. It prints the seconds that its meter read.
"""

import os
import sys
import tempfile

import gpulog

KERNEL = r"""
#include <gpulog.h>
extern "C" __global__ void scale(gpulog_t log, float *x) {
  x[threadIdx.x] *= 2;
  if (threadIdx.x == 3) GPULOG_WARN(log, "x=%g %s %g", x[3], "and", make_float2(1, 2));
}
"""

EXTENSION = r"""
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>
void launch(at::Tensor x) {
  scale<<<1, 8, 0, c10::cuda::getCurrentCUDAStream()>>>(gpulog_open(), x.data_ptr<float>());
}
TORCH_LIBRARY(logged, m) { m.def("scale", launch); }
"""


def with_cupy() -> None:
    import cupy

    kernel = cupy.RawKernel(KERNEL, "scale", options=("-std=c++17", "-I" + gpulog.include_dir()))
    with cupy.cuda.Stream() as stream, gpulog.Meter("scaling", stream=stream) as meter:
        log = cupy.uint64(gpulog.handle())
        x = cupy.arange(8, dtype=cupy.float32)
        kernel((1,), (8,), (log, x))
    print(meter.read(gpulog.Quantity.DEVICE_TIME))


def with_torch() -> None:
    import torch
    from torch.utils.cpp_extension import load_inline

    folder = os.path.dirname(gpulog.library_path())
    with tempfile.TemporaryDirectory() as build:
        load_inline(
            "logged",
            [],
            KERNEL + EXTENSION,
            extra_include_paths=[gpulog.include_dir()],
            extra_ldflags=["-L" + folder, "-lgpulog", "-Wl,-rpath," + folder],
            build_directory=build,
            is_python_module=False,
            no_implicit_headers=True,
        )
    with torch.cuda.stream(torch.cuda.Stream()), gpulog.Meter("scaling", gpulog.Quantity.DEVICE_TIME) as meter:
        torch.ops.logged.scale(torch.arange(8.0, device="cuda"))
    print(meter.read(gpulog.Quantity.DEVICE_TIME))


globals()[sys.argv[1]]()
