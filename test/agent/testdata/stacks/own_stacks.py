"""Every way that a thread can come to its own stack."""

import asyncio
import contextlib
import ctypes
import gc
import importlib
import os
import sys
import threading

from walker import check, frames_of, held, released, report


def plain():
    check("plain")
    check(
        "on several lines",
    )
    sorted([1], key=lambda _: check("called from C"))
    [check("comprehension") for _ in range(2)]
    try:
        raise KeyError
    except KeyError:
        check("handler")


def counting():
    for _ in range(2):
        yield check("generator")


def delegating():
    yield from counting()


@contextlib.contextmanager
def managed():
    try:
        yield check("entering")
    except KeyError:
        check("thrown into a generator")


def generators():
    shared = delegating()
    next(shared)
    list(shared)
    with managed():
        raise KeyError


async def leaf():
    await asyncio.sleep(0)
    check("coroutine")


async def tasks():
    await asyncio.gather(leaf(), leaf())
    await leaf()


def recurse(depth):
    return recurse(depth - 1) if depth else check("deep")


class Made:
    def __init__(self, last):
        if last:
            check("a specialised call of a class")


def specialised():
    for left in range(2000, -1, -1):
        Made(not left)


def threads():
    threading.stack_size(256 << 10)
    started = [threading.Thread(target=lambda: [plain() for _ in range(3)]) for _ in range(4)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def made_again():
    """Each function differs from the last in one thing, and most get its address."""
    addresses = []
    for turn in range(200):
        name = f"function{(turn + 3) // 4:03}"
        file = f"<generated>.{(turn + 2) // 4:03}"
        source = "\n" * ((turn + 1) // 4) + f"def {name}():" + "\n" * (1 + turn // 4) + "  check('made again')"
        names = {"check": check}
        exec(compile(source, file, "exec"), names)
        names[name]()
        addresses.append(id(names[name].__code__))
        names.clear()
    assert len(set(addresses)) < len(addresses) or os.environ.get("PYTHONMALLOC")


def far_lines():
    """Lines that jump far ahead and back, in a long table."""
    call = "check(" + "\n" * 5000 + "str('far'))\n"
    exec(compile("x = [1] * 2\n" * 3000 + call + "\n" * 70000 + call, "<far>", "exec"), {"check": check})


class Text(str):
    pass


def names():
    for name, file in [("größe", "é.py"), ("模型", "训练.py"), ("𠀀", "🚀.py"), ("f", "bad\udcff.py")]:
        exec(compile(f"def {name}(): check('names')\n{name}()", file, "exec"), {"check": check})
    exec(compile("check('a subclass of str')", "", "exec").replace(co_filename=Text("text.py")), {"check": check})


class Garbage:
    def __init__(self):
        self.cycle = self

    def __del__(self):
        report("collected", held.stacks_here(), frames_of(sys._getframe()))


def incomplete():
    """Up to 3.11 the collector can run while a frame makes its cells, before the frame has started."""

    def with_cells(first=1, second=2, third=3):
        return lambda: (first, second, third)

    usual = gc.get_threshold()
    for threshold in range(1, 12):
        gc.collect()
        gc.set_threshold(threshold)
        Garbage()
        [with_cells() for _ in range(8)]
    gc.set_threshold(*usual)


def traced():
    def tracer(frame, event, argument):
        check("in a tracer")
        return tracer

    sys.settrace(tracer)
    list(counting())
    sys.settrace(None)


def hooked():
    python = ctypes.pythonapi
    python.PyInterpreterState_Get.restype = ctypes.c_void_p
    interpreter = ctypes.c_void_p(python.PyInterpreterState_Get())
    default = ctypes.cast(python._PyEval_EvalFrameDefault, ctypes.c_void_p)
    ctypes.c_void_p.in_dll(released, "stacks_evaluate").value = default.value
    python._PyInterpreterState_SetEvalFrameFunc(interpreter, released.stacks_evaluation_hook)
    plain()
    generators()
    python._PyInterpreterState_SetEvalFrameFunc(interpreter, default)


plain()
generators()
asyncio.run(tasks())
for depth in (100, 253, 254, 900):
    recurse(depth)
specialised()
threads()
made_again()
far_lines()
names()
incomplete()
traced()
hooked()
importlib.import_module("imported")
