#!/usr/bin/env bash
# Confirm the GPU engine on this machine: scripts/check_gpu.sh CORPUS QUESTIONS FOLDER [LABELLED]
#
# It runs the engine's tests, its benchmark, and the CPU engine's scaling. Every line goes to a file in FOLDER as it
# comes, so a run that is cut short keeps what it has. PYTHON names an interpreter that has the test and gpu extras.
# With a classifier's text as LABELLED, and the bench extra, it also times whole processes of each model.
set -uo pipefail
[ $# = 3 ] || [ $# = 4 ] || { echo "usage: $0 CORPUS QUESTIONS FOLDER [LABELLED]" >&2; exit 2; }
mkdir -p "$3" || exit
corpus=$(realpath "$1") questions=$(realpath "$2") folder=$(realpath "$3") labelled=${4:+$(realpath "$4")} status=0
cd "$(dirname "$0")/.." || exit

logged() {
    "${PYTHON:-.venv/bin/python}" -u -m "${@:2}" 2>&1 | tee "$folder/$1" || status=1
}

logged tests.txt pytest tests/models/word2vec/cuda -v -rs -n auto --maxprocesses 8
logged gpu.md scripts.bench.gpu "$corpus" "$questions"
logged scaling.md scripts.bench.scaling "$corpus"
[ -z "$labelled" ] || logged cores.md scripts.bench.cores "$corpus" "$labelled"
exit $status
