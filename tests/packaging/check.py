#!/usr/bin/env python3
"""Uses Tandem from outside, as a game would. Usage: check.py NAME BUILD_FOLDER runs check_NAME."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import manual
from common import HERE, ROOT, c_functions, expect, expect_equal, run, running

EXAMPLES = ROOT / "sdk/examples"
BUILD = Path(sys.argv[2]).resolve()
PREFIX = BUILD / "tests/packaging/prefix"
MANUAL = PREFIX / "share/doc/tandem"
CXX = os.environ.get("CXX", "c++")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
SHEEP = "sheep 17 has 5 wool\n"


def visit(server, *client):
    """Runs a client against a server of world.toml, and gives what it printed."""
    with running(server, HERE / "world.toml", "--listen", "127.0.0.1:0") as await_server:
        return run(*client, await_server(r"listening on (\S+)\s")[1])


def configure(project, *options, prefix=PREFIX, fails=False):
    """Copies a project out of the checkout first."""
    shutil.rmtree("project", ignore_errors=True)
    shutil.copytree(project, "project")
    return run("cmake", "-S", "project", "-B", "project/build", f"-DCMAKE_PREFIX_PATH={prefix}", *options, fails=fails)


def build(project, *options, prefix=PREFIX):
    configure(project, *options, prefix=prefix)
    run("cmake", "--build", "project/build", "--parallel", os.cpu_count())
    return Path("project/build").resolve()


def without(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


def library_folder(prefix=PREFIX):
    return next(prefix.rglob("libtandem_c.so")).parent


def flags_of(module):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(library_folder() / "pkgconfig")}
    return run("pkg-config", "--cflags", "--libs", module, env=environment).split()


def exports_of(library):
    return [line.split(" ", 2)[2] for line in run("nm", "--dynamic", "--defined-only", "-C", library).splitlines()]


def stated_output(source):
    return re.sub(r"(?m)^// ", "", source.read_text().split("// Output:\n")[1])


def expect_world(printed):
    expect(re.fullmatch(r"(sheep 17 at .*\n|stone 18 at 1.5, 2, -3\n){2}entity 17 moved\n", printed), printed)
    expect("sheep" in printed and "stone" in printed, printed)


def check_install():
    run("cmake", "--install", BUILD, "--prefix", "before-moving")
    shutil.rmtree(PREFIX, ignore_errors=True)
    shutil.move("before-moving", PREFIX)
    for file in [*PREFIX.rglob("tandem-*.cmake"), *PREFIX.rglob("*.pc")]:
        expect(str(ROOT) not in file.read_text(), file, "names the checkout")
    visit(PREFIX / "bin/tandem-server", PREFIX / "bin/tandem-demo", "--headless", "--seconds", "2", "--connect")


def check_find_package():
    built = build(HERE / "consumer", *without("CLI11", "PkgConfig", "nlohmann_json", "tomlplusplus"))
    expect_equal(visit(PREFIX / "bin/tandem-server", built / "game"), SHEEP)


def check_pkg_config():
    run(CXX, "-std=c++20", *(HERE / "consumer").glob("*.cpp"), *flags_of("tandem"), "-o", "game")
    expect_equal(visit(PREFIX / "bin/tandem-server", "./game"), SHEEP)


def check_packages():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    deb, tarball = next(Path().glob("*.deb")), next(Path().glob("*.tar.gz"))
    depends = run("dpkg-deb", "--field", deb, "Depends")
    expect(all(package in depends for package in ["libc6", "libenet7", "libenet-dev", "libcereal-dev"]), depends)
    run("dpkg-deb", "--extract", deb, "deb")
    Path("tarball").mkdir()
    run("tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", "tarball")

    def contents(folder):
        return sorted(str(file.relative_to(folder)) for file in folder.rglob("*"))

    prefix = Path("deb/usr").resolve()
    expect_equal(contents(prefix), contents(PREFIX))
    expect_equal(contents(Path("tarball")), contents(PREFIX))
    expect_equal(visit(prefix / "bin/tandem-server", build(HERE / "consumer", prefix=prefix) / "game"), SHEEP)


def check_fetch_content():
    """Also the test of a shared SDK. The repository holds the files as they are now, committed or not."""
    shutil.copytree(ROOT, "repository", ignore=lambda folder, names: [
        name for name in names if name == ".git" or name == "build" or Path(folder, name, "CMakeCache.txt").exists()])
    git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot")
    url = Path("repository").resolve().as_uri()
    built = build(HERE / "consumer", f"-DTANDEM_URL={url}", "-DBUILD_SHARED_LIBS=ON", *without("CLI11", "doctest"))
    expect_equal(visit(PREFIX / "bin/tandem-server", built / "game"), SHEEP)

    libraries = list((built / "_deps").rglob("lib*.so"))
    expect_equal([library.name for library in libraries], ["libtandem.so"])
    expect("CMAKE_BUILD_TYPE:STRING=\n" in (built / "CMakeCache.txt").read_text(), "the build type was changed")
    for unit in json.loads((built / "compile_commands.json").read_text()):
        if unit["file"].endswith("game.cpp"):
            flags = [flag for flag in unit["command"].split() if re.match("-[DOWfm]", flag)]
            expect_equal(flags, ["-fvisibility=hidden"])

    internal = re.compile(r"tandem::(wire|replication|messaging|c)::")
    expect_equal([name for name in exports_of(libraries[0]) if internal.match(name)], [])

    # Installed, a shared SDK asks for no library but cereal. It exports all that the server's libraries call.
    run("cmake", built, "-DTANDEM_INSTALL=ON")
    run("cmake", "--build", built)
    shared = Path("shared").resolve()
    run("cmake", "--install", built, "--prefix", shared)
    built = build(HERE / "consumer", *without("spdlog"), prefix=shared)
    expect_equal(visit(PREFIX / "bin/tandem-server", built / "game"), SHEEP)

    def symbols(*arguments):
        return set(re.findall(r"(?m)^\S* +\w (\S+)$", run("nm", *arguments)))

    users = [library_folder() / f"libtandem_{name}.a" for name in ["data", "dedicated", "store"]]
    called = symbols("--undefined-only", *users) & symbols("--defined-only", library_folder() / "libtandem.a")
    expect(called, "no calls were found")
    expect_equal(called - symbols("--dynamic", "--defined-only", library_folder(shared) / "libtandem.so"), set())


def check_dedicated():
    server = build(HERE / "studio") / "studio-server"
    visit(server, PREFIX / "bin/tandem-demo", "--headless", "--seconds", "2", "--connect")


def check_missing_libraries():
    def words(printed):
        return " ".join(printed.split())

    printed = run("cmake", "-S", ROOT, "-B", "build", *without("spdlog", "tomlplusplus"), fails=True)
    expect("apt install libspdlog-dev libtomlplusplus-dev" in words(printed), printed)
    printed = configure(HERE / "consumer", *without("cereal"), fails=True)
    expect("apt install libcereal-dev" in words(printed), printed)
    printed = configure(HERE / "studio", *without("tomlplusplus"), fails=True)
    expect("apt install libtomlplusplus-dev" in words(printed), printed)


def check_c():
    expect_equal(sorted(exports_of(library_folder() / "libtandem_c.so")), c_functions())
    built = build(EXAMPLES / "c", *without("cereal", "spdlog"))
    for name in ["chest", "runner"]:
        expect_equal(run(built / name), stated_output(EXAMPLES / f"c/{name}.c"))
        run("cc", "-std=c99", *STRICT, "-fsyntax-only", EXAMPLES / f"c/{name}.c", f"-I{PREFIX}/include")
    run("cc", "-std=c99", *STRICT, EXAMPLES / "c/mirror.c", *flags_of("tandem-c"), f"-Wl,-rpath,{library_folder()}")
    expect_world(visit(PREFIX / "bin/tandem-server", "./a.out"))


def include_all(path, *first, cereal):
    """Writes a unit that includes every public header of the SDK."""
    folder = ROOT / "sdk/include"
    headers = [header.relative_to(folder) for header in sorted(folder.glob("tandem/*.h*"))]
    chosen = [header for header in headers if cereal or header.stem not in ["archive", "cereal"]]
    Path(path).write_text("".join(f"#include <{header}>\n" for header in [*first, *chosen]))
    return path


def check_engine():
    source = EXAMPLES / "engine/listen_server.cpp"
    flags = ["-std=c++20", "-fno-exceptions", "-fno-rtti", "-Wall", "-Wshadow", "-Wundef", "-Werror"]
    run(CXX, *flags, source, *flags_of("tandem"))
    expect_equal(run("./a.out"), stated_output(source))
    run(CXX, *flags, "-fsyntax-only", f"-I{PREFIX}/include", include_all("all.cpp", cereal=False))


def check_windows():
    """The public headers compile after those of Windows and of an engine."""
    Path("include").mkdir()
    Path("include/cereal").symlink_to("/usr/include/cereal")
    mingw = ["x86_64-w64-mingw32-g++-posix", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", "-isystem", "include",
             f"-I{ROOT}/sdk/include"]
    run(*mingw, include_all("all.cpp", HERE / "engine_macros.hpp", cereal=True))


def check_tutorial():
    built = build(EXAMPLES / "tutorial", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT)}")
    with running(built / "server", "127.0.0.1:0") as await_server:
        address = "127.0.0.1:" + await_server(r"port (\d+)\n")[1]
        player = built / "player"
        with running(player, "Ada", address) as await_ada, running(player, "Bo", address) as await_bo:
            # Each sees both in one place, and later in another.
            for await_player, names in [(await_ada, [r"Ada \(you\)", "Bo"]), (await_bo, ["Ada", r"Bo \(you\)"])]:
                for name in names:
                    await_player(rf"(?s){name} at (\S+, \S+) .*{name} at (?!\1 )\S+, \S+ ")


def check_manual():
    faults = [*manual.broken_links(MANUAL), *manual.unlisted_pages(MANUAL), *manual.unexplained_codes(MANUAL)]
    expect(not faults, *faults)

    # Each library that the build looks for has its licence listed, and each notice is linked and installed.
    page = MANUAL / "docs/dependencies.md"
    packages = set(re.findall(r"[\w+-]+-dev\b", (ROOT / "cmake/TandemDependencies.cmake").read_text()))
    expect_equal({package for package in packages if f"`{package}`" not in page.read_text()}, {"libc6-dev"})
    expect_equal({file.name for file, _ in manual.links_in(page) if file.suffix == ".txt"},
                 {file.name for file in (ROOT / "notices").iterdir()})


def check_examples():
    """The installed examples build where they lie, as the manual's index says."""
    run("cmake", "-S", MANUAL, "-B", "examples")
    run("cmake", "--build", "examples", "--target", "example-lobby")
    expect_equal(run("examples/example-lobby"), stated_output(EXAMPLES / "lobby.cpp"))


def check_pages():
    """The tutorial shows its example's files whole, and the other pages quote theirs."""
    def unindented(text):
        return re.sub(r"(?m)^ +", "", text)

    for file in (EXAMPLES / "tutorial").iterdir():
        expect(f"\n{file.read_text()}```\n" in (ROOT / "docs/tutorial.md").read_text(), f"the tutorial lacks {file}")
    for page, folders in {"c-api.md": ["c"], "engines.md": ["engine"]}.items():
        sources = unindented("".join(file.read_text() for name in folders for file in (EXAMPLES / name).iterdir()))
        blocks = re.findall(r"(?s)```(?:c|cpp)\n(.*?)```", (ROOT / "docs" / page).read_text())
        expect(blocks, f"{page} has no code")
        for block in blocks:
            expect(unindented(block) in sources, f"This block of {page} is in no example:", block)


with tempfile.TemporaryDirectory(prefix="tandem-") as scratch:
    os.chdir(scratch)
    globals()["check_" + sys.argv[1]]()
