"""What torch.profiler's trace says of the GPU's time, worked out with none of gpu-exporter's code."""

import collections
import json
import tempfile

ON_DEVICE = ("kernel", "gpu_memcpy", "gpu_memset")
CALLS = ("cuda_runtime", "cuda_driver")


def events_of(profile):
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(f"{folder}/trace.json")
        with open(f"{folder}/trace.json") as trace:
            events = [e for e in json.load(trace)["traceEvents"] if e.get("ph") == "X"]
    return sorted(events, key=lambda e: (e["ts"], -e["dur"]))


def busy_seconds(events):
    busy = 0
    until = 0
    for e in events:
        if e["cat"] in ON_DEVICE:
            end = e["ts"] + e["dur"]
            busy += max(0, end - max(until, e["ts"]))
            until = max(until, end)
    return busy / 1e6


def place_of(stack, script):
    """Returns the innermost function of the script and the innermost module's class, or "backward"."""
    names = [e["name"] for e in stack]
    functions = [n.split(": ")[1] for n in names if f"{script}(" in n and "<" not in n]
    modules = [n.split(": ")[1].rsplit("_", 1)[0] for n in names if n.startswith("nn.Module: ")]
    return " ".join(functions[-1:] + modules[-1:]) or "backward"


def shares_by_place(events, script):
    stacks = collections.defaultdict(list)  # by thread
    places = {}  # by correlation id
    for e in events:
        if e["cat"] != "python_function" and e["cat"] not in CALLS:
            continue
        stack = stacks[e["tid"]]
        while stack and stack[-1]["ts"] + stack[-1]["dur"] <= e["ts"]:
            stack.pop()
        if e["cat"] in CALLS:
            places[e["args"]["correlation"]] = place_of(stack, script)
        else:
            stack.append(e)

    times = collections.Counter()
    for e in events:
        if e["cat"] in ON_DEVICE:
            times[places.get(e["args"]["correlation"], "unknown")] += e["dur"]
    return {place: time / times.total() for place, time in times.items()}
