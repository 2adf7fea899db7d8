"""As much of Triton 3.6 as `run --probe` relies on. A launch prints whether its function has probes."""

import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

loaded: list[tuple[str, bytes]] = []  # a function's handle is its index


def load_binary(name: str, cubin: bytes, shared: int, device: int) -> tuple[int, int, int, int, int]:
    if name == "unloadable" and b"gpulog_probes" in cubin:
        raise RuntimeError("out of memory")
    loaded.append((name, cubin))
    return 1, len(loaded) - 1, 32, 0, 1024


class CudaLauncher:
    def __call__(self, x: int, y: int, z: int, stream: int, function: int, *args: Any) -> None:
        name, cubin = loaded[function]
        has_probes = b"gpulog_probes" in cubin
        if x < 0 or name == "unlaunchable" and has_probes:
            raise RuntimeError("Triton Error [CUDA]: invalid argument")
        print(name, "probed" if has_probes else "plain", *args)


class CompiledKernel:
    def __init__(self, name: str, body: str = "ret;", **metadata: Any) -> None:
        self.name = name
        self.asm = {"ptx": f".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry {name}() {{ {body} }}"}
        self.metadata = SimpleNamespace(target=SimpleNamespace(arch=90), shared=0, enable_fp_fusion=True, **metadata)
        self.module: int | None = None

    def _init_handles(self) -> None:
        if self.module is None:
            self.module, self.function, *_ = load_binary(self.name, b"", 0, 0)

    def launch(self, *args: Any, blocks: int = 1) -> None:
        self._init_handles()
        CudaLauncher()(blocks, 1, 1, 0, self.function, *args)


def get_ptxas(capability: int) -> SimpleNamespace:
    return SimpleNamespace(path=os.environ["TRITON_PTXAS_PATH"])


def provide(module: str, **members: Any) -> None:
    modules: dict[str, Any] = sys.modules
    modules[module] = SimpleNamespace(**members)


autotuner: dict[str, Any] = {"__name__": "triton.runtime.autotuner"}
exec("def _bench(launch): launch()", autotuner)
tune: Callable[[Callable[[], None]], None] = autotuner["_bench"]

active = SimpleNamespace(utils=SimpleNamespace(load_binary=load_binary), get_current_device=lambda: 0)
provide("triton.runtime", driver=SimpleNamespace(active=active))
provide("triton.compiler.compiler", CompiledKernel=CompiledKernel)
provide("triton.backends.nvidia.compiler", get_ptxas=get_ptxas, sm_arch_from_capability=lambda n: f"sm_{n}a")
if "TRITON_IS_ANOTHER_VERSION" not in os.environ:
    provide("triton.backends.nvidia.driver", CudaLauncher=CudaLauncher)
