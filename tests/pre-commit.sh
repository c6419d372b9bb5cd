#!/usr/bin/env bash
# Installs the hook with the real pre-commit from a local Git URL, and commits through it.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../.ci/common.sh"

python_tools pre-commit
build_cheaply
export PRE_COMMIT_HOME=$scratch/cache GIT_CONFIG_GLOBAL=/dev/null
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid

snapshot "$scratch/hook"
pre-commit validate-manifest .pre-commit-hooks.yaml

git init --quiet "$scratch/project"
cd "$scratch/project"
mkdir src include third_party
cat >.pre-commit-config.yaml <<YAML
repos:
  - repo: file://$scratch/hook
    rev: $(git -C "$scratch/hook" rev-parse HEAD)
    hooks:
      - id: sycl-lint
YAML
echo 'exclude = ["third_party"]' >sycl-lint.toml
echo 'float old(float x) { return sycl::native::exp(x); }' >third_party/old.cpp
echo '__global__ void original(float *p) { p[threadIdx.x] = 0; }' >src/original.cu
echo 'if (item.get_global_id(0) >= 1024) return;' >include/guard.inc
cat >src/main.cpp <<'CPP'
#include <sycl/sycl.hpp>
void run(sycl::queue &q) {
  q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {
#include "guard.inc"
    sycl::group_barrier(item.get_group());
  });
}
CPP
pre-commit install

commit() {
  git add --all
  git commit --quiet --message change >"$scratch/log" 2>&1
}

passes() {
  commit || fail "$1 was refused: $(cat "$scratch/log")"
  grep -q 'sycl-lint\.*Passed' "$scratch/log" || fail "the hook did not run on $1"
}

is_refused() {
  ! commit || fail "$1 was let through"
  grep -q 'error\[divergent-collective\]' "$scratch/log" || fail "$1 failed for another reason: $(cat "$scratch/log")"
  git reset --quiet --hard
}

passes "clean code beside a CUDA original and an excluded file"

echo 'if (item.get_global_id(0) >= 1000) return;' >include/guard.inc
is_refused "a fragment that breaks a kernel in another file"

sed -i.old 's/(1024, 64)/(1200, 100)/' src/main.cpp
is_refused "a launch that splits a group at an unchanged guard"

echo '// A remark.' >>third_party/old.cpp
passes "a change to an excluded file alone"
