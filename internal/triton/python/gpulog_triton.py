"""Launches probed copies of the Triton kernels that `gpu-exporter run --probe` names.

Triton compiles, caches, loads and tunes each kernel as it always does. A copy is made from the kernel's PTX at its
first launch, is kept only in memory, and takes the kernel's place in launches alone.

Every Python in the run imports this at its start, so whatever is slow to import waits until it is needed.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType
    from typing import Any

PATTERN = os.environ.get("GPULOG_PROBE_KERNELS", "")
EXPORTER = os.environ.get("GPULOG_PROBE_EXPORTER", "gpu-exporter")

# The functions that time a kernel to choose its configuration, with their modules. What they choose is cached, and
# can change the order of a sum, so they get the kernel itself.
TUNERS = {
    "_bench": "triton.runtime.autotuner",
    "bench": "torch._inductor.runtime.triton_heuristics",
    "benchmark_gpu": "torch._inductor.runtime.benchmarking",
    "benchmark": "torch._inductor.autotune_process",
}

DRIVER_ERROR = "Triton Error [CUDA]"
# With this notice ptxas compiles wgmma another way, which is slow and which some versions get wrong around calls.
SERIALIZED = "(C7511)"

said: set[str] = set()


def say_once(message: str) -> None:
    if message in said:
        return
    said.add(message)
    printable = "".join(c if c.isprintable() else " " for c in message)
    try:
        os.write(2, f"gpu-exporter: {printable}\n".encode())
    except OSError:
        pass


def is_tuning() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        module = TUNERS.get(frame.f_code.co_name)
        if module is not None and module == frame.f_globals.get("__name__"):
            return True
        frame = frame.f_back
    return False


def run_tool(*command: str) -> str:
    """Returns what a program wrote. If it fails, the error has the first line of that."""
    import subprocess

    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        first_line = output.partition("\n")[0]
        raise RuntimeError(f"{os.path.basename(command[0])} ended with status {done.returncode}: {first_line}")
    return output


def ptxas_command(metadata: Any) -> list[str]:
    """Returns the assembler that Triton used for a kernel, with those of its flags that bear on results."""
    compiler = sys.modules["triton.backends.nvidia.compiler"]
    capability = metadata.target.arch
    takes_capability = compiler.get_ptxas.__code__.co_argcount > 0  # since Triton 3.6
    ptxas = compiler.get_ptxas(capability) if takes_capability else compiler.get_ptxas()

    command = [ptxas.path, "-lineinfo", "--gpu-name=" + compiler.sm_arch_from_capability(capability)]
    if not metadata.enable_fp_fusion:
        command.append("--fmad=false")
    return command + (getattr(metadata, "ptx_options", None) or "").split()


class Kernel:
    """A kernel that Triton has loaded, and that is to be probed."""

    def __init__(self, compiled: Any, device: int) -> None:
        self.name: str = compiled.name
        self.ptx: str | None = compiled.asm.get("ptx")
        self.metadata = compiled.metadata
        self.device = device
        self.original: int = compiled.function
        self.chosen: int | None = None  # the function to launch, once that is known

    def function(self) -> int:
        if self.chosen is None:
            self.chosen = self.original  # for other threads, while this one makes the copy
            try:
                self.chosen = self.load(self.assemble())
            except Exception as error:
                self.give_up(error)
        return self.chosen

    def give_up(self, why: Exception) -> None:
        self.chosen = self.original
        say_once(f"{self.name} runs without probes: {why}")

    def assemble(self) -> bytes:
        import tempfile
        from pathlib import Path

        if self.ptx is None:
            raise RuntimeError("Triton has kept no PTX of it, as with TRITON_STORE_BINARY_ONLY")
        if getattr(self.metadata, "launch_cooperative_grid", False):
            raise RuntimeError("its launch is cooperative, and with probes its blocks might not all fit at once")

        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder, "kernel.ptx")
            cubin = Path(folder, "kernel.cubin")
            ptx.write_text(self.ptx, encoding="utf-8")
            notes = run_tool(EXPORTER, "instrument", str(ptx), "-o", str(ptx))
            _, is_left, why = notes.partition(" is left as it is: ")
            if is_left:
                raise RuntimeError(why.partition("\n")[0])
            if SERIALIZED in run_tool(*ptxas_command(self.metadata), str(ptx), "-o", str(cubin)):
                raise RuntimeError("ptxas has too few registers for its wgmma, and may then go wrong at a probe")
            return cubin.read_bytes()

    def load(self, cubin: bytes) -> int:
        driver = sys.modules["triton.runtime"].driver.active
        _module, function, *_ = driver.utils.load_binary(self.name, cubin, self.metadata.shared, self.device)
        return int(function)


def patch_triton() -> None:
    import re

    pattern = re.compile(PATTERN)
    driver = sys.modules["triton.runtime"].driver
    compiled_class = sys.modules["triton.compiler.compiler"].CompiledKernel
    launcher_class = sys.modules["triton.backends.nvidia.driver"].CudaLauncher
    load = compiled_class._init_handles
    launch = launcher_class.__call__
    kernels: dict[int, Kernel] = {}  # by the handle of the original function

    def load_and_note(compiled: Any) -> None:
        was_loaded = compiled.module is not None
        load(compiled)
        if was_loaded:
            return
        try:
            kernels.pop(compiled.function, None)  # the driver may use a handle again
            if pattern.search(compiled.name):
                kernels[compiled.function] = Kernel(compiled, driver.active.get_current_device())
        except Exception as error:
            say_unsupported(error)

    def launch_probed(launcher: Any, *args: Any, **keywords: Any) -> Any:
        # The arguments start with the grid's three sizes, the stream and the function.
        kernel = kernels.get(args[4]) if len(args) > 4 and isinstance(args[4], int) else None
        if kernel is None or is_tuning() or kernel.function() == kernel.original:
            return launch(launcher, *args, **keywords)
        try:
            return launch(launcher, *args[:4], kernel.function(), *args[5:], **keywords)
        except RuntimeError as error:
            if not str(error).startswith(DRIVER_ERROR):  # a hook may have failed after the launch
                raise
            refusal = error

        # If the fault is the program's, this raises it as it would have been raised.
        result = launch(launcher, *args, **keywords)
        kernel.give_up(refusal)
        return result

    compiled_class._init_handles = load_and_note
    launcher_class.__call__ = launch_probed


def say_unsupported(error: Exception) -> None:
    say_once(f"Triton's kernels run without probes, since --probe does not work here: {error!r}")


class TritonFinder:
    """Finds the package triton as the other finders would, and patches it once it has been imported."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "triton":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        loader: Any = spec and spec.loader
        if loader is None:
            return spec

        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            if module.__name__ != name:  # a loader may serve many modules
                return
            try:
                patch_triton()
            except Exception as error:
                say_unsupported(error)

        loader.exec_module = execute_and_patch
        return spec


def await_triton() -> None:
    """May be called again, by a run within a run."""
    if not any(isinstance(finder, TritonFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, TritonFinder())
