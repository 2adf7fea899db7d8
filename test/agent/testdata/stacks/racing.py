"""Reads hosts that run, make and free code, and end. A generated function has one number as name, file and line."""

import ctypes
import sys
import threading
import time

from walker import released, report

seen = (ctypes.c_uint8 * 65536)()


def numbers():
    yield from range(20)


def descend(depth):
    return descend(depth - 1) if depth else sum(numbers())


def linger(_):
    """Gives even a slow reader the time to see some generated code."""
    time.sleep(0.002)


def work(seconds):
    released.stacks_here()
    end = time.monotonic() + seconds
    turn = 0
    while time.monotonic() < end:
        turn += 1
        number = 1 + turn % 97
        names = {"descend": descend if turn % 200 != 20 else linger}
        source = "\n" * (number - 1) + f"def made{number}_(): [descend({turn % 5 * 4}) for _ in 'abcdefgh']"
        exec(compile(source, f"<made{number}>", "exec"), names)
        names[f"made{number}_"]()
        names.clear()


sys.setswitchinterval(0.001)
watchers = [threading.Thread(target=released.stacks_watch, args=(seen,)) for _ in range(2)]
for watcher in watchers:
    watcher.start()
work(0.5)
for _ in range(50):
    host = threading.Thread(target=work, args=(0.005,))
    host.start()
    host.join()
for watcher in watchers:
    while watcher.is_alive():
        released.stacks_stop_watching()
        watcher.join(0.01)
for stack in range(1, len(seen)):
    if seen[stack]:
        report("seen", stack)
