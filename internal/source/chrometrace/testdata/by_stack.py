"""Prints a gzipped trace's nanoseconds of work by stack, and its idle time, as JSON. It tries every pair of events."""

import gzip
import json
import re
import sys
from collections import Counter
from decimal import Decimal

with gzip.open(sys.argv[1]) as file:
    events = json.load(file, parse_float=Decimal)["traceEvents"]
python = sorted((e for e in events if e.get("cat") == "python_function"), key=lambda e: e["args"]["Python id"])
calls = {e["args"]["correlation"]: e for e in events if e.get("cat") in ("cuda_runtime", "cuda_driver")}
work = [e for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]


def stack_of(call):
    frames = []
    module = ""
    for e in python:
        if not e["ts"] <= call["ts"] < e["ts"] + e["dur"] or e["name"].startswith("<built-in"):
            continue
        if match := re.fullmatch(r"nn\.Module: (.*)_\d+", e["name"]):
            module = match[1] + "."
            continue
        path, name = re.fullmatch(r"(.*)\(\d+\): (.*)", e["name"]).groups()
        if name == "forward":
            name, module = module + name, ""
        frames.append(f"{path} {name}")
    if call["tid"] != python[0]["tid"]:
        frames.append(" backward")
    return ";".join(frames)


by_stack = Counter()
for e in work:
    by_stack[stack_of(calls[e["args"]["correlation"]])] += int(e["dur"] * 1000)

first_launch = min(calls[e["args"]["correlation"]]["ts"] for e in work)
elapsed = int((max(e["ts"] + e["dur"] for e in work) - first_launch) * 1000)
print(json.dumps({"ByStack": by_stack, "Elapsed": elapsed, "Idle": elapsed - by_stack.total()}))  # it has one stream
