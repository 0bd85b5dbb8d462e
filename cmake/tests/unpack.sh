# shellcheck shell=bash
# Makes the tarball and unpacks it. It must need nothing of a node but the C runtime and the driver.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

exits 0 cpack --config "$BUILD/CPackConfig.cmake" -B "$scratch"
rm -rf "$PREFIX"
mkdir -p "$PREFIX"
tar -xzf lockstep-*.tar.gz --strip-components=1 -C "$PREFIX"
prefix=$(readlink -f "$PREFIX")

while IFS= read -r -d '' link; do
    [[ $(readlink -e "$link") == "$prefix"/* ]] || fail "$link leads out of the tarball"
done < <(find "$prefix" -type l -print0)

! grep -rlF -e "$SOURCE" -e "$BUILD" "$prefix"/lib/{cmake,pkgconfig} || fail "these name the build"

for stand_in in "$prefix"/lib/lockstep/mock/*; do
    [[ ! -e $prefix/lib/lockstep/bundled/${stand_in##*/} ]] || fail "$stand_in is bundled too"
done

programs=0
while IFS= read -r -d '' file; do
    readelf -d "$file" >dynamic 2>/dev/null || continue
    programs=$((programs + 1))
    # MPI is the node's own, and a test program's CUDA is the mock's or the node's.
    ! grep -q 'NEEDED.*libmpi' dynamic || continue
    ! grep -E 'R(UN)?PATH.*[:[]/' dynamic || fail "$file has an absolute search path"
    ! LD_LIBRARY_PATH=$prefix/lib/lockstep/mock ldd "$file" | grep -F '=>' |
        grep -vF "=> $prefix/" |
        grep -vE 'lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' ||
        fail "$file needs these from the node"
done < <(find "$prefix"/{bin,lib,libexec} -type f -not -path '*/bundled/*' -print0)
((programs >= 4)) || fail "only $programs programs and libraries are in the tarball"

exits 0 lockstep --version

# A library that only some commands need is loaded when they do, and then from the tarball.
! ldd "$prefix/bin/lockstep" | grep -E 'lib(dw|elf|zip|png|expat|deflate|lz4|lzma)' ||
    fail "every command waits for these"
arrays=$prefix/share/lockstep/fixtures/arrays
exits 0 env LD_DEBUG=libs lockstep compare "$arrays/lzma.vtu" "$arrays/lzma.vtu"
said 'calling init: .*/bundled/liblzma'
