"""Reads the host's stack from other threads, while it waits and once it has ended."""

import ctypes
import sys
import threading
import time

from walker import frames_of, on_thread, released, report


def read_host(label):
    """Has a thread of Python's compare, once the host is blocked."""
    host = threading.get_ident()

    @ctypes.CFUNCTYPE(ctypes.c_uint32)
    def read():
        for _ in range(2):
            report(label, released.stacks_of_host(), frames_of(sys._current_frames()[host]))
        return 0

    on_thread("reader", read)


class Loader:
    def __iter__(self):
        yield read_host("in a generator")


def recurse(depth):
    return recurse(depth - 1) if depth else read_host("deep")


def take_over():
    released.stacks_here()
    read_host("another host")


def run_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()
    time.sleep(0.05)  # so that the next thread gets its memory


read_host("before any launch")
list(Loader())
recurse(100)
recurse(600)
run_thread(take_over)
report("ended", released.stacks_of_host())
run_thread(lambda: report("ended", released.stacks_of_host()))
