"""Generates awkward dpct programs, and checks that `sycl-lint --fix` changes neither their build nor their output."""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import device_scenes
import host_scenes
import toolchain
from building import Builder, Built, Refusal
from programs import Program, Stop
from prove import ROOT, TIME_OUT_SECONDS, linter
from scene import Scene

BATCH_SIZE = 25
SCENES = host_scenes.SCENES + device_scenes.SCENES
TRAPS = host_scenes.TRAPS + device_scenes.TRAPS
NEEDS_DPCT = re.compile(r"^#include <dpct/", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    output: str
    """What it must print."""
    may_keep_dpct: bool

    def program(self, text: str) -> Program:
        return Program(self.name, {f"{self.name}/main.cpp": text})


def generate(seed: int, number: int) -> Case:
    """Depends on nothing else, so that one program can be made again by itself."""
    rng = random.Random(f"{seed}/{number}")
    # The programs of a batch share their includes, so they lean on the same one: none can lend it to another.
    leaning = host_scenes.leaning(random.Random(f"{seed}/batch {number // BATCH_SIZE}"))
    has_trap = number % 3 == 2
    makers = rng.sample(SCENES, 3) + ([TRAPS[(seed + number // 3) % len(TRAPS)]] if has_trap else [])
    rng.shuffle(makers)
    scenes: list[Scene] = [leaning, *(make(rng) for make in makers)]
    parts = ["#include <sycl/sycl.hpp>", "#include <dpct/dpct.hpp>", "#include <cstdio>"]
    for position, scene in enumerate(scenes):
        parts += [f"namespace scene{position} {{", scene.top, f"void run() {{{scene.body}\n}}", "}"]
    calls = "".join(f"  scene{position}::run();\n" for position in range(len(scenes)))
    text = "\n".join([*parts, f"int main() {{\n{calls}  return 0;\n}}", ""])
    return Case(f"seed{seed}-{number}", text, "".join(f"{scene.prints}\n" for scene in scenes), has_trap)


def fixed_texts(cases: list[Case], folder: Path) -> list[str]:
    paths = [folder / case.name / "main.cpp" for case in cases]
    for case, path in zip(cases, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(case.text)
        path.with_name("original.txt").write_text(case.text)
    command = [linter(), "--fix", "--format", "concise", *(case.name for case in cases)]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        raise Stop(f"sycl-lint failed:\n{run.stderr}")
    return [path.read_text() for path in paths]


def complaint(case: Case, built: Built, environment: dict[str, str]) -> str | None:
    if isinstance(built, Refusal):
        return "does not build:\n" + "\n".join(built.text.splitlines()[:12])
    try:
        run = subprocess.run(
            built, env=environment, capture_output=True, text=True, timeout=TIME_OUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return "hangs"
    if run.returncode == 0 and run.stdout == case.output:
        return None
    return f"exits {run.returncode} and prints\n{run.stdout}{run.stderr}in place of\n{case.output}"


def compare(cases: list[Case], texts: list[str], arguments: argparse.Namespace) -> bool:
    environment = toolchain.environment(arguments.dpcpp.resolve() if arguments.dpcpp else toolchain.install())
    plain = Builder(environment, ROOT / "target/proof", ("-O0",))
    pairs = list(zip(cases, texts, strict=True))
    kept = [(case, text) for case, text in pairs if NEEDS_DPCT.search(text)]
    faults = [f"{case.name} keeps dpct, though all of it has a safe fix" for case, _ in kept if not case.may_keep_dpct]

    # What has lost dpct is built without its headers.
    stages = [("after --fix", plain, [pair for pair in pairs if pair not in kept])]
    if arguments.dpct:
        with_dpct = Builder(environment, ROOT / "target/proof", ("-O0", f"-I{arguments.dpct.resolve()}"))
        stages += [("after --fix", with_dpct, kept), ("before --fix", with_dpct, [(it, it.text) for it in cases])]

    def check(stage: str, builder: Builder, batch: list[tuple[Case, str]]) -> list[str]:
        programs = [case.program(text) for case, text in batch]
        built = builder.build(programs)
        found = (complaint(case, built[it], environment) for (case, _), it in zip(batch, programs, strict=True))
        return [f"{case.name} {stage} {text}" for (case, _), text in zip(batch, found, strict=True) if text]

    batches = [cases[start : start + BATCH_SIZE] for start in range(0, len(cases), BATCH_SIZE)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = [
            pool.submit(check, stage, builder, members)
            for stage, builder, chosen in stages
            for batch in batches
            if (members := [pair for pair in chosen if pair[0] in batch])
        ]
        faults += [fault for job in jobs for fault in job.result()]
    for fault in faults:
        print(f"FAIL  {fault}")
    fate = "were built with it" if arguments.dpct else "were not run, for want of --dpct"
    print(f"{len(cases) - len(kept)} programs lost dpct; {len(kept)} kept some, and {fate}. Faults: {len(faults)}")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="corpus/proof/generate", description=__doc__, epilog="Set SYCL_LINT to use a binary in place of a build."
    )
    parser.add_argument("--count", type=int, default=BATCH_SIZE, help="how many programs (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="another gives other programs (default: %(default)s)")
    parser.add_argument(
        "--dpct", type=Path, metavar="DIR", help="the folder that holds dpct/dpct.hpp, to run the originals too"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs here")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one for each core")
    parser.add_argument(
        "--dpcpp",
        type=Path,
        metavar="PREFIX",
        default=os.environ.get("DPCPP_PREFIX") or None,
        help="as for corpus/proof/run",
    )
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.jobs < 1:
        parser.error("--count and --jobs must be at least 1")
    if arguments.dpct and not (arguments.dpct / "dpct/dpct.hpp").is_file():
        parser.error(f"{arguments.dpct} has no dpct/dpct.hpp")
    start = time.monotonic()
    cases = [generate(arguments.seed, number) for number in range(arguments.count)]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            is_right = compare(cases, fixed_texts(cases, arguments.keep or Path(scratch)), arguments)
    except Stop as reason:
        print(f"error: {reason}", file=sys.stderr)
        return 2
    print(f"Took {time.monotonic() - start:.0f} s")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
