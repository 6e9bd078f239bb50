# What the scripts share. They source it, and then stand in the repository's root.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

# Installs those of the Debian packages that are missing.
need() {
    if ! command -v dpkg-query >/dev/null; then
        echo "not a Debian system, so these are taken to be installed: $*" >&2
        return 0
    fi
    local package missing=() as_root=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    echo "installing ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
    # One source that is out of reach fails the update, and need not fail the installation.
    quietly "${apt[@]}" update || true
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

need_compiler() {
    need gcc libc6-dev meson ninja-build pkg-config
}

# need_from_pypi LIST FOLDER: installs the list's packages in the folder, unless it has them already.
need_from_pypi() {
    local list=$1 folder=$2 stamp
    # Wheels are built for one version of Python.
    stamp=$(/usr/bin/python3 --version && cat "$list") || return
    [ ! -f "$folder/installed.txt" ] || [ "$(<"$folder/installed.txt")" != "$stamp" ] || return 0

    echo "installing the packages of $list" >&2
    need python3-pip && rm -rf "$folder" &&
        quietly /usr/bin/python3 -m pip install --only-binary :all: --target "$folder" -r "$list" &&
        echo "$stamp" >"$folder/installed.txt"
}

# need_from_npm uplot|eslint: installs what the page needs, or its linters too, in web/node_modules,
# unless it has them already.
need_from_npm() {
    local stamp=web/node_modules/installed.txt which=--include=dev
    [ "$1" != uplot ] || which=--omit=dev
    [ ! -d "web/node_modules/$1" ] || ! cmp -s web/package-lock.json $stamp || return 0

    command -v npm >/dev/null || need npm ca-certificates || return
    echo "installing the packages of web/package.json" >&2
    (cd web && quietly npm ci $which --ignore-scripts --no-audit --no-fund) &&
        cp web/package-lock.json $stamp
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# build NAME [MESON OPTIONS]: builds in build/NAME.
build() {
    local folder=build/$1 again=()
    shift
    [ ! -f "$folder/build.ninja" ] || again=(--reconfigure)
    quietly meson setup "${again[@]}" "$folder" "$@" && quietly ninja -C "$folder"
}
