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
        library = package.resolve() / "libgpulog.so"
        subprocess.run([*compiler, "-o", library, "@sources", "@flags"], cwd=SOURCE / "agent", check=True)


class Native(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(cmdclass={"build_py": Build}, distclass=Native)
