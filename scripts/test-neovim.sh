#!/usr/bin/env bash
# Tries `apx lsp` and the Vim syntax in a real Neovim, set up with the lines in docs/editors.md.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD version=0.12.2
neovim=$root/target/neovim-$version
[ -x "$neovim/bin/nvim" ] || micromamba create --yes --quiet --prefix "$neovim" --channel conda-forge "nvim=$version"
cargo build --quiet

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/src"
ln -s "$root" "$home/src/apx"
sed -n '/^```lua$/,/^```$/{/^```/!p;}' docs/editors.md >"$home/init.lua"
cd "$home"
env -i HOME="$home" PATH="$root/target/debug:/usr/bin:/bin" LANG=C.UTF-8 \
  "$neovim/bin/nvim" --headless -i NONE -u init.lua -l "$root/scripts/test-neovim.lua"
