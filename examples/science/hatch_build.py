"""Compiles the kernels that are written in C. Installing or building the project runs this, and so can you."""

import os
import shlex
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

ROOT = Path(__file__).parent
LIBRARY = "science_kernels/libnative.so"


def compile_kernels():
    compiler = shlex.split(os.environ.get("CC", "cc"))
    sources = sorted(ROOT.glob("science_kernels/*.c"))
    subprocess.run(
        [*compiler, "-O2", "-shared", "-fPIC", *sources, "-o", ROOT / LIBRARY, "-lm"],
        check=True,
    )


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        compile_kernels()
        build_data["artifacts"].append(LIBRARY)
        # The library uses none of Python's C API, so one wheel serves every Python on this platform. Whether it
        # serves other Linux systems is for auditwheel to say, so it claims neither manylinux nor musllinux.
        platform = next(
            tag
            for tag in platform_tags()
            if not tag.startswith(("manylinux", "musllinux"))
        )
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False


if __name__ == "__main__":
    compile_kernels()
