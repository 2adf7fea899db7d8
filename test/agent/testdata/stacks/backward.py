"""Plays PyTorch's backward pass, which runs on a thread of its own while the caller waits."""

import ctypes
import threading

from walker import on_thread, released, report

autograd = {"library": released}
source = "def _engine_run_backward(work): return library.stacks_on_thread(b'pt_autograd_0', work)"
exec(compile(source, "/env/lib/python3.12/site-packages/torch/autograd/graph.py", "exec"), autograd)
backward = autograd["_engine_run_backward"]
callback = ctypes.CFUNCTYPE(ctypes.c_uint32)


@callback
def hook():
    return released.stacks_here()


@callback
def hook_that_reads_the_host():
    released.stacks_here()
    return released.stacks_of_host()


@callback
def hook_that_waits_for_a_fetcher():
    fetcher = threading.Thread(target=lambda: released.stacks_here())
    fetcher.start()
    fetcher.join()
    return released.stacks_here()


def only_backward(label):
    ctypes.c_int.in_dll(released, "stacks_graph_task").value += 1
    report(label, backward(released.stacks_here))


def first(label, work):
    released.stacks_here()
    report(label, backward(work))


def second(label, work):
    released.stacks_here()
    report(label, backward(work))


first("kernel", released.stacks_here)
second("next pass", released.stacks_here)
only_backward("no launch since the last pass")
first("hook", hook)
first("host", hook_that_reads_the_host)
second("another thread launched", hook_that_waits_for_a_fetcher)
released.stacks_here()
report("no caller", on_thread("pt_autograd_1", released.stacks_here))
