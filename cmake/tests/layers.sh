# shellcheck shell=bash
# The build has no call cycle and no arrow against the layers; planted ones are found.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

exits 0 python3 "$SOURCE/tools/check_layers.py" "$SOURCE" "$BUILD"

# planted CODE A B A_CALLS B_CALLS builds two files, which define a() and b(), and checks them.
planted() {
    rm -rf tree
    mkdir -p tree/solver/toy/model "tree/$(dirname "$2")" "tree/$(dirname "$3")"
    echo "void b(void); void a(void) { $4; }" >"tree/$2"
    echo "void a(void); void b(void) { $5; }" >"tree/$3"
    printf 'cmake_minimum_required(VERSION 3.22)\nproject(p C)\nadd_library(p %s %s)\n' "$2" "$3" \
        >tree/CMakeLists.txt
    exits 0 cmake -S tree -B tree/build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    exits 0 cmake --build tree/build
    exits "$1" python3 "$SOURCE/tools/check_layers.py" tree tree/build
}
planted 0 cli/a.c core/b.c 'b()' ''
planted 1 core/a.c core/b.c 'b()' 'a()'
said 'call cycle: .*core/a.c calls b in core/b.c'
for arrow in core:reports mocks:solver mocks/driver/state:mocks/driver/work gates:solver/toy \
    oracle/toy:solver/toy/host; do
    planted 1 "${arrow%:*}/a.c" "${arrow#*:}/b.c" 'b()' ''
    said "against the layers: ${arrow%:*}/a.c uses ${arrow#*:}/b.c"
done
