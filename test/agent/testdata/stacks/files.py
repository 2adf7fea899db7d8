"""Launches from code with each file name that it is given."""

import sys

from walker import released, report

for path in sys.argv[1:]:
    report(path, eval(compile("released.stacks_here()", path, "eval"), {"released": released}))
