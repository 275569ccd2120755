#!/usr/bin/env bash
# Install the course into Windows Python under Wine, and try it there. Wine is not Windows.
#
#   tools/wine.sh                        # tools/tour.py, and then the lessons in $LESSONS
#   tools/wine.sh -m pytest tests/cli    # or any other arguments for that Python
#
# It needs x86-64 Linux with wine and micromamba, and `pip install uv`. Everything is kept in
# build/wine, or in $WINE_FOLDER. Delete that folder after a change of dependencies.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

folder=$(realpath --canonicalize-missing "${WINE_FOLDER:-build/wine}")
lessons=${LESSONS:-01 14 23 25 26 53 66 67}
export WINEPREFIX=$folder/prefix WINEDEBUG=-all LC_ALL=C.UTF-8 HF_HUB_OFFLINE=1
# Use Microsoft's C library, for NumPy's sake. Offer no Mono or Gecko, and no debugger on a crash.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d"
version=3.11  # later ones call WMI and CopyFile2, which Wine 8 lacks
venv=$WINEPREFIX/drive_c/venv

download() {
    micromamba create --quiet --yes --prefix "$folder/python" --platform win-64 \
        --channel conda-forge python=$version m2w64-gcc
    # pip would read the markers as Linux, so uv chooses the packages.
    uv pip compile --quiet pyproject.toml --extra test --extra mpi \
        --python-version $version --python-platform windows --only-binary :all: >"$folder/chosen.txt"
    pip download --quiet --no-deps --requirement "$folder/chosen.txt" --dest "$folder/wheels" \
        --python-version $version --platform win_amd64 --only-binary :all:
    touch "$folder/downloaded"
}

run() { wine "$@" </dev/null 2>&1 | cat; }  # Python under Wine wants pipes, and not files
python() { run "$venv/Scripts/python.exe" "$@"; }

prepare() {
    winecfg -v win10
    # Packages written in Rust get their random bytes from a library that Wine 8 lacks.
    cat >"$folder/random.c" <<'C'
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
C
    run gcc -shared "Z:$folder/random.c" -o 'C:\windows\system32\bcryptprimitives.dll' -ladvapi32
    run "$folder/python/python.exe" -m venv 'C:\venv'
}

# The downloads come first. The rest runs with no network but its own loopback.
if [ -z "${WINE_OFFLINE:-}" ]; then
    [ -e "$folder/downloaded" ] || download
    rm -rf "$folder/dist"
    pip wheel --quiet --no-deps --wheel-dir "$folder/dist" .
    WINE_OFFLINE=1 exec unshare --net --map-root-user tools/wine.sh "$@"
fi
ip link set lo up
trap 'wineserver --kill || true' EXIT  # this prefix's server only
unset PYTHONPATH "${!PIP_@}"
export WINEPATH="C:/venv/Scripts;Z:$folder/python/Library/mingw-w64/bin"

wheel=$(echo "$folder"/dist/*.whl)
install=(-m pip install --quiet --no-index --no-compile --find-links "Z:$folder/wheels")
[ -e "$venv" ] || prepare
# Wine's desktop and services would inherit a pipe and hold it. Do without one, and start the rest now.
WINEDLLOVERRIDES+=";explorer.exe=d"
wine cmd /c exit >/dev/null 2>&1
python "${install[@]}" --force-reinstall --no-deps "Z:$wheel"
python "${install[@]}" "dezero-steps[test,mpi]"

if [ $# -gt 0 ]; then
    python "$@"
else
    status=0
    python tools/tour.py || status=1
    # shellcheck disable=SC2046
    python -m pytest -q -n 0 $(for n in $lessons; do echo notebooks/"$n"_*.ipynb; done) || status=1
    exit $status
fi
