"""Builds the headless trainer and the GPU's tests against the PyTorch of this Python, with no network."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import kit
from session import HERE, ROOT, Refusal, Row, Session

TARGETS = ["stagecraft", "test_gpu", "test_gpu_plans", "bench_cuda_kernels"]
# As one unit, this folder would still be compiling long after many cores have done the rest.
APART = "/core/engine/"


@dataclass(frozen=True)
class Torch:
    version: str
    cuda: str | None
    folder: str
    gpus: list[str]
    architectures: list[int]
    memory: int  # the bytes of the smallest GPU


def find_torch() -> Torch:
    done = subprocess.run([sys.executable, HERE / "peers.py", "describe"], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise Refusal(f"{sys.executable} cannot use PyTorch: {cause}. Start this script with a Python that can.")
    return Torch(**json.loads(done.stdout))


def find_nvcc(torch: Torch) -> str:
    if torch.cuda is None:
        raise Refusal(f"PyTorch {torch.version} was built without CUDA. Start this script with a Python that has it.")
    home = os.environ.get("CUDA_HOME")
    nvcc = shutil.which("nvcc", path=f"{home}/bin" if home else f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if nvcc is None:
        raise Refusal("there is no nvcc. Put it on PATH, or set CUDA_HOME to the CUDA toolkit's folder.")
    banner = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout
    major = torch.cuda.split(".")[0]
    if not re.search(rf"release {major}\.", banner):
        raise Refusal(
            f"PyTorch was built for CUDA {torch.cuda}, unlike {nvcc}. Set CUDA_HOME to a CUDA {major} toolkit."
        )
    return nvcc


def job_count() -> int:
    """A compiler needs up to 2 GiB for a file that includes LibTorch."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(len(os.sched_getaffinity(0)), memory // 2**31 + 1)


def build(session: Session, torch: Torch) -> None:
    nvcc, compiler = find_nvcc(torch), shutil.which(os.environ.get("CXX", "g++"))
    if compiler is None:
        raise Refusal("there is no g++. Put version 12 or later on PATH, or name it in CXX.")
    tools = session.programs / "kit"
    if not tools.exists() and any(session.programs.glob("*")):
        raise Refusal(f"{session.programs} holds other files. Choose another --build, or name only the other parts.")
    kit.unpack(tools)
    # A wheel's NCCL and CUDA libraries lie beside it, and must win over the toolkit's.
    prefixes = [tools, Path(torch.folder), *sorted(Path(torch.folder).parent.glob("nvidia/nccl"))]
    libraries = [tools / "lib", Path(torch.folder, "lib"), *sorted(Path(torch.folder).parent.glob("nvidia/*/lib"))]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(job_count())
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CXX_FLAGS_RELEASE": "-O2 -DNDEBUG",
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_CUDA_COMPILER": nvcc,
        "CMAKE_CUDA_HOST_COMPILER": compiler,
        "CMAKE_CUDA_FLAGS": "-lineinfo",  # for compute-sanitizer's reports
        "CMAKE_CUDA_ARCHITECTURES": ";".join(f"{it}-real" for it in torch.architectures or [90]),
        "CMAKE_MAKE_PROGRAM": tools / "bin/ninja",
        "CMAKE_PREFIX_PATH": ";".join(map(str, [*prefixes, sys.prefix])),
        "CMAKE_BUILD_RPATH": ";".join(map(str, libraries)),
        "CMAKE_EXE_LINKER_FLAGS": f'"-L{tools}/lib"',
        "CMAKE_MODULE_LINKER_FLAGS": f'"-L{tools}/lib"',
        "PKG_CONFIG_EXECUTABLE": tools / "bin/pkg-config.bin",
        "GRAPHVIZ_DOT": shutil.which("dot") or "dot",  # only exports of pictures need it
        "STAGECRAFT_APART": APART if int(jobs) >= 12 else "^$",
        "STAGECRAFT_CUDA": "ON",
        "STAGECRAFT_GUI": "OFF",
        "STAGECRAFT_MPI": "OFF",
        "STAGECRAFT_STRICT": "OFF",
    }
    cmake, variables = tools / "bin/cmake", {"PKG_CONFIG_LIBDIR": str(tools / "lib/pkgconfig")}

    def compile_all(row: Row) -> None:
        # PyTorch is looked for anew, as this Python may have another than the last.
        options = ["-UTORCH_*", "-UNCCL_*", *(f"-D{name}={value}" for name, value in settings.items())]
        session.execute("configure", [cmake, "-S", ROOT, "-B", session.programs, "-GNinja", *options], "", variables)
        command: list[str | Path] = [cmake, "--build", session.programs, "--parallel", jobs, "--target", *TARGETS]
        warnings = session.execute("compile", command, "", variables).count(" warning")
        row.note = f"{warnings} warnings; see build-compile.log" if warnings else ""

    session.attempt(f"against PyTorch {torch.version}", compile_all, gpus=0)
