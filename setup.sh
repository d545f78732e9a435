#!/bin/sh
# Installs what is missing on Debian or Ubuntu, into .venv and through apt, and then runs a job.
set -eu
cd "$(dirname "$0")"

usage() {
    cat >&2 <<'END'
usage: ./setup.sh demo            learn play-tennis and validate it on the virtual Uno
       ./setup.sh test [ARGS...]  run the tests; ARGS go to pytest
       ./setup.sh wine [--short]  run the commands on Windows Python, under Wine; needs micromamba
       ./setup.sh install [test]  only install: for using treegen, or for testing it
END
    exit 2
}

BOARD_PACKAGES="g++ gcc gcc-avr avr-libc arduino-core-avr avrdude libsimavr-dev libelf-dev"
TEST_PACKAGES="arduino-builder clang cmake git make qemu-system-arm qemu-system-misc
    gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib
    gcc-riscv64-unknown-elf gcc-xtensa-lx106"
PYTHON=${PYTHON:-python3}

fail() {
    echo "setup.sh: $*" >&2
    exit 3
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "there is no sudo here. As root, run: $*"
    fi
}

install_packages() {
    command -v apt-get >/dev/null ||
        fail "this script needs apt. Elsewhere, run 'pip install .' and then 'treegen doctor'."
    missing=
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing" >&2
    # One unreachable repository makes the update fail, and the install may still work.
    as_root sh -c "apt-get update -qq;
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends$missing" >&2
}

install_python() {
    [ -x .venv/bin/pip ] || "$PYTHON" -m venv .venv
    stamp=".venv/installed$1"
    cmp -s pyproject.toml "$stamp" && return
    echo "Installing treegen$1 into .venv" >&2
    .venv/bin/pip install -q --disable-pip-version-check -e ".$1" >&2
    cp pyproject.toml "$stamp"
}

# Ubuntu's chromium is a snap, which does not run in a container and cannot read /tmp.
install_browser_on_ubuntu() {
    [ -x .venv/bin/chromium ] && return
    if ! browser=$(command -v google-chrome); then
        .venv/bin/pip install -q --disable-pip-version-check playwright
        as_root .venv/bin/playwright install-deps chromium
        PLAYWRIGHT_BROWSERS_PATH="$PWD/.venv/browsers" .venv/bin/playwright install --no-shell chromium
        browser=$(find "$PWD/.venv/browsers" -type f -name chrome | head -n 1)
    fi
    ln -sf "$browser" .venv/bin/chromium
}

# Debian 12 has no MicroPython, so there it comes from conda-forge.
install_micropython() {
    command -v micropython >/dev/null && return
    if apt-cache show micropython 2>/dev/null | grep -q .; then
        install_packages micropython
        return
    fi
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "the tests need micropython, and apt has none. Install it, or install micromamba to fetch it."
    "$conda" create -q -y -p "$PWD/.venv/micropython" --override-channels -c conda-forge micropython >&2
    ln -sf ../micropython/bin/micropython .venv/bin/micropython
}

install() {
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "treegen needs Python 3.10 or later. Name one with PYTHON=python3.12 ./setup.sh ..."
    packages=$BOARD_PACKAGES
    "$PYTHON" -c 'import ensurepip, venv' 2>/dev/null ||
        packages="$packages $("$PYTHON" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    if [ "$1" != test ]; then
        install_packages $packages
        install_python "[virtual]"
    elif grep -qiE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
        install_packages $packages $TEST_PACKAGES
        install_python "[test,lint]"
        install_browser_on_ubuntu >&2
    else
        install_packages $packages $TEST_PACKAGES chromium
        install_python "[test,lint]"
    fi
    # Newer releases keep clang's sanitizers in a package of their own.
    if [ "$1" = test ] && apt-cache show libclang-rt-dev 2>/dev/null | grep -q .; then
        install_packages libclang-rt-dev
    fi
    PATH="$PWD/.venv/bin:$PATH"
    [ "$1" != test ] || install_micropython
}

job=${1:-}
[ $# = 0 ] || shift
case $job in
demo)
    install use
    treegen run examples/play_tennis.csv --model id3 -o build/play_tennis
    echo "To use treegen in this shell: . $PWD/.venv/bin/activate" >&2
    ;;
test)
    install test
    exec pytest -n auto "$@"
    ;;
wine)
    command -v micromamba >/dev/null || fail "Windows Python comes from conda-forge. Install micromamba first."
    install test
    install_packages wine wine64
    exec python tests/wine/run.py "$@"
    ;;
install) install "${1:-use}" ;;
*) usage ;;
esac
