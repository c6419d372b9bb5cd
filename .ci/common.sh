# Sourced by each check: moves to the repository's root, and fetches tools into target/ci.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
tools=$root/target/ci
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$0: $*" >&2
  exit 1
}

# Installs these PyPI packages, and puts their commands on PATH.
python_tools() {
  [[ -d $tools/python ]] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$tools/python/bin:$PATH
}

# Installs one conda-forge package, given as NAME=VERSION, and puts its commands on PATH.
conda_tool() {
  [[ -d $tools/$1/bin ]] || micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "$1"
  PATH=$PATH:$tools/$1/bin
}

# Every way of installing builds here, so that dependencies are compiled once.
share_release_target() {
  export CARGO_TARGET_DIR=$root/target
}

# Puts the debug build, which the tests have already made, on PATH.
use_debug_build() {
  cargo build --quiet --locked
  PATH=$root/target/debug:$PATH
}

# Prints the first block of code under a heading in a page of the manual.
first_block() {
  awk -v heading="## $2" '$0 == heading { found = 1 } found && /^```/ { if (inside++) exit; next } inside' "$1"
}
