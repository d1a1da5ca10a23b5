# Sourced by the other scripts. Installs what is missing, or says what to install.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${PROFHINT_TOOLS:-$root/.tools}
cd "$root" || exit

missing() {
  echo "Cannot install $1. $2" >&2
  exit 1
}

need_cargo() {
  command -v cargo >/dev/null || missing Rust "Install it with rustup (https://rustup.rs), then run this again."
  from_system cc:build-essential
}

# usage: from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  local folder=$tools/$1 manager
  shift
  if [[ $(cat "$folder/.installed" 2>/dev/null) != "$*" ]]; then
    manager=$(command -v micromamba || command -v mamba || command -v conda) ||
      missing "$*" "Install micromamba, which fetches them from conda-forge, then run this again."
    rm -rf "$folder"
    "$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" ||
      missing "$*" "conda-forge could not be reached, or lacks them for this platform."
    echo "$*" >"$folder/.installed"
  fi
  # Last, so that the libraries and compilers which come along do not replace the system's.
  PATH=$PATH:$folder/bin
}

# usage: from_system COMMAND:DEBIAN_PACKAGE...
from_system() {
  local pair packages=() sudo=()
  for pair; do
    command -v "${pair%%:*}" >/dev/null || packages+=("${pair#*:}")
  done
  ((${#packages[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo --non-interactive)
  { command -v apt-get >/dev/null && "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${packages[@]}" >/dev/null; } ||
    missing "${packages[*]}" "Install them with your system's package manager, then run this again."
}

# What `profhint record` drives, besides perf and valgrind.
need_profilers() {
  command -v node >/dev/null || missing "Node.js" "Install version 20 or later, then run this again."
  from_system php:php-cli ruby:ruby heaptrack:heaptrack zstd:zstd jfr:default-jdk-headless \
    clang:clang lld-link:lld llvm-symbolizer:llvm
  php -m | grep -qi xdebug || from_system php-xdebug:php-xdebug
  ruby -rstackprof -e '' 2>/dev/null || from_system ruby-stackprof:ruby-stackprof
  from_conda_forge go go-nocgo
  from_conda_forge profilers py-spy=0.4.2 rbspy=0.45.0
  from_conda_forge samply samply
  from_conda_forge python-3.12 python=3.12 pip
  [[ -x $tools/python-3.12/bin/memray ]] ||
    "$tools/python-3.12/bin/python" -m pip install --quiet --root-user-action ignore \
      line_profiler==5.1.0 memray==1.21.1 pyinstrument==5.1.4 scalene==2.4.0
}

need_neovim() {
  from_conda_forge editors nvim=0.12.2
  export NVIM_PROGRAM=$tools/editors/bin/nvim
}

need_node_modules() {
  command -v npm >/dev/null || missing "Node.js" "Install version 20 or later, then run this again."
  if [[ ! editors/vscode/node_modules/.package-lock.json -nt editors/vscode/package-lock.json ]]; then
    (cd editors/vscode && npm ci --no-audit --no-fund --loglevel error)
  fi
}
