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
_LEVELS = ["debug", "info", "warn", "error", "off"]  # in the order of gpulog_level
_Function = TypeVar("_Function", bound=Callable[..., Any])


def include_dir() -> str:
    """Returns the folder that holds gpulog.h."""
    packaged = _HERE / "include"
    in_checkout = _HERE.parent.parent / "include"
    return str(packaged if packaged.is_dir() else in_checkout)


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
    """Returns a value as a C string, with escapes for what that cannot hold."""
    return str(value).replace("\0", "\\x00").encode(errors="backslashreplace")


def handle() -> int:
    """Returns the current CUDA context's log, to pass to a kernel as a 64-bit gpulog_t.

    If there can be no log, standard error says why, and kernels log nothing with the 0 returned.
    """
    return int(_library().gpulog_open())


def set_level(level: str) -> None:
    """Logs from this level up: debug, info, warn, error or off."""
    if level.lower() not in _LEVELS:
        raise ValueError(f"the level {level!r} is not one of {', '.join(_LEVELS)}")
    _library().gpulog_set_level(_LEVELS.index(level.lower()))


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
    SYSTEM_ENERGY = GPU_ENERGY | CPU_ENERGY | DRAM_ENERGY


def _current_stream() -> int:
    """Returns PyTorch's current stream if PyTorch uses CUDA, else CuPy's, else the default. It imports neither."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        # torch.cuda.current_stream() would make a Stream object for every reading.
        return int(torch._C._cuda_getCurrentRawStream(torch._C._cuda_getDevice()))
    cupy = sys.modules.get("cupy")
    if cupy is not None:
        return int(cupy.cuda.get_current_stream().ptr)
    return 0


def _stream_pointer(stream: Any) -> int:
    """Returns the CUstream of a stream of PyTorch or CuPy, or of a number."""
    if isinstance(stream, int):
        return stream
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise TypeError(f"{type(stream).__name__} is not a stream of PyTorch or CuPy")


def _not_traced(function: _Function) -> _Function:
    """Makes torch.compile break its graph at a function, or with fullgraph=True say why it cannot.

    These are the marks that torch.compiler.disable leaves. Calling that would import PyTorch, and slow each reading.
    """
    vars(function).update(
        _torchdynamo_disable=True,
        _torchdynamo_disable_msg="a gpulog.Meter cannot be part of a graph: put it around the compiled function's call",
    )
    return function


class Meter:
    """Measures a stretch of code, as a context manager or a decorator, and exports it as a region.

    A meter takes one reading at a time. As a decorator it makes more as calls overlap.
    """

    _meter: ctypes.c_void_p | None = None  # __del__ runs even if __init__ does not

    @_not_traced
    def __init__(self, name: str, what: Quantity | None = None, *, stream: Any = None) -> None:
        """With a stream and no quantities, it measures device time on that stream."""
        self._meter = ctypes.c_void_p()
        self._library = _library()
        if what is None:
            what = Quantity.HOST_TIME if stream is None else Quantity.DEVICE_TIME
        self.name = name
        self.what = what
        self.stream = stream
        self._on_device = bool(what & (Quantity.DEVICE_TIME | Quantity.GPU_ENERGY))
        self._start = self._library.gpulog_meter_start  # looked up once, since every reading calls them
        self._stop = self._library.gpulog_meter_stop
        _check(self._library.gpulog_meter_create(ctypes.byref(self._meter), _text(name), int(what)))

    def __del__(self) -> None:
        if self._meter:
            self._library.gpulog_meter_destroy(self._meter)

    @_not_traced
    def next(self, *, step: int | None = None, traceparent: str | None = None) -> Meter:
        """Gives the next reading a step number, or makes it a child of a W3C traceparent."""
        if step is not None:
            _check(self._library.gpulog_meter_step(self._meter, ctypes.c_longlong(step)))
        if traceparent is not None:
            _check(self._library.gpulog_meter_parent(self._meter, _text(traceparent)))
        return self

    @_not_traced
    def start(self) -> Meter:
        """Begins a reading."""
        stream = None
        if self._on_device:
            pointer = _current_stream() if self.stream is None else _stream_pointer(self.stream)
            stream = ctypes.c_void_p(pointer)
        status = self._start(self._meter, stream)
        if status:  # not _check(), to save a call on every reading
            raise Error(status)
        return self

    @_not_traced
    def stop(self) -> None:
        """Ends the reading without waiting for the GPU."""
        _check(self._stop(self._meter))

    __enter__ = start

    def __exit__(self, raised: object, *_: object) -> None:
        status = self._stop(self._meter)
        if status and raised is None:  # the body's own exception matters more
            raise Error(status)

    @_not_traced
    def set_attributes(self, attributes: Mapping[str, object]) -> None:
        """Adds attributes to the reading that is under way."""
        for key, value in attributes.items():
            _check(self._library.gpulog_meter_attribute(self._meter, _text(key), _text(value)))

    @_not_traced
    def read(self, what: Quantity = Quantity.HOST_TIME) -> float:
        """Returns the last reading in seconds or joules, and waits for the GPU if that needs it."""
        value = ctypes.c_double()
        _check(self._library.gpulog_meter_read(self._meter, int(what), ctypes.byref(value)))
        return value.value

    def __call__(self, function: _Function) -> _Function:
        """Returns a function that takes a reading of each call."""
        idle = [self]  # the meters that no call is using

        @_not_traced
        def take() -> Meter:
            try:
                return idle.pop()  # atomic, so threads need no lock
            except IndexError:
                return Meter(self.name, self.what, stream=self.stream)

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            meter = take()
            try:
                with meter:
                    return function(*args, **kwargs)
            finally:
                idle.append(meter)

        async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
            meter = take()
            try:
                with meter:
                    return await function(*args, **kwargs)
            finally:
                idle.append(meter)

        chosen = async_wrapper if inspect.iscoroutinefunction(function) else wrapper
        return cast(_Function, functools.wraps(function)(chosen))
