# A nightly run on GitHub Actions. Copy it to .github/workflows/.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  LOCKSTEP_COMMIT: ${{ github.sha }}
  # A test of your own: its values, NaNs, schedules, costs and parity. See docs/nightly.md.
  PROGRAM: ""

defaults:
  run:
    shell: bash

jobs:
  # On the oldest system in use, since the tarball needs a C library at least as new.
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: ./run package
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: build/lockstep-*.tar.gz

  check:
    needs: build
    name: ${{ matrix.job }} ${{ matrix.shard }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { job: mock, shard: 1/2, runner: ubuntu-24.04 }
          - { job: mock, shard: 2/2, runner: ubuntu-24.04 }
          - { job: gpu, shard: 1/1, runner: [self-hosted, gpu] }
          - { job: timing, shard: "", runner: [self-hosted, gpu] }
    steps:
      - uses: actions/checkout@v4 # brings the baseline, and clears an earlier night's results
      - uses: actions/download-artifact@v4
        with:
          name: tarball
      - name: Unpack
        run: |
          mkdir lockstep && tar -xzf lockstep-*.tar.gz --strip-components=1 -C lockstep
          echo "$PWD/lockstep/bin" >>"$GITHUB_PATH"
      - uses: actions/cache/restore@v4
        if: matrix.job == 'timing'
        with:
          path: history
          key: timing-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: timing-history-
      - run: lockstep/share/lockstep/examples/nightly/job.sh ${{ matrix.job }} ${{ matrix.shard }}
      - uses: actions/cache/save@v4 # a night that fails belongs to the history too
        if: ${{ !cancelled() && matrix.job == 'timing' }}
        with:
          path: history
          key: timing-history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ strategy.job-index }}
          path: results

  report:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tarball
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - name: Join the results
        run: |
          mkdir lockstep && tar -xzf lockstep-*.tar.gz --strip-components=1 -C lockstep
          PATH=$PWD/lockstep/bin:$PATH lockstep/share/lockstep/examples/nightly/job.sh report
      - if: ${{ !cancelled() }}
        run: cat results/report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: results/report
