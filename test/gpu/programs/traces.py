"""Writes a profiler's trace in a folder, with the profiler's own count and nanoseconds of the GPU's work."""

import glob
import json
import os
import sys


def of_jax(folder):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import numpy

    step = jax.jit(lambda x: jax.nn.softmax(x @ x).sum())
    x = numpy.ones((256, 256), "float32")
    step(x).block_until_ready()
    with jax.profiler.trace(folder):
        for i in range(5):
            with jax.profiler.StepTraceAnnotation("train", step_num=i):
                float(step(x))

    (run,) = glob.glob(f"{folder}/plugins/profile/*")
    os.rename(*glob.glob(f"{run}/*.trace.json.gz"), f"{folder}/trace")
    profile = jax.profiler.ProfileData.from_file(*glob.glob(f"{run}/*.xplane.pb"))
    streams = [line for plane in profile.planes for line in plane.lines if line.name.startswith("Stream #")]
    return [event.duration_ns for stream in streams for event in stream.events]


def of_torch(folder):
    """The metadata and the annotation's name each make the trace invalid."""
    import torch

    x = torch.ones(256, 256)
    with torch.profiler.profile(with_stack=True) as profile:
        profile.add_metadata_json("config", "{'rate': None}")
        for _ in range(5):
            with torch.profiler.record_function('say "hi"'):
                y = x.cuda()
                (y @ y).softmax(-1).sum().item()

    profile.export_chrome_trace(f"{folder}/trace")
    on_device = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    return [1000 * e.time_range.elapsed_us() for e in on_device if not e.is_user_annotation]


if __name__ == "__main__":
    profiler, folder = sys.argv[1:]
    durations = {"jax": of_jax, "torch": of_torch}[profiler](folder)
    with open(f"{folder}/totals", "w") as totals:
        json.dump({"count": len(durations), "nanoseconds": sum(durations)}, totals)
