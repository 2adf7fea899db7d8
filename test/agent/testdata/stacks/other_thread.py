"""Launches from a thread that Python knows nothing of, as XLA does."""

from walker import on_thread, released, report

report("native", on_thread("worker", released.stacks_here))
report("host", released.stacks_of_host())
