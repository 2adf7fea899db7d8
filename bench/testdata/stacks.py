"""Times the walker under a stack of distinct functions, of which every tenth is the user's own. Usage: LIBRARY DEPTH"""

import ctypes
import sys
import timeit
import traceback

library = ctypes.CDLL(sys.argv[1])
library.start_stacks()


def innermost(action):
    action()


def baseline():
    calls = 200
    print("traceback", timeit.timeit(lambda: list(traceback.walk_stack(sys._getframe())), number=calls) / calls * 1e9)


call = innermost
for level in range(int(sys.argv[2]) - 2):
    folder = "/project" if level % 10 == 0 else "/env/site-packages/package"
    source = f"def level{level}(action):\n" + "  total = len([action, action]) + 1\n" * 20 + "  inner(action)"
    names = {"inner": call}
    exec(compile(source, f"{folder}/module{level}.py", "exec"), names)
    call = names[f"level{level}"]

call(library.time_new_frames)
call(library.time_new_stack)
call(lambda: library.time_known_stack(True))
call(baseline)
