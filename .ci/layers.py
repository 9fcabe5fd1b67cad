#!/usr/bin/env python3
"""Checks that the sources keep to the layers of docs/architecture.md: layers.py BUILD_FOLDER

One file uses another if it includes it, or if its object needs a symbol that the other's object defines. A source and
the header of the same name count as one file. Build first, since the symbols come from the objects.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

# Each folder, with the folders that it may use. It may also use whatever those may use.
LAYERS: dict[str, list[str]] = {
    "include/cushim": [],
    "src/os": ["include/cushim"],
    "src/util": ["src/os"],
    "loader/driver_api": ["src/util"],
    "loader": ["loader/driver_api"],
    "src/core": ["loader"],
    "src/core/marshal": ["src/core"],
    "src/copier": ["src/core/marshal"],
    "src/pool": ["src/core/marshal"],
    "src/ipc": ["src/core/marshal"],
    "src/memtable": ["src/copier", "src/pool"],
    "src/runtime/fallback/crt": [],
    "src/runtime": ["loader"],
    "src/runtime/api/device": ["src/runtime"],
    "src/runtime/api/stream": ["src/runtime"],
    "src/runtime/api/memory": ["src/runtime"],
    "src/runtime/api/array": ["src/runtime/api/memory"],
    "src/runtime/api/kernel": ["src/runtime/api/memory"],
    "src/runtime/api/graph": ["src/runtime/api/kernel"],
    "src/runtime/exports": ["src/runtime/api/array",
                            "src/runtime/api/device", "src/runtime/api/stream", "src/runtime/api/graph"],
    "src/ptx": ["src/util"],
    "src/ptx/container": ["src/ptx"],
    "src/simt": ["src/ptx"],
    "src/simt/arithmetic": ["src/simt"],
    "src/simt/control": ["src/simt"],
    "src/simt/memory": ["src/simt/arithmetic"],
    "src/simt/sync": ["src/simt/memory"],
    "src/simt/matrix": ["src/simt/sync"],
    "src/simt/texture": ["src/simt/arithmetic"],
    "src/simt/decode": ["src/simt/control", "src/simt/texture", "src/simt/matrix"],
    "src/simt/run": ["src/simt/decode"],
    "src/mock/instance": ["src/util"],
    "src/mock/memory": ["src/mock/instance"],
    "src/mock/exec": ["src/mock/memory"],
    "src/mock/kernel": ["src/mock/exec", "src/ptx/container", "src/simt/run"],
    "src/mock/graph": ["src/mock/kernel"],
    "src/mock/report": ["src/mock/kernel"],
    "src/mock/check/threads": ["src/mock/report"],
    "src/mock/check": ["src/mock/check/threads"],
    "src/mock/check/blocks": ["src/mock/check"],
    "src/mock/check/host": ["src/mock/check"],
    "src/mock/trace": ["src/mock/report"],
    "src/mock/check/kernel": ["src/mock/check"],
    "src/mock/coverage": ["src/mock/report"],
    "src/mock/api": ["src/mock/check/blocks", "src/mock/check/kernel", "src/mock/trace",
                     "src/mock/check/host", "src/mock/graph"],
    "src/mock/api/device": ["src/mock/api"],
    "src/mock/api/memory": ["src/mock/api"],
    "src/mock/api/array": ["src/mock/api/memory"],
    "src/mock/api/stream": ["src/mock/api/memory"],
    "src/mock/api/kernel": ["src/mock/api/memory"],
    "src/mock/api/graph": ["src/mock/api/stream", "src/mock/api/kernel"],
    "src/mock/driver": [
        "src/mock/coverage", "src/mock/api/array", "src/mock/api/device", "src/mock/api/graph", "loader",
    ],
    "src/mock/table": ["src/mock/api/array", "src/mock/api/device", "src/mock/api/graph", "loader"],
    "bench": ["src/memtable", "src/ipc", "src/mock/table"],
    "src/cli": ["bench", "src/mock/coverage"],
}
# The list of entry points is the loader's, and the mock has a function for each. It is data, and uses nothing.
OPEN_TO_THE_MOCK = "loader/entries"
# Programs of their own, which measure other libraries.
NOT_CHECKED = "bench/peers"

SYSTEM_HEADERS = {
    "pthread.h", "threads.h", "semaphore.h", "sched.h", "linux/futex.h",
    "time.h", "sys/time.h", "sys/timerfd.h",
    "sys/mman.h",
    "dlfcn.h", "link.h",
    "windows.h",
}
# The files that may include those: the interface to the system, and features that only Linux has.
MAY_INCLUDE_SYSTEM_HEADERS = ["src/os/*", "src/os/*/*", "src/ipc/*", "src/mock/*/*_linux.c", "src/mock/*/*_windows.c"]

MOST_SOURCES_IN_A_FOLDER = 20
MOST_FILES_IN_A_CIRCLE = 3

TOP_FOLDERS = ("include", "loader", "src", "bench")
INCLUDE_PATH = ("src", ".", "loader", "include")
SOURCE_SUFFIXES = (".c", ".S")
HEADER_SUFFIXES = (".h", ".inc", ".def")

Graph = dict[str, list[str]]


@dataclass(frozen=True, order=True)
class Use:
    """Paths are relative to the top of the source tree."""

    user: Path
    used: Path
    how: str

    def __str__(self) -> str:
        return f"{self.user} {self.how}"


def reachable(graph: Graph, start: str) -> set[str]:
    seen, waiting = {start}, [start]
    while waiting:
        new = set(graph.get(waiting.pop(), [])) - seen
        seen |= new
        waiting += new
    return seen


def stem(path: Path) -> str:
    return str(path.with_suffix(""))


def layer(path: Path) -> str:
    """The folders of src/os for one system implement its headers, and so are one layer with it."""
    return "src/os" if path.is_relative_to("src/os") else str(path.parent)


def is_allowed(user: Path, used: Path) -> bool:
    if user.is_relative_to("src/mock") and stem(used) == OPEN_TO_THE_MOCK:
        return True
    return layer(used) in reachable(LAYERS, layer(user))


def is_checked(path: Path) -> bool:
    return path.parts[0] in TOP_FOLDERS and not path.is_relative_to(NOT_CHECKED)


def check_folders(files: list[Path], problems: list[str]) -> None:
    for folder in sorted({layer(path) for path in files} - set(LAYERS)):
        problems.append(f"{folder} is not in the table of layers")
    for folder, count in Counter(str(path.parent) for path in files if path.suffix in SOURCE_SUFFIXES).items():
        if count > MOST_SOURCES_IN_A_FOLDER:
            problems.append(f"{folder} has {count} sources, and the limit is {MOST_SOURCES_IN_A_FOLDER}")


def read_includes(root: Path, build: Path, files: list[Path], problems: list[str]) -> list[Use]:
    generated = {path.name for path in build.rglob("*") if path.suffix in HEADER_SUFFIXES}
    uses = []
    for path in files:
        for quote, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', (root / path).read_text(), re.M):
            if quote == "<" and name in SYSTEM_HEADERS:
                if not any(path.match(pattern) for pattern in MAY_INCLUDE_SYSTEM_HEADERS):
                    problems.append(f"{path} includes <{name}>, which belongs in src/os")
                continue
            folders = [str(path.parent), *INCLUDE_PATH] if quote == '"' else ["include"]
            candidates = (Path(os.path.normpath(f"{folder}/{name}")) for folder in folders)
            found = next((candidate for candidate in candidates if (root / candidate).is_file()), None)
            if found:
                uses.append(Use(path, found, f"includes {found}"))
            elif quote == '"' and Path(name).name not in generated:
                problems.append(f'{path} includes "{name}", which was not found: name its path from src/')
    return uses


def find_objects(root: Path, build: Path, problems: list[str]) -> dict[str, Path]:
    """Gives the source of each object. A generated source belongs to the folder whose meson.build compiles it."""
    sources, listed = {}, set()
    for command in json.loads((build / "compile_commands.json").read_text()):
        file, output = (build / command["file"]).resolve(), build / command["output"]
        is_generated = file.is_relative_to(build)
        source = output.parents[1].relative_to(build) / file.name if is_generated else Path(os.path.relpath(file, root))
        if not is_checked(source):
            continue
        listed.add(source)
        if output.exists() and output.stat().st_mtime >= file.stat().st_mtime:
            sources[command["output"]] = source
    problems += [f"{source} has no up-to-date object: build first" for source in sorted(listed - set(sources.values()))]
    return sources


def read_symbols(build: Path, objects: dict[str, Path]) -> list[Use]:
    command = ["nm", "--portability", "--print-file-name", "--extern-only", *objects]
    listing = subprocess.run(command, cwd=build, check=True, stdout=subprocess.PIPE, text=True).stdout
    needed, definers = set(), defaultdict(set)
    for file, symbol, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.M):
        if kind in "Uwv":
            needed.add((objects[file], symbol))
        else:
            definers[symbol].add(objects[file])
    uses = []
    for user, symbol in needed:
        # The drop-in and the mock's libcuda.so.1 both define cuInit, and no program links both.
        allowed = {used for used in definers[symbol] if is_allowed(user, used)}
        uses += [Use(user, used, f"needs {symbol} of {used}") for used in allowed or definers[symbol]]
    return uses


def find_circles(uses: list[Use]) -> set[tuple[str, ...]]:
    """Gives each largest set of files that all reach one another."""
    graph: Graph = defaultdict(list)
    for use in uses:
        graph[stem(use.user)].append(stem(use.used))
    reach = {file: reachable(graph, file) for file in graph}
    circles = (tuple(sorted(other for other in reach[file] if file in reach.get(other, ()))) for file in graph)
    return {circle for circle in circles if len(circle) > 1}


def check_uses(uses: list[Use], problems: list[str]) -> None:
    # One use between two files says enough.
    uses = list({(stem(use.user), stem(use.used)): use for use in sorted(uses, reverse=True)}.values())[::-1]
    for use in uses:
        if str(use.user.parent) in LAYERS and not is_allowed(use.user, use.used):
            problems.append(f"{use}, but {use.user.parent} may not use {use.used.parent}")
    for circle in sorted(find_circles(uses)):
        inside = [use for use in uses if len({stem(use.user), stem(use.used)} & set(circle)) == 2]
        details = ", ".join(circle) + "".join(f"\n    {use}" for use in inside)
        if len({Path(file).parent for file in circle}) > 1:
            problems.append(f"a circle crosses folders: {details}")
        elif len(circle) > MOST_FILES_IN_A_CIRCLE:
            problems.append(f"a circle has {len(circle)} files, and the limit is {MOST_FILES_IN_A_CIRCLE}: {details}")
        else:
            print(f"small circle: {', '.join(circle)}")


def main() -> int:
    if len(sys.argv) != 2 or not Path(sys.argv[1], "compile_commands.json").exists():
        sys.exit("usage: layers.py BUILD_FOLDER, where Meson has set up and built that folder")
    build = Path(sys.argv[1]).resolve()
    root = Path(json.loads((build / "meson-info/meson-info.json").read_text())["directories"]["source"]).resolve()
    paths = (path.relative_to(root) for folder in TOP_FOLDERS for path in (root / folder).rglob("*"))
    files = sorted(path for path in paths if is_checked(path) and path.suffix in SOURCE_SUFFIXES + HEADER_SUFFIXES)

    problems: list[str] = []
    check_folders(files, problems)
    uses = read_includes(root, build, files, problems)
    objects = find_objects(root, build, problems)
    check_uses(uses + (read_symbols(build, objects) if objects else []), problems)
    for problem in problems:
        print(f"error: {problem}")
    print(f"{len(files)} files, {len(objects)} objects, {len(problems)} errors")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
