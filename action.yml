name: Lockstep
description: Runs a project's CUDA tests on Lockstep's mock, with no GPU, and fails on a finding

inputs:
  pytest:
    description: Arguments of pytest, such as "tests". The project's own packages must be installed.
    default: ""
  ctest:
    description: Arguments of ctest, such as "--test-dir build". The project must be built.
    default: ""
  options:
    description: Options of `lockstep mock`, such as "--suppressions known.txt"
    default: ""
  results:
    description: The folder for the results and the report, and the name of their artifact
    default: lockstep-results

runs:
  using: composite
  steps:
    - name: Identify the sources
      id: sources
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$({ ldd --version; uname -m; find . -name .git -prune -o -type f -print0 | sort -z |
          xargs -0 sha256sum; } | sha256sum)
        echo "sum=${sum%% *}" >>"$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/lockstep-wheel
        key: lockstep-wheel-${{ steps.sources.outputs.sum }}
    - name: Build the wheel
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: python3 -m pip wheel --no-deps --wheel-dir "$RUNNER_TEMP/lockstep-wheel" "$GITHUB_ACTION_PATH"
    - uses: actions/cache/save@v4 # now, since a job that fails later would save nothing
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/lockstep-wheel
        key: lockstep-wheel-${{ steps.sources.outputs.sum }}
    - name: Install
      shell: bash
      run: |
        python3 -m pip install "$RUNNER_TEMP"/lockstep-wheel/*.whl
        prefix=$(python3 -m lockstep --prefix)
        echo "$prefix/bin" >>"$GITHUB_PATH"
        echo "CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}" >>"$GITHUB_ENV"
    - name: Run the tests on the mock
      id: gate
      if: inputs.pytest != '' || inputs.ctest != ''
      shell: bash
      env:
        PYTEST: ${{ inputs.pytest }}
        CTEST: ${{ inputs.ctest }}
        OPTIONS: ${{ inputs.options }}
        RESULTS: ${{ inputs.results }}
      run: |
        # Quotes group words, and nothing is expanded.
        split() { xargs -r printf '%s\n' <<<"$2" >"$scratch" && mapfile -t "$1" <"$scratch"; }
        scratch=$(mktemp) jobs=() status=0
        split options "$OPTIONS"
        if [[ $PYTEST ]]; then
          split words "$PYTEST"
          jobs+=("$RESULTS/pytest")
          python3 -m pytest --lockstep-out="$RESULTS/pytest" --lockstep-options="$OPTIONS" \
            --junitxml="$RESULTS/pytest.xml" "${words[@]}" || status=$?
        fi
        if [[ $CTEST ]]; then
          split words "$CTEST"
          jobs+=("$RESULTS/ctest")
          lockstep mock --out "$RESULTS/ctest" "${options[@]}" -- \
            ctest --no-tests=error --output-on-failure "${words[@]}" || status=$?
        fi
        lockstep report "${jobs[@]}" --out "$RESULTS/report" || status=$?
        cat "$RESULTS/report/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
    - uses: actions/upload-artifact@v4
      if: ${{ !cancelled() && (inputs.pytest != '' || inputs.ctest != '') }}
      with:
        name: ${{ inputs.results }}
        path: ${{ inputs.results }}
