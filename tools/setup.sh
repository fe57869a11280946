# shellcheck shell=bash
# Installs from apt what building and checking Kiln needs. `x` sources this file.

CARGO_CONFIG=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../.cargo/config.toml")
LLVM_VERSION=$(sed -n 's/^KILN_LLVM_VERSION = "\(.*\)"/\1/p' "$CARGO_CONFIG")
DEBIAN_LLVM=$(sed -n 's/^KILN_LLVM_PREFIX = "\(.*\)"/\1/p' "$CARGO_CONFIG")
SECURITY_SOURCE=/etc/apt/sources.list.d/bookworm-security.list
LLVM_PACKAGES=("clang-$LLVM_VERSION" {libclang,libmlir,libomp,libpolly,llvm}"-$LLVM_VERSION-dev"
  {llvm,mlir}"-$LLVM_VERSION-tools")
OTHER_PACKAGES=(cmake g++ libzstd-dev make python3 time zlib1g-dev)

fail() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

update_apt() {
  # One unreachable source, of no concern to Kiln, is enough to fail the update.
  apt_get update || true
  # Debian's installer turns this suite on, and debootstrap does not.
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release && ! grep -qrs bookworm-security /etc/apt/sources.list*; then
    echo "Adding bookworm-security, which has LLVM $LLVM_VERSION, to $SECURITY_SOURCE" >&2
    as_root tee "$SECURITY_SOURCE" >/dev/null <<<"deb http://deb.debian.org/debian-security bookworm-security main"
    apt_get update || true
  fi
}

# Does nothing, and asks for no password, when every package is there.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
  update_apt
  apt_get install --yes --no-install-recommends "${missing[@]}" ||
    fail "apt cannot install them; Debian 12 has LLVM $LLVM_VERSION in bookworm-security"
}

# An LLVM elsewhere is its owner's to keep complete, so nothing is installed for it.
set_up() {
  command -v cargo >/dev/null || fail "Rust is missing; see https://rustup.rs"
  export KILN_LLVM_PREFIX=${KILN_LLVM_PREFIX:-$DEBIAN_LLVM}
  if [[ $KILN_LLVM_PREFIX == "$DEBIAN_LLVM" ]]; then
    command -v apt-get >/dev/null || fail "there is no apt; set KILN_LLVM_PREFIX to an LLVM $LLVM_VERSION with MLIR"
    install_packages "${LLVM_PACKAGES[@]}" "${OTHER_PACKAGES[@]}" "$@"
  fi
  [[ $("$KILN_LLVM_PREFIX/bin/llvm-config" --version 2>/dev/null) == "$LLVM_VERSION".* ]] ||
    fail "KILN_LLVM_PREFIX is $KILN_LLVM_PREFIX, where there is no LLVM $LLVM_VERSION"
  # bindgen would otherwise take whichever libclang it finds first.
  export LIBCLANG_PATH=$KILN_LLVM_PREFIX/lib
  # melior and tblgen hand their prefix to a shell unquoted, which a path with a space in it does not survive.
  [[ $CARGO_CONFIG != *[^[:alnum:]/._-]* ]] || export {MLIR_SYS,TABLEGEN}"_${LLVM_VERSION}0_PREFIX=$KILN_LLVM_PREFIX"
}
