"""Reads a host whose innermost frame has code that looks freed, as that of a frame which has just ended may be."""

import ctypes

from walker import released, report

read_host = ctypes.cast(released.stacks_of_host, ctypes.c_void_p)


def wait(first_word):
    references = ctypes.c_uint64.from_address(id(wait.__code__))
    kept = references.value
    references.value = kept if first_word is None else first_word
    stack = released.stacks_on_thread(b"reader", read_host)
    references.value = kept
    return stack


report("last in a list of free blocks", wait(0))
report("before another free block", wait(0x7F1234567890))
report("in use", wait(None))
