# shellcheck shell=bash
# Builds what a user gets in the folder $1, and provides what that needs as ./run does.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../../tools/setup.sh"

read -ra options <<<"${LOCKSTEP_CMAKE_ARGS:-}"
[[ -f $1/CMakeCache.txt ]] || options+=(-DLOCKSTEP_TESTS=OFF)
configure_tree "$1" "${options[@]}"
logged "$1/build.log" cmake --build "$1" --target lockstep_product \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
