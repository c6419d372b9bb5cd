# Sourced by each check: moves to the repository's root, and fetches tools into target/ci.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
tools=$root/target/ci
mkdir -p "$tools"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$0: $*" >&2
  exit 1
}

# Installs these PyPI packages, and puts their commands on PATH. Checks run side by side, hence the lock.
python_tools() {
  (
    flock 9
    [[ -d $tools/python ]] || python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
  ) 9> "$tools/python.lock"
  PATH=$tools/python/bin:$PATH
}

# Installs one conda-forge package, given as NAME=VERSION, and puts its commands on PATH.
conda_tool() {
  [[ -d $tools/$1/bin ]] ||
    flock "$tools/conda.lock" micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "$1"
  PATH=$PATH:$tools/$1/bin
}

# Installs prove the packaging, not the optimiser. They share a folder, so that dependencies are compiled once.
build_cheaply() {
  export CARGO_TARGET_DIR=$tools/installs CARGO_PROFILE_RELEASE_OPT_LEVEL=0
  export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
}

# Puts sycl-lint on PATH: the binary that SYCL_LINT names, or else a debug build.
use_linter() {
  [[ -n ${SYCL_LINT:-} ]] || cargo build --quiet --locked
  mkdir "$scratch/bin"
  ln -s "$(realpath -e "${SYCL_LINT:-target/debug/sycl-lint}")" "$scratch/bin/sycl-lint"
  PATH=$scratch/bin:$PATH
}

# Makes a repository of the tracked files as they stand, since a checkout may be shallow or have edits.
snapshot() {
  git init --quiet "$1"
  git ls-files -z | tar --null --files-from - --ignore-failed-read -c | tar -x -C "$1"
  git -C "$1" add --all --force
  GIT_CONFIG_GLOBAL=/dev/null git -C "$1" -c user.name=test -c user.email=test@example.invalid commit --quiet -m snapshot
}

# Prints the first block of code under a heading in a page of the manual.
first_block() {
  awk -v heading="## $2" '$0 == heading { found = 1 } found && /^```/ { if (inside++) exit; next } inside' "$1"
}
