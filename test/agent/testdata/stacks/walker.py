"""Calls the library's walker, and prints each id beside what Python itself says of the stack."""

import ctypes
import json
import os
import sys
import traceback

released = ctypes.CDLL(os.environ["GPULOG_LIBRARY"])  # its calls release the GIL
held = ctypes.PyDLL(os.environ["GPULOG_LIBRARY"])


def frames_of(frame):
    """Lists a stack from its innermost frame."""
    return [
        {
            "File": os.fsencode(each.f_code.co_filename).decode(errors="replace"),
            "Name": getattr(each.f_code, "co_qualname", each.f_code.co_name),
            "Line": line or 0,
        }
        for each, line in traceback.walk_stack(frame)
    ]


def report(label, stack, frames=None):
    os.write(1, json.dumps({"Label": label, "ID": stack, "Frames": frames}).encode() + b"\n")


def check(label):
    """Reads the stack twice in each way, so that it is once new and once known."""
    for library in (released, held, released, held):
        report(label, library.stacks_here(), frames_of(sys._getframe()))


def on_thread(name, function):
    return released.stacks_on_thread(name.encode(), function)


released.stacks_start()
