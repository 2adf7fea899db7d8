"""Has a child launch from where its parent did, with a log of its own."""

import glob
import os

from walker import check, released, report


def only_in_the_parent():
    released.stacks_here()


def descriptors():
    return [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]


def launch(in_child):
    if in_child:
        check("child")
    else:
        released.stacks_here()


saved = os.environ["GPULOG_FILE"]
only_in_the_parent()
for in_child in (False, True):
    if in_child and os.fork():
        released.gpulog_close()
        child, status = os.wait()
        os.replace(glob.glob(f"{os.path.dirname(saved)}/*{child}*")[0], saved)
        os._exit(os.waitstatus_to_exitcode(status))
    if in_child:
        assert not any(path.endswith("/mem") for path in descriptors())
        report("before the child starts", released.stacks_here() + released.stacks_of_host())
        released.stacks_start()
    launch(in_child)
