"""Compiles many programs as one file, since the SYCL headers cost far more than any of them."""

import hashlib
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from programs import BUILD, SHARED_HEADERS, Program

# Each kernel is built apart, so that pinned ones do not affect the rest. Arithmetic is done as it is written.
FLAGS = ["-fsycl", "-fsycl-device-code-split=per_kernel", "-O1", "-fp-model=precise", "-ffp-contract=off", "-w"]
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
DEFINE = re.compile(r"^#define (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Refusal:
    """The compiler's messages."""

    text: str


Built = list[str] | Refusal
"""The command that runs a program, if it builds."""


def units(batch: list[Program]) -> list[list[Program]]:
    """Splits off the programs that cannot share a file with others."""
    apart = [program for program in batch if len(program.files) > 1 or BUILD in program.fails_at]
    together = [program for program in batch if program not in apart]
    return ([together] if together else []) + [[program] for program in apart]


def gather(programs: list[Program]) -> str:
    """One source with each program in a namespace, and a `main` that runs the one whose number it is given."""
    includes = ["#include <cstdlib>"]
    bodies = []
    for number, program in enumerate(programs):
        [(path, text)] = program.files.items()
        origin = f'#line 1 "{path}"'
        includes += [origin, *(line.replace("../", "") for line in INCLUDE.findall(text))]
        bodies += [f"namespace program{number} {{", origin, INCLUDE.sub("", text), "}"]
        bodies += [f"#undef {macro}" for macro in DEFINE.findall(text)]
    entries = ", ".join(f"program{number}::main" for number in range(len(programs)))
    main = f"int main(int, char **argv) {{ int (*all[])() = {{{entries}}}; return all[std::atoi(argv[1])](); }}"
    return "\n".join([*includes, *bodies, main, ""])


class Builder:
    def __init__(self, environment: dict[str, str], cache: Path, more_flags: tuple[str, ...] = ()) -> None:
        self.flags = [*FLAGS, *more_flags]
        self.environment = environment
        self.cache = cache
        self.version = subprocess.check_output(["icpx", "--version"], env=environment, text=True)
        cache.mkdir(parents=True, exist_ok=True)

    def build(self, unit: list[Program]) -> dict[Program, Built]:
        binary = self.compile(unit[0].files if len(unit) == 1 else {"all.cpp": gather(unit)})
        if isinstance(binary, Path):
            return {program: [str(binary), str(number)] for number, program in enumerate(unit)}
        blamed = [program for program in unit if any(f"{path}:" in binary.text for path in program.files)]
        if len(unit) == 1 or not blamed:
            return dict.fromkeys(unit, binary)
        # One program that does not build must not hide the results of the others.
        others = [program for program in unit if program is not blamed[0]]
        return self.build(blamed[:1]) | self.build(others)

    def compile(self, own_files: dict[str, str]) -> Path | Refusal:
        files = {header.name: header.read_text() for header in SHARED_HEADERS} | own_files
        binary = self.cache / hashlib.sha256(repr((self.version, self.flags, files)).encode()).hexdigest()[:16]
        if binary.exists():
            return binary
        with tempfile.TemporaryDirectory(dir=self.cache) as folder:
            for path, text in files.items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_text(text)
            command = ["icpx", *self.flags, "-o", "program", *(path for path in files if path.endswith(".cpp"))]
            run = subprocess.run(command, cwd=folder, env=self.environment, capture_output=True, text=True, check=False)
            return Path(folder, "program").rename(binary) if run.returncode == 0 else Refusal(run.stderr)
