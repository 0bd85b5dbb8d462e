# Jobs for GitLab that run a project's CUDA tests on the mock. Include this file, and extend
# .lockstep-pytest or .lockstep-ctest; see docs/ci.md.
.lockstep:
  variables:
    LOCKSTEP_PACKAGE: "" # for pip: the wheel, or git+URL@TAG
    LOCKSTEP_ARGS: "" # of pytest or ctest
    LOCKSTEP_OPTIONS: "" # of `lockstep mock`
  before_script:
    - python3 -m pip install "${LOCKSTEP_PACKAGE:?name Lockstep as pip takes it}"
  after_script:
    - lockstep report lockstep-results/run --out lockstep-report
  artifacts:
    when: always
    paths: [lockstep-report]
    reports:
      junit: lockstep-results/tests.xml

.lockstep-pytest:
  extends: .lockstep
  script:
    - >-
      printf '%s' "$LOCKSTEP_ARGS" | xargs python3 -m pytest --lockstep-out=lockstep-results/run
      --lockstep-options="$LOCKSTEP_OPTIONS" --junitxml=lockstep-results/tests.xml || exit 1

.lockstep-ctest:
  extends: .lockstep
  script:
    - >-
      printf '%s -- ctest --no-tests=error --output-on-failure %s' "$LOCKSTEP_OPTIONS" "$LOCKSTEP_ARGS" |
      xargs lockstep mock --out lockstep-results/run --junit lockstep-results/tests.xml || exit 1
