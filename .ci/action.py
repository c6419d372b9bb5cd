#!/usr/bin/env python3
"""Tries action.yml away from GitHub.

as-workflow   print its steps as a workflow, since actionlint reads only those
rehearse      run its shell steps on faulty, clean and missing sources
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
CLEAN = "#include <sycl/sycl.hpp>\nvoid f(sycl::queue &q) { q.single_task([] {}); }\n"


def as_workflow() -> None:
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    print(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}))


def run(workspace: Path, temp: Path, **inputs: str) -> tuple[int, int | None]:
    """The exit status, and the number of results that would be uploaded, if any would."""
    values = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    values["steps.cache.outputs.cache-hit"] = str((temp / "sycl-lint").exists()).lower()
    outputs = temp / "outputs"
    runner = {"GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": outputs, "RUNNER_TEMP": temp}
    environment = os.environ | {name: str(path) for name, path in runner.items()}
    environment |= {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}

    def expand(text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values[found[1]], text)

    uploaded = None
    for step in ACTION["runs"]["steps"]:
        if "if" in step:
            name, operator, literal = step["if"].split()
            if (values[name] == literal.strip("'")) != (operator == "=="):
                continue
        if "upload-sarif" in step.get("uses", ""):
            log = json.loads(Path(expand(step["with"]["sarif_file"])).read_text())
            uploaded = len(log["runs"][0]["results"])
        if "run" in step:
            outputs.write_text("")
            own = {name: expand(value) for name, value in step.get("env", {}).items()}
            command = ["bash", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(command, cwd=workspace, env=environment | own, stdout=subprocess.DEVNULL, check=False)
            if done.returncode:
                return done.returncode, uploaded
            for line in outputs.read_text().splitlines():
                name, value = line.split("=", 1)
                values[f"steps.{step['id']}.outputs.{name}"] = value
    return 0, uploaded


def rehearse() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace, temp = Path(folder, "workspace"), Path(folder)
        shutil.copytree(ROOT / "corpus/migrated", workspace / "my port")
        (workspace / "clean.cpp").write_text(CLEAN)
        status, found = run(workspace, temp)
        assert status == 1 and found, "findings are uploaded, and then fail the job"
        assert run(workspace, temp, paths="clean.cpp\nmy port\n", args="--exit-zero\n-j 1") == (0, found)
        assert run(workspace, temp, paths="clean.cpp") == (0, 0)
        assert run(workspace, temp, upload="false") == (1, None)
        assert run(workspace, temp, paths="clean.cpp\nmissing") == (2, None)


if __name__ == "__main__":
    {"as-workflow": as_workflow, "rehearse": rehearse}[sys.argv[1]]()
