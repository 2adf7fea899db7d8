"""Builds libgpulog into the package, with its headers."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent.parent


class Build(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "gpulog")
        shutil.copytree(SOURCE / "include", package / "include", dirs_exist_ok=True)
        compiler = shlex.split(os.environ.get("CC", "cc"))
        sources = sorted(SOURCE.glob("agent/*.c"))
        flags = (SOURCE / "agent" / "flags").read_text().split()
        subprocess.run([*compiler, "-o", package / "libgpulog.so", *sources, *flags], check=True)


class Native(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(cmdclass={"build_py": Build}, distclass=Native)
