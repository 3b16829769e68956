# shellcheck shell=bash
# The real programs that tests compare drench with. Source this file, then call
# ensure_tools.

# One row a program: its name, its conda-forge package, and the arguments that
# make it print its version. Without arguments, any build on PATH is accepted.
# "apt:" marks a package of Debian's, for a program that conda-forge lacks.
# A name that ends in a digit is a link to a second version of a program.
TOOL_TABLE='
kustomize   kustomize=5.8.1  version
helm        kubernetes-helm=4.2.0  version --short
helm3       kubernetes-helm=3.19.0  version --short
helmfile    helmfile=1.5.2   --version
age-keygen  age=1.3.1
sops        go-sops=3.13.1   --disable-version-check --version
etcd        etcd=3.4.16
kube-apiserver  kubernetes-server=1.34.3  --version
kube-controller-manager  kubernetes-server=1.34.3  --version
kubectl     kubernetes-client=1.34.3  version --client
jq          jq=1.8.2
flux        flux=2.8.8       --version
argocd      argocd-cli=3.4.3  version --client --short
redis-server  redis-server=8.8.0  --version
actionlint  actionlint=1.7.12
oras        oras=1.2.3       version
crane       crane=0.21.6
cosign      cosign=3.0.4
chromium    apt:chromium
git         apt:git
gpg         apt:gnupg
docker-registry  apt:docker-registry
openssl     apt:openssl
script      apt:bsdutils
unshare     apt:util-linux
ip          apt:iproute2
'

TOOLS_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/target/tools

# tool_package PROGRAM: print its pinned package, as NAME=VERSION.
tool_package() {
  awk -v program="$1" '$1 == program { print $2 }' <<<"$TOOL_TABLE"
}

# tool_is_ready PROGRAM: succeed if the one on PATH has the pinned version.
tool_is_ready() {
  local row version printed
  command -v "$1" >/dev/null || return 1
  read -ra row < <(grep "^$1 " <<<"$TOOL_TABLE")
  ((${#row[@]} > 2)) || return 0
  version=${row[1]#*=}
  printed=$("$1" "${row[@]:2}" 2>/dev/null) || return 1
  [[ $printed =~ (^|[^0-9.])"$version"($|[^0-9.]) ]]
}

# install_tool PACKAGE PREFIX: install with the first conda client on PATH.
install_tool() {
  local client
  for client in micromamba mamba conda; do
    command -v "$client" >/dev/null || continue
    echo "tools: installing $1 with $client" >&2
    rm -rf "$2"
    mkdir -p "$TOOLS_DIR"
    "$client" create --yes --quiet --prefix "$2" --override-channels --channel conda-forge "$1" >&2
    return
  done
  echo "tools: cannot install $1 without micromamba, mamba or conda" >&2
  return 1
}

# install_with_apt PACKAGE: as root, or with a sudo that asks for no password.
install_with_apt() {
  local apt=(apt-get --quiet --yes)
  ((EUID == 0)) || apt=(sudo --non-interactive "${apt[@]}")
  echo "tools: installing $1 with apt-get" >&2
  "${apt[@]}" update >&2 && "${apt[@]}" install --no-install-recommends "$1" >&2
}

# ensure_tools [PROGRAM...]: put these programs, or all of the table, on PATH,
# installing what is missing. Sets READY_TOOLS to the available programs, and
# MISSING_TOOLS to the others; both are comma-separated.
ensure_tools() {
  local programs program package prefix
  programs=${*:-$(awk 'NF { print $1 }' <<<"$TOOL_TABLE")}
  READY_TOOLS=''
  MISSING_TOOLS=''
  for program in $programs; do
    if ! tool_is_ready "$program"; then
      # A prefix for each package: one that fails to install spares the rest,
      # and a new pin never finds the old version.
      package=$(tool_package "$program")
      prefix=$TOOLS_DIR/${package/=/-}
      if [[ $package == apt:* ]]; then
        install_with_apt "${package#apt:}" || true
      elif [[ -x $prefix/bin/${program%[0-9]} ]] || install_tool "$package" "$prefix"; then
        if [[ $program == *[0-9] ]]; then
          mkdir -p "$prefix/link"
          ln -sf "../bin/${program%[0-9]}" "$prefix/link/$program"
          export PATH=$prefix/link:$PATH
        else
          export PATH=$prefix/bin:$PATH
        fi
      fi
    fi
    if tool_is_ready "$program"; then
      READY_TOOLS+=${READY_TOOLS:+,}$program
    else
      MISSING_TOOLS+=${MISSING_TOOLS:+,}$program
    fi
  done
}
