# shellcheck shell=bash
# Each header compiles alone as C and as C++, the libraries export what the headers declare and
# nothing else, and pkg-config leads to them.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

ln -s "$PREFIX" prefix # pkg-config cannot give a path with a blank
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig
read -ra cflags < <(pkg-config --cflags lockstep)
read -ra libs < <(pkg-config --libs lockstep)
strict=(-Wall -Wextra -Wconversion -Werror "${cflags[@]}")

for header in prefix/include/lockstep/*.h; do
    name=$(basename "$header" .h)
    printf '#include <lockstep/%s.h>\n' "$name" | tee -a all.h >"alone_$name.c"
done
exits 0 "$CC" -std=c11 -fsyntax-only "${strict[@]}" alone_*.c
exits 0 c++ -std=c++17 -fsyntax-only "${strict[@]}" -x c++ alone_*.c

nm -D --defined-only prefix/lib/liblockstep{,_solvers}.so | awk 'NF == 3 { print $3 }' |
    sort >exported
[[ -z $(uniq -d exported) ]] || fail "both libraries export: $(uniq -d exported)"

# Taking the address of every export shows that it is declared; linking that as C++, that it has C
# linkage. The compiler's list of prototypes shows that no declared function is missing.
{
    echo '#include "all.h"'
    echo 'const void *everything[] = {'
    sed 's/.*/(const void *)\&&,/' exported
    echo '};'
    echo 'int main() { return !everything[0]; }'
} >everything.cpp
exits 0 c++ -std=c++17 "${cflags[@]}" everything.cpp "${libs[@]}" -llockstep_solvers -o everything
exits 0 "$CC" -std=c11 -fsyntax-only "${cflags[@]}" -aux-info prototypes -x c all.h
sed -nE 's|^/\*.*/lockstep/.* \*/ extern [^(]*[ *](lk_\w+) \(.*|\1|p' prototypes | sort -u >declared
holds declared '^lk_compare$'
missing=$(comm -23 declared exported)
[[ -z $missing ]] || fail "declared, but not exported: $missing"

nm -D --defined-only prefix/lib/liblockstep.so >verdicts
holds verdicts ' lk_bench_run$' # timing one's own code needs none of the shipped solvers

# The mock must not lend its insides to the program that it runs.
! nm -D --defined-only prefix/lib/lockstep/mock/libcuda*.so.* | awk 'NF == 3 { print $3 }' |
    grep -vE '^(cu|__cuda|libcudart\.so|lockstep_|InitializeInjectionNvtx)' || fail "the mock exports these"

cat >user.c <<'END'
#include <lockstep/assert.h>

static void zeros_differ(void **state)
{
    (void)state;
    const double got[] = {1.0, -0.0}, want[] = {1.0, 0.0};
    lk_assert_within_ulp(2, got, want, 1);
    lk_assert_same_bits(2, got, want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(zeros_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
END
for compiler in "$CC" c++; do
    exits 0 "$compiler" "${cflags[@]}" user.c "${libs[@]}" -lcmocka -o user
    exits 1 env CMOCKA_MESSAGE_OUTPUT=XML ./user
    said '8000000000000000'
    said 'user.c:8'
done
