"""Its stack runs through importlib's frozen modules."""

from walker import check

check("imported")
