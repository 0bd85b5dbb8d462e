# shellcheck shell=bash
# Follows docs/python-tutorial.md, and so runs its example.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/../../cmake/tests/common.sh"

PATH=${PATH#*:} # the command as pip has installed it
follow "$PREFIX/share/doc/lockstep/docs/python-tutorial.md" 4
