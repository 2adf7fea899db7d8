"""Builds libgpulog into the package, with its headers."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent.parent

# deploy/release sets both, so that a wheel has the release's version and the very library of its other forms.
VERSION = os.environ.get("GPULOG_WHEEL_VERSION", "0.1.0")
BUILT_LIBRARY = os.environ.get("GPULOG_WHEEL_LIBRARY")


def compile_library(path: Path) -> None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, "-o", path, "@sources", "@flags"], cwd=SOURCE / "agent", check=True)


class Build(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "gpulog")
        shutil.copytree(SOURCE / "include", package / "include", dirs_exist_ok=True)
        library = package.resolve() / "libgpulog.so"
        if BUILT_LIBRARY:
            shutil.copy(BUILT_LIBRARY, library)
        else:
            compile_library(library)


class Native(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(version=VERSION, cmdclass={"build_py": Build}, distclass=Native)
