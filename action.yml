name: sycl-lint
description: Finds the faults that a CUDA to SYCL migration leaves behind, and uploads them to code scanning

inputs:
  paths:
    description: The files and folders to lint, one on each line
    default: .
  args:
    description: Further flags, split at white space
    default: ""
  upload:
    description: "Whether to upload to code scanning, which needs the `security-events: write` permission"
    default: "true"
  category:
    description: Tells this analysis apart from others of the same commit
    default: sycl-lint

outputs:
  sarif-file:
    description: The path of the SARIF report
    value: ${{ steps.lint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Identify this version
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock lints src -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "key=sycl-lint-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"

    - name: Restore the build
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/sycl-lint
        key: ${{ steps.version.outputs.key }}

    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/sycl-lint"

    # Saved now, because a job that fails on findings would not save it at its end.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/sycl-lint
        key: ${{ steps.version.outputs.key }}

    - name: Lint
      id: lint
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        command=("$RUNNER_TEMP/sycl-lint/bin/sycl-lint" --format sarif --output "$RUNNER_TEMP/sycl-lint.sarif")
        read -ra args <<< "${ARGS//$'\n'/ }"
        command+=("${args[@]}" --)
        while IFS= read -r path; do
          if [[ -n $path ]]; then command+=("$path"); fi
        done <<< "$PATHS"
        # The log quotes source code, which the runner must not take for commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        status=0
        "${command[@]}" 2>&1 || status=$?
        echo "::$token::"
        printf 'status=%s\nsarif-file=%s\n' "$status" "$RUNNER_TEMP/sycl-lint.sarif" >> "$GITHUB_OUTPUT"
        # The report of a failed run is incomplete, and would close the alerts that it lacks.
        if ((status > 1)); then exit "$status"; fi

    - name: Upload
      if: inputs.upload == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif-file }}
        category: ${{ inputs.category }}

    - name: Fail on findings
      if: steps.lint.outputs.status == '1'
      shell: bash
      run: |
        echo "::error::sycl-lint found advisories; the log of this step lists them"
        exit 1
