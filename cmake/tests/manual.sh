# shellcheck shell=bash
# Every command has --help with an example, and is in a man page that formats cleanly.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

page=$PREFIX/share/man/man1/lockstep.1
exits 0 mandoc -T lint -W error "$page"

mapfile -t commands < <(lockstep --help | sed -nE 's/^  ([a-z]+( [a-z]+)?)  +\w.*/\1/p')
((${#commands[@]} >= 3)) || fail "lockstep --help lists only: ${commands[*]}"
for command in "${commands[@]}"; do
    read -ra words <<<"$command"
    exits 0 lockstep "${words[@]}" --help
    sed -n '/^example:/,$p' said >example
    holds example "lockstep $command"
    holds "$page" "^\.SS lockstep $command "
    exits 2 lockstep "${words[@]}" --no-such-option
done

# A link in the installed manual leads to a file that is installed.
cd "$PREFIX/share/doc/lockstep"
for file in README.md docs/*.md; do
    while read -r target; do
        [[ -e $(dirname "$file")/$target ]] || fail "$file links to $target, which is missing"
    done < <(grep -oP '\]\(\K(?!\w+://)[^)#]+' "$file")
done
