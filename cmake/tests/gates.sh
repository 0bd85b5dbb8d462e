# shellcheck shell=bash
# Every gate passes from the tarball, with the source and build trees hidden where that is allowed.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

cp -a "$PREFIX" moved
hidden=()
if unshare --map-root-user --mount true 2>/dev/null; then
    # shellcheck disable=SC2016 # for the inner shell
    hidden=(unshare --map-root-user --mount
        sh -ec 'mount -t tmpfs none "$BUILD"; mount -t tmpfs none "$SOURCE"; exec "$@"' sh)
else
    echo "No private mounts here, so the source tree stays visible."
fi
exits 0 "${hidden[@]}" moved/bin/lockstep gates --device mock --out results
said '^[0-9]+ passed, 0 failed'
exits 0 xmllint --noout results/junit.xml
