"""The device log and the meters of gpu-exporter, over libgpulog."""

from __future__ import annotations

import ctypes
import enum
import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

__all__ = ["Error", "Meter", "Quantity", "close", "handle", "include_dir", "library_path", "pause", "set_level"]

_HERE = Path(__file__).resolve().parent
_Function = TypeVar("_Function", bound=Callable[..., Any])


def include_dir() -> str:
    """Returns the folder that holds gpulog.h."""
    packaged = _HERE / "include"
    return str(packaged if packaged.is_dir() else _HERE.parent.parent / "include")


def library_path() -> str:
    """Returns the libgpulog.so that this module loads, for an extension to link to."""
    return os.environ.get("GPULOG_LIBRARY") or str(_HERE / "libgpulog.so")


@functools.cache
def _library() -> ctypes.CDLL:
    try:  # a process has one log, so a copy that is already loaded comes first
        library = ctypes.CDLL("libgpulog.so", mode=os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    except OSError:
        library = ctypes.CDLL(library_path(), mode=os.RTLD_GLOBAL)
    library.gpulog_open.restype = ctypes.c_uint64
    library.gpulog_error.restype = ctypes.c_char_p
    return library


class Error(RuntimeError):
    """A call failed. status is one of libgpulog's gpulog_status."""

    def __init__(self, status: int) -> None:
        super().__init__(_library().gpulog_error(status).decode())
        self.status = status


def _check(status: int) -> None:
    if status:
        raise Error(status)


def _text(value: object) -> bytes:
    return str(value).replace("\0", "\\x00").encode(errors="backslashreplace")


def handle() -> int:
    """Returns the current CUDA context's log, to pass to a kernel as a 64-bit gpulog_t.

    If there can be no log, standard error says why, and kernels log nothing with the 0 returned.
    """
    return int(_library().gpulog_open())


def set_level(level: str) -> None:
    """Logs from this level up: debug, info, warn, error or off."""
    levels = ["debug", "info", "warn", "error", "off"]
    if level.lower() not in levels:
        raise ValueError(f"the level {level!r} is not one of {', '.join(levels)}")
    _library().gpulog_set_level(levels.index(level.lower()))


def pause(paused: bool = True) -> None:
    """Pauses or resumes kernel timers."""
    _library().gpulog_pause(int(paused))


def close() -> None:
    """Flushes and ends the log, in a process that ends with os._exit, as a forked worker does."""
    _library().gpulog_close()


class Quantity(enum.IntFlag):
    """What a meter measures. It always measures host time."""

    HOST_TIME = 1
    DEVICE_TIME = 2
    GPU_ENERGY = 4
    CPU_ENERGY = 8
    DRAM_ENERGY = 16
    SYSTEM_ENERGY = 28


def _stream_pointer(stream: Any) -> int:
    if stream is None:  # PyTorch's current stream if PyTorch uses CUDA, else CuPy's, else the default
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if torch is not None and torch.cuda.is_initialized():
            return int(torch._C._cuda_getCurrentRawStream(torch._C._cuda_getDevice()))
        return int(cupy.cuda.get_current_stream().ptr) if cupy is not None else 0
    if isinstance(stream, int):
        return stream
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise TypeError(f"{type(stream).__name__} is not a stream of PyTorch or CuPy")


class Meter:
    """Measures a stretch of code, as a context manager or a decorator, and exports it as a region.

    A meter takes one reading at a time. As a decorator it makes more as calls overlap.
    """

    def __init__(self, name: str, what: Quantity | None = None, *, stream: Any = None) -> None:
        """With a stream and no quantities, it measures device time on that stream."""
        self._meter = ctypes.c_void_p()
        self._library = library = _library()
        if what is None:
            what = Quantity.HOST_TIME if stream is None else Quantity.DEVICE_TIME
        self.name, self.what, self.stream = name, what, stream
        self._on_device = bool(what & (Quantity.DEVICE_TIME | Quantity.GPU_ENERGY))
        self._start, self._stop = library.gpulog_meter_start, library.gpulog_meter_stop
        _check(library.gpulog_meter_create(ctypes.byref(self._meter), _text(name), int(what)))

    def __del__(self) -> None:
        if self._meter:
            self._library.gpulog_meter_destroy(self._meter)

    def next(self, *, step: int | None = None, traceparent: str | None = None) -> Meter:
        """Gives the next reading a step number, or makes it a child of a W3C traceparent."""
        if step is not None:
            _check(self._library.gpulog_meter_step(self._meter, ctypes.c_longlong(step)))
        if traceparent is not None:
            _check(self._library.gpulog_meter_parent(self._meter, _text(traceparent)))
        return self

    def start(self) -> Meter:
        stream = ctypes.c_void_p(_stream_pointer(self.stream)) if self._on_device else None
        status = self._start(self._meter, stream)
        if status:
            raise Error(status)
        return self

    def stop(self) -> None:
        """Ends the reading without waiting for the GPU."""
        _check(self._stop(self._meter))

    __enter__ = start

    def __exit__(self, raised: object, *_: object) -> None:
        status = self._stop(self._meter)
        if status and raised is None:  # the body's own exception matters more
            raise Error(status)

    def set_attributes(self, attributes: Mapping[str, object]) -> None:
        """Adds attributes to the reading that is under way."""
        for key, value in attributes.items():
            _check(self._library.gpulog_meter_attribute(self._meter, _text(key), _text(value)))

    def read(self, what: Quantity = Quantity.HOST_TIME) -> float:
        """Returns the last reading in seconds or joules, and waits for the GPU if that needs it."""
        value = ctypes.c_double()
        _check(self._library.gpulog_meter_read(self._meter, int(what), ctypes.byref(value)))
        return value.value

    def __call__(self, function: _Function) -> _Function:
        idle = [self]

        def take() -> Meter:
            try:
                return idle.pop()
            except IndexError:
                return Meter(self.name, self.what, stream=self.stream)

        def measured(*args: Any, **kwargs: Any) -> Any:
            meter = take()
            try:
                with meter:
                    return function(*args, **kwargs)
            finally:
                idle.append(meter)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            meter = take()
            try:
                with meter:
                    return await function(*args, **kwargs)
            finally:
                idle.append(meter)

        return cast(
            _Function, functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else measured)
        )
