# shellcheck shell=bash
# What test-arm, test-windows and build-for-macos share. Each sets $tools, its folder under .tools, and runs from the repository's root.
# Needs Debian or Ubuntu on x86-64, micromamba, and `make setup`.
tools=${tools:?}
host_python=$PWD/.venv/bin/python
unset PYTHONDONTWRITEBYTECODE

host_pip() { "$host_python" -m pip --disable-pip-version-check --quiet "$@"; }

debian_packages() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# Usage: foreign_python CONDA_PLATFORM [PACKAGE...]
foreign_python() {
  [ -e "$tools/python/.complete" ] && return
  rm -rf "$tools/python"
  micromamba create --quiet --yes --no-pyc --prefix "$tools/python" --channel conda-forge --platform "$@" python=3.11
  touch "$tools/python/.complete"
}

# Cross-compiles this checkout into a wheel in $tools/wheel, from a copy, so that no earlier build gets into it.
# Usage: build_wheel PYTHON_PLATFORM COMPILER PYTHON_HEADERS LINKER_ARGUMENT...
build_wheel() {
  rm -rf "$tools/source" "$tools/wheel"
  mkdir -p "$tools/source"
  git ls-files -z --cached --others --exclude-standard | tar --create --null --files-from - --ignore-failed-read |
    tar --extract --directory "$tools/source"
  local linking=("$2" "${@:4}")
  _PYTHON_HOST_PLATFORM=$1 CC=${2@Q} CFLAGS="-g -fwrapv -I${3@Q}" LDSHARED=${linking[*]@Q} \
    host_pip wheel --no-deps --wheel-dir "$tools/wheel" "$tools/source"
}

# Installs that wheel and what its tests need. This machine's Python does the work, because an emulated one is slow.
# Usage: install_wheel SITE_PACKAGES PIP_ARGUMENT...
install_wheel() {
  local site_packages=$1 wheels=("$tools"/wheel/*.whl) wanted=(--no-deps)
  shift
  cmp --silent pyproject.toml "$tools/python/.pyproject.toml" || wanted=()
  host_pip install --upgrade --target "$site_packages" --python-version 3.11 --only-binary :all: "${wanted[@]}" "$@" \
    "${wheels[0]}[test]"
  cp pyproject.toml "$tools/python/.pyproject.toml"
}
