"""Python runs this at its start, since `gpu-exporter run --probe` puts its folder first in PYTHONPATH."""

import importlib
import os
import sys

if sys.hexversion >= 0x03070000:  # a script may also start some older Python of the system's
    importlib.import_module("gpulog_triton").await_triton()

# The program gets the path and the sitecustomize that it would have had. If it has none, Python ignores the error.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
del sys.modules[__name__]
importlib.import_module(__name__)
