"""Has a daemon thread launch once Python has begun to shut down, and has freed the thread's frames."""

import sys
import threading

from walker import released


class Last:
    def __del__(self, finish=released.stacks_await_second_launch):
        finish()


def recurse(depth):
    return recurse(depth - 1) if depth else released.stacks_launch_twice()


threading.Thread(target=recurse, args=(200,), daemon=True).start()
released.stacks_await_first_launch()
sys.last_value = Last()  # Python clears this as it removes its modules
