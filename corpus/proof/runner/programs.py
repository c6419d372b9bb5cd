"""The programs, and what their headers say that they do."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).resolve().parent.parent
SHARED_HEADERS = sorted(CORPUS.glob("*.hpp"))
SIZES = ("4", "8", "16", "32", "64")
OWN_SIZE = "pinned"
BUILD = "build"


class Stop(Exception):
    """The proof cannot be attempted."""


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    files: dict[str, str]
    """The text of each, by its path from the corpus."""
    fails_at: tuple[str, ...] = ()
    """Sizes, or BUILD. At any other size it must be right."""
    saying: str = ""
    """What the compiler or the runtime says, if it is they that refuse the program."""

    @property
    def sizes(self) -> tuple[str, ...]:
        return sizes_of(self.files)


def sizes_of(files: dict[str, str]) -> tuple[str, ...]:
    # The runtime refuses to build a pinned kernel while a size is forced on it.
    is_pinned = any("reqd_sub_group_size" in text for text in files.values())
    return (OWN_SIZE,) if is_pinned else SIZES


def read_files(path: Path, corpus: Path) -> dict[str, str]:
    paths = sorted(path.glob("*.[ch]pp")) if path.is_dir() else [path]
    return {file.relative_to(corpus).as_posix(): file.read_text() for file in paths}


def name_of(path: Path) -> str:
    return path.relative_to(CORPUS).as_posix().removesuffix(".cpp")


def header(path: Path, key: str) -> str:
    text = (path / "main.cpp" if path.is_dir() else path).read_text()
    found = re.search(rf"^// {key}: (.*)$", text, re.MULTILINE)
    return found[1] if found else ""


def as_written(path: Path) -> Program:
    files = read_files(path, CORPUS)
    sizes, written = sizes_of(files), header(path, "fails at")
    fails_at = {"all": sizes, "none": ()}.get(written, tuple(written.split()))
    if fails_at != (BUILD,) and not set(fails_at) <= set(sizes):
        raise Stop(f"{path}: 'fails at' takes all, none, {BUILD} or some of {' '.join(sizes)}")
    return Program(name_of(path), files, fails_at, header(path, "saying"))


def after_fixing(path: Path, linter: str) -> tuple[Program, bool]:
    """What the fixes make of a scratch copy, and whether that is free of errors."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        copy = scratch / path.relative_to(CORPUS)
        copy.parent.mkdir(parents=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
        for shared in SHARED_HEADERS:
            shutil.copy(shared, scratch)
        if (path.parent / "cuda").is_dir():
            shutil.copytree(path.parent / "cuda", copy.parent / "cuda")
            shutil.copy(path.parent / "sycl-lint.toml", copy.parent)
        flags = (header(path, "flags") or "--fix --unsafe-fixes").split()
        command = [linter, *flags, "--fail-on", "error", str(copy)]
        run = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if run.returncode not in (0, 1):
            raise Stop(f"sycl-lint failed on {name_of(path)}:\n{run.stderr}")
        return Program(f"{name_of(path)} --fix", read_files(copy, scratch)), run.returncode == 0


def in_batches(pattern: str, linter: str) -> list[list[Program]]:
    """The programs whose path holds `pattern`. Those of one batch tend to change together."""

    def find(glob: str) -> list[Path]:
        return [path for path in sorted(CORPUS.glob(glob)) if pattern in name_of(path)]

    faulty, fixed, fixable = find("twins/*/*.faulty.cpp"), find("twins/*/*.fixed.cpp"), find("fixes/*/*")
    if not faulty + fixed + fixable:
        raise Stop(f"no program has {pattern!r} in its path")
    outputs = [after_fixing(path, linter)[0] for path in fixable]
    outputs += [output for output, is_cured in (after_fixing(path, linter) for path in faulty) if is_cured]
    originals = faulty + [path for path in fixable if header(path, "fails at")]
    sound = [CORPUS / "sub-group-size.cpp", *fixed]
    return [[as_written(path) for path in sound], [as_written(path) for path in originals], outputs]
