#!/usr/bin/env bash
# Run the portable tests as another system would, on Debian for x86-64: scripts/test_on.sh windows|arm [PYTEST FLAGS]
#
# Wine or qemu-user comes from Debian, that system's Python from conda-forge by micromamba, and its wheels from PyPI.
# All but Debian's packages go to build/. PYTHON names this machine's interpreter, which has the test extra.
set -euo pipefail
cd "$(dirname "$0")/.."
system=${1:-} own=${PYTHON:-.venv/bin/python} bed=$PWD/build/${1:-} version=3.12

case $system in
    windows)
        debian="wine wine64 binutils-mingw-w64-x86-64" conda=win-64 more="colorama psutil tzdata"
        platforms=(--platform win_amd64)
        ;;
    arm)
        debian="qemu-user-static libc6-arm64-cross libstdc++6-arm64-cross" conda=linux-aarch64 more=""
        platforms=(--platform=manylinux{_2_28,_2_27,_2_26,_2_24,2014}_aarch64)
        ;;
    *) echo "usage: $0 windows|arm [PYTEST FLAGS]" >&2; exit 2 ;;
esac

# shellcheck disable=SC2086  # These variables are lists of packages.
if [ ! "$bed/ready" -nt pyproject.toml ]; then
    command -v micromamba >/dev/null || { echo "install micromamba, which fetches that system's Python" >&2; exit 1; }
    if ! dpkg -s $debian >/dev/null 2>&1; then
        root=$([ "$(id -u)" = 0 ] || echo sudo)
        $root apt-get update -qq
        $root apt-get install -y -qq --no-install-recommends $debian
    fi
    rm -rf "$bed"
    micromamba create -q -y -p "$bed/python" --platform $conda -c conda-forge python=$version
    # pip picks dependencies by this machine's markers, so those that only Windows has are named in `more`.
    "$own" -m pip install -q --no-compile --only-binary=:all: --python-version $version "${platforms[@]}" \
        --target "$bed/site" ".[plot,tables,zh]" hypothesis pytest pytest-timeout pytest-xdist $more
    rm -r "$bed/site/w2v"
    touch "$bed/ready"
fi

unset PYTHONDONTWRITEBYTECODE
if [ "$system" = windows ]; then
    echo 'import sys; sys.modules["_wmi"] = None' >"$bed/site/sitecustomize.py"  # Wine lacks a call that it makes.
    # Wine 8 lacks the source of random bytes that Rust's libraries ask for. This forwards to an older one.
    echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' >"$bed/random.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$bed/random.def" -o "$bed/python/bcryptprimitives.dll"
    # Wine's own C library lacks a function that NumPy calls, so the one that comes with Python takes its place.
    foreign=(
        env WINEPREFIX="$bed/wine" WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml=' LC_ALL=C.UTF-8
        WINEPATH="Z:$bed/python;Z:$bed/python/Library/bin" PYTHONPATH="Z:$PWD;Z:$bed/site"
        wine "$bed/python/python.exe"
    )
else
    # Tests start sys.executable, so that has to be a program which this machine can run.
    foreign=("$bed/python/bin/python-emulated")
    cat >"${foreign[0]}" <<END
#!/bin/sh
exec qemu-aarch64-static -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -E PYTHONPATH="$PWD:$bed/site" -0 "\$0" \\
    "$bed/python/bin/python$version" "\$@"
END
    chmod +x "${foreign[0]}"
fi

export W2V_EXCHANGE=build/exchange
"$own" -m pytest -q tests/portable/test_exchange.py
"${foreign[@]}" -m pytest --portable -n auto --maxprocesses 4 -p no:cacheprovider "${@:2}" </dev/null 2>&1 | cat
"$own" -m pytest -q tests/portable/test_exchange.py
