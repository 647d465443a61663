# shellcheck shell=bash
# What .ci/run and .ci/extended share: every step runs, is timed, and is reported if it failed.
export CARGO_INCREMENTAL=0
export CHRONICLE_BIN=${CARGO_TARGET_DIR:-$PWD/target}/debug/chronicle

failed=()
step() {
  local started=$SECONDS
  printf '\n== %s\n' "$*"
  "$@" || failed+=("$*")
  printf '== %d s\n' $((SECONDS - started))
}

report() {
  if [ ${#failed[@]} -gt 0 ]; then
    printf '\nFAILED: %s\n' "${failed[@]}"
    exit 1
  fi
  printf '\nAll checks passed.\n'
}
