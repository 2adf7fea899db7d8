"""Launches from more places than the dictionary has room for, from each of them twice."""

from walker import released, report

PLACES = 70000
places = []
for function in range(PLACES // 100):
    names = {"here": released.stacks_here}
    exec(compile("def launch(): return [\n" + "here(),\n" * 100 + "]", f"<places>.{function}", "exec"), names)
    places.append(names["launch"])

ids = [stack for launch in places for _ in range(2) for stack in launch()]
report("first", ids[0])
report("launches without a stack", ids.count(0))
