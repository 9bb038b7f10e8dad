# shellcheck shell=bash
# What the ports' scripts share. `./dev port NAME [--short | --library] [CTEST ARGUMENTS]` runs one from the root of
# the checkout. CONTRIBUTING.md describes the forms.
set -euo pipefail

name=$(basename "$0")
sources=$PWD/build/ports/sources
CMAKE_BUILD_PARALLEL_LEVEL=$(getconf _NPROCESSORS_ONLN)
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true)
export CMAKE_BUILD_PARALLEL_LEVEL CMAKE_CXX_COMPILER_LAUNCHER

optimisation=-O0 # Of the full form, whose time goes in compiling.
form=full
if [[ ${1:-} == --short || ${1:-} == --library || ${1:-} == --bench ]]; then
  form=${1#--}
  shift
fi
ctest_arguments=("$@")

# Installs what every port needs, and the packages named.
need() {
  need_packages cmake ninja-build pkg-config dpkg-dev gcc libc6-dev make tcl python3 python3-dissononce libcereal-dev \
    libspdlog-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev doctest-dev "$@"
}

# Takes an architecture, then `source` or `download` and packages. Fetches them into the current folder from the
# mirrors that apt uses, with package lists of its own, so that the system's are left alone.
fetch() {
  local kind=deb lists=$sources/lists-$1
  [[ $2 != source ]] || kind=deb-src
  mkdir -p "$lists/partial"
  apt-get indextargets --no-release-info --format "$kind \$(REPO_URI) \$(RELEASE) main" 'Identifier: Packages' \
    'Component: main' | grep -E ' bookworm(-security)? ' | sort -u >"$lists.list" ||
    fail "the ports take their dependencies from Debian 12, and apt lists no mirror of it"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$lists.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$lists.cache" -o "APT::Architecture=$1" -o "APT::Architectures=$1")
  "${apt[@]}" update
  "${apt[@]}" "${@:2}" >/dev/null
}

# Unpacks those of these source packages that are not yet in $sources.
fetch_sources() (
  mkdir -p "$sources" && cd "$sources"
  missing=()
  for package; do compgen -G "$package-*/" >/dev/null || missing+=("$package"); done
  ((${#missing[@]} == 0)) || fetch all source "${missing[@]}"
)

# Takes a project's folder, a build folder, and CMake's options.
configure() {
  cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING -Wno-deprecated --toolchain "$PWD/cmake/toolchains/$name.cmake" \
    -DCMAKE_BUILD_TYPE=Release "${@:3}" >/dev/null
}

# Takes the flags of the compiler. Builds the dependencies, and configures Tandem in $build.
prepare() {
  local folder=$PWD/build/ports/$name$1
  fetch_sources enet libsodium cpp-httplib libmicrohttpd sqlite3 libcsv box2d
  configure cmake/dependencies "$folder/dependencies" -DCMAKE_C_FLAGS_RELEASE="$*" -DCMAKE_CXX_FLAGS_RELEASE="$*" \
    -DSOURCES="$sources" --install-prefix "$folder/prefix"
  cmake --build "$folder/dependencies" --target install -- --quiet

  build=$folder/tandem
  configure . "$build" -DCMAKE_CXX_FLAGS_RELEASE="$*" -DCMAKE_PREFIX_PATH="$folder/prefix" \
    -DTANDEM_POSTGRESQL=OFF -DTANDEM_DEMO_WINDOW=OFF -DTANDEM_LINUX_PROGRAMS="${LINUX_PROGRAMS:-$PWD/build/release/bin}"
}

# Takes a pattern of tests' names, then the targets that they need.
build_and_test() {
  cmake --build "$build" --target "${@:2}"
  ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" -R "^($1)" \
    "${ctest_arguments[@]}"
}

need_linux_programs() {
  [[ -v LINUX_PROGRAMS ]] || ./dev build tandem-server tandem-demo
}

test_library() {
  prepare -O3 -DNDEBUG
  build_and_test 'engine/plugin|ports/library' plugin-tests
  local library
  library=$(find "$build" \( -name tandem_c.dll -o -name libtandem_c.so \) -exec realpath {} +)
  cp -r notices "$(dirname "$library")"
  echo "The C library is $library"
}

test_short() {
  need_linux_programs
  prepare -O0
  build_and_test 'wire/|engine/plugin|ports/(library|client)' wire-tests plugin-tests tandem-demo
}

test_full() {
  local labels=(builds engine messages model play recording replication security threads transport visibility wire)
  need_linux_programs
  prepare "$optimisation"
  build_and_test "($(printf '%s|' "${labels[@]}")ports)/" "${labels[@]/%/-tests}" plugin-tests tandem-c-bench \
    tandem-server tandem-demo
}

test_port() {
  "test_$form"
}
