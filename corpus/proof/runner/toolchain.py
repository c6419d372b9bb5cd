"""DPC++ and its CPU runtime, from conda-forge."""

import os
import shutil
import subprocess
from pathlib import Path

from programs import Stop

VERSION = "2025.3.2"
PACKAGES = [f"dpcpp_linux-64={VERSION}", f"intel-opencl-rt={VERSION}"]


def install() -> Path:
    """The prefix in the user's cache, which the first call fills."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "sycl-lint" / f"dpcpp-{VERSION}"
    complete = prefix / "complete"
    if complete.exists():
        return prefix
    if not shutil.which("micromamba"):
        raise Stop(
            "micromamba is not on PATH, and is needed to install DPC++. Install it, or name with --dpcpp "
            f"a conda environment that has conda-forge's {' and '.join(PACKAGES)}"
        )
    print(f"Installing DPC++ {VERSION} (3.4 GB) in {prefix}", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    if subprocess.run([*create, "--prefix", prefix, *PACKAGES], check=False).returncode != 0:
        raise Stop("micromamba could not install DPC++, which conda-forge has for x86-64 Linux")
    complete.touch()
    return prefix


def environment(prefix: Path) -> dict[str, str]:
    """What activating the prefix would set, with its CPU runtime as the only device."""
    compiler, vendors = prefix / "bin/icpx", prefix / "etc/OpenCL/vendors"
    for needed, package in zip([compiler, vendors / "intel-ocl-cpu.icd"], PACKAGES, strict=True):
        if not needed.exists():
            raise Stop(f"{needed} is missing: the prefix needs conda-forge's {package}")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CL_CONFIG_", "OCL_ICD_"))}
    return inherited | {
        "PATH": f"{compiler.parent}{os.pathsep}{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "ICPXCFG": str(prefix / "bin/x86_64-conda-linux-gnu-icpx.cfg"),
        "OCL_ICD_VENDORS": str(vendors),
        "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
        # The C library overwrites freed memory, so a late read is wrong however the heap lies.
        "MALLOC_PERTURB_": "165",
    }
