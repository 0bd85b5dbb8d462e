# shellcheck shell=bash
# Every gate has a row in docs/contracts.md, and every name in its second column is a gate. A name
# may have wildcards, and also stands for NAME.VARIANT.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

mapfile -t gates < <(lockstep gates --list | cut -d ' ' -f 1)
((${#gates[@]})) || fail "no gate is listed"
mapfile -t names < <(awk -F '|' '
    /^## / { split($0, heading, "`"); suite = heading[2] }
    /^\|/ { count = split($3, cell, "`"); for (i = 2; i <= count; i += 2) print suite "/" cell[i] }
' "$SOURCE/docs/contracts.md")

declare -A has_row
for name in "${names[@]}"; do
    found=
    for gate in "${gates[@]}"; do
        # shellcheck disable=SC2053 # a pattern
        [[ $gate == $name || $gate == $name.* ]] || continue
        found=yes
        has_row[$gate]=yes
    done
    [[ $found ]] || echo "there is no gate $name" >>problems
done
for gate in "${gates[@]}"; do
    [[ ${has_row[$gate]:-} ]] || echo "there is no row for $gate" >>problems
done
[[ ! -e problems ]] || fail "docs/contracts.md:"$'\n'"$(<problems)"
