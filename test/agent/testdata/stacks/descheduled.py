"""Has daemon threads sleep at each point of a walk, of known stacks and of new ones, until Python has ended."""

import threading
import time

from walker import released

MOST_CHECKS = 8
SOURCE = """
def launch{number}(checks, known):
    for count in [0, checks] if known else [checks]:
        yield released.stacks_launch_descheduled(count)
"""


def recurse(depth, launches):
    return recurse(depth - 1, launches) if depth else list(launches)


def start(number, checks, known):
    names = {"released": released}
    exec(compile(SOURCE.format(number=number), f"made{number}.py", "exec"), names)
    launches = names[f"launch{number}"](checks, known)
    threading.Thread(target=recurse, args=(200, launches), daemon=True).start()


released.stacks_deschedule_until_exit()
for number in range(2 * MOST_CHECKS):
    start(number, checks=1 + number // 2, known=number % 2)
while released.stacks_threads_held() < 2 * MOST_CHECKS:
    time.sleep(0.01)
