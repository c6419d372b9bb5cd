"""Builds and runs the faulty and fixed programs, and the output of `sycl-lint --fix`, with DPC++ on the CPU."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import toolchain
from building import Builder, Built, Refusal, units
from programs import BUILD, CORPUS, OWN_SIZE, Program, Stop, in_batches

ROOT = CORPUS.parent.parent
TIME_OUT_SECONDS = 120
VERDICT = re.compile(r"^(\d+) of [1-9]\d* results are wrong$", re.MULTILINE)


class Ending(Enum):
    RIGHT = "right"
    WRONG = "wrong"
    CRASH = "crash"
    HANG = "hang"
    REFUSED = "refused"
    """By the compiler, or by an exception."""


@dataclass(frozen=True)
class Run:
    size: str
    ending: Ending
    output: str

    def surprise(self, program: Program) -> str | None:
        """What should have happened, if it did not."""
        if self.size == BUILD and BUILD not in program.fails_at:
            return "should succeed"
        if self.size not in program.fails_at:
            return None if self.ending is Ending.RIGHT else "should be right"
        if program.saying:
            is_met = self.ending is Ending.REFUSED and program.saying in self.output
            return None if is_met else f"should be refused with {program.saying!r}"
        # An exception that nobody foresaw shows a broken set-up rather than the fault.
        return None if self.ending in (Ending.WRONG, Ending.CRASH, Ending.HANG) else "should show its fault"


def run_at(size: str, command: list[str], environment: dict[str, str]) -> Run:
    forced = {} if size == OWN_SIZE else {"CL_CONFIG_CPU_VECTORIZER_MODE": size}
    try:
        process = subprocess.run(
            command, env=environment | forced, capture_output=True, timeout=TIME_OUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return Run(size, Ending.HANG, f"stopped after {TIME_OUT_SECONDS} s")
    output = (process.stdout + process.stderr).decode(errors="replace")
    verdict = VERDICT.search(output)
    if verdict and verdict[1] != "0":
        return Run(size, Ending.WRONG, output)
    if verdict and process.returncode == 0:
        return Run(size, Ending.RIGHT, output)
    ending = Ending.REFUSED if "terminate called after throwing" in output else Ending.CRASH
    return Run(size, ending, f"{output}\nexit status {process.returncode}")


def runs_of(program: Program, built: Built, environment: dict[str, str]) -> list[Run]:
    if isinstance(built, Refusal):
        return [Run(BUILD, Ending.REFUSED, built.text)]
    if BUILD in program.fails_at:
        return [Run(BUILD, Ending.RIGHT, "")]
    return [run_at(size, built, environment) for size in program.sizes]


def report(program: Program, runs: list[Run], width: int) -> bool:
    """Prints a line for the program, and the output of its first surprising run. True if there is none."""
    surprises = [(run, surprise) for run in runs if (surprise := run.surprise(program))]
    endings = dict.fromkeys(run.ending for run in runs)
    summary = "; ".join(f"{it.value}: {' '.join(run.size for run in runs if run.ending is it)}" for it in endings)
    print(f"{'FAIL' if surprises else 'ok':4}  {program.name:{width}}  {summary}", flush=True)
    for run, surprise in surprises[:1]:
        for line in [f"{run.size}: {surprise}", *run.output.splitlines()[:30]]:
            print(f"      | {line}")
    return not surprises


def linter() -> str:
    if named := os.environ.get("SYCL_LINT"):
        found = shutil.which(named)
        if not found:
            raise Stop(f"SYCL_LINT is {named}, which is not a program")
        return os.path.abspath(found)
    if not shutil.which("cargo"):
        raise Stop("cargo is not on PATH. Install Rust, or set SYCL_LINT to a built sycl-lint")
    if subprocess.run(["cargo", "build", "--locked", "--target-dir", "target"], cwd=ROOT, check=False).returncode != 0:
        raise Stop("sycl-lint did not build")
    return str(ROOT / "target/debug/sycl-lint")


def prove(pattern: str, prefix: Path | None) -> bool:
    batches = in_batches(pattern, linter())
    environment = toolchain.environment(prefix.resolve() if prefix else toolchain.install())
    builder = Builder(environment, ROOT / "target/proof")
    start = time.monotonic()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        largest_first = sorted((unit for batch in batches for unit in units(batch)), key=len, reverse=True)
        print(f"Building {sum(map(len, batches))} programs as {len(largest_first)}", flush=True)
        built = {program: how for unit in pool.map(builder.build, largest_first) for program, how in unit.items()}
        programs = sorted(built, key=lambda program: program.name)
        width = max(len(program.name) for program in programs)
        results = pool.map(lambda program: runs_of(program, built[program], environment), programs)
        passed = sum(report(program, runs, width) for program, runs in zip(programs, results, strict=True))
    print(f"{passed} of {len(programs)} programs did what they should, in {time.monotonic() - start:.0f} s")
    return passed == len(programs)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="corpus/proof/run", description=__doc__, epilog="Set SYCL_LINT to a binary to use it in place of a build."
    )
    parser.add_argument("pattern", nargs="?", default="", help="only the programs whose path holds this text")
    parser.add_argument(
        "--dpcpp",
        type=Path,
        metavar="PREFIX",
        default=os.environ.get("DPCPP_PREFIX") or None,
        help="a conda environment that has DPC++ (default: $DPCPP_PREFIX, or else install one in ~/.cache/sycl-lint)",
    )
    arguments = parser.parse_args()
    try:
        return 0 if prove(arguments.pattern, arguments.dpcpp) else 1
    except Stop as reason:
        print(f"error: {reason}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
