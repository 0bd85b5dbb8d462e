#!/usr/bin/env bash
# Fuzzes the readers of users' files with libFuzzer, ASan and UBSan. Needs clang and a built build/.
# usage: tools/fuzz.sh [SECONDS [libFuzzer option...]]   The corpus and any finds go to build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."
work=build/fuzz
mkdir -p "$work/corpus"

seed() {
    local reader=$1 file
    shift
    for file; do
        { printf %s "$reader" && cat "$file"; } >"$work/corpus/$reader-${file##*/}"
    done
}
seed e fixtures/timing/*.csv
seed s {fixtures,gates}/timing/*.schema.json
seed p fixtures/profiles/*
seed b fixtures/benchmarks/* fixtures/timing/good.csv
seed h fixtures/benchmarks/history.csv
seed a fixtures/arrays/*
printf 'a\x93NUMPY\x01\x00\x38\x00%s12345678' \
    "{'descr': '>f2', 'fortran_order': True, 'shape': (2,2)} " >"$work/corpus/a-half.npy"

cmake -DSYMBOL=lk_simg4ox_schema -DINPUT=gates/timing/simg4ox.schema.json \
    -DOUTPUT="$work/schema.c" -P cmake/Embed.cmake
read -ra libraries <<<"$(pkg-config --libs jansson zlib libzip libpng expat libdeflate liblz4 liblzma)"
clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
    -DLOCKSTEP_LIBFUZZER -I{core,reports,gates/{compare,profile,timing}}/include -Ireports{,/formats} \
    -o "$work/readers" \
    gates/tests/readers_fuzz_test.c "$work/schema.c" \
    core/{array,convert,file,scratch,status,table,text}.c reports/page/picture.c \
    reports/{result,formats,formats/*}/*.c gates/{compare,profile,timing}/*.c \
    "${libraries[@]}" -lcsv -lsupc++ -lm

LOCKSTEP_PREFIX=build "$work/readers" "$work/corpus" -artifact_prefix="$work/" -max_len=4096 \
    -timeout=10 -max_total_time="${1:-600}" "${@:2}"
