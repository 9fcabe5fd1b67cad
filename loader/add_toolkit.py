#!/usr/bin/env python3
"""Appends the entry points of a new CUDA toolkit to the list."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import toolkit  # noqa: E402


def exported(library: Path) -> set[str]:
    result = subprocess.run(["nm", "-D", "--defined-only", "--", library], capture_output=True, text=True)
    names = set(re.findall(r"\s(cu[A-Z]\w*)(?:@\S*)?$", result.stdout, re.M))
    if not names:
        raise toolkit.ToolkitError(f"{library} exports no driver entry point. {result.stderr}".strip())
    return names


def describe(name: str, names: set[str], typedefs: set[str], version: int) -> toolkit.Entry:
    """The nth exported revision of a function has the nth version among its typedefs."""
    base, revision, stream = toolkit.split_symbol(name)
    revisions = sorted(r for b, r, s in map(toolkit.split_symbol, names) if (b, s) == (base, stream))
    pattern = re.compile(rf"PFN_{base}_v(\d+){stream}")
    versions = sorted(int(match[1]) for match in map(pattern.fullmatch, typedefs) if match)
    if not versions:
        return toolkit.Entry(name, version, 0)
    if len(versions) != len(revisions):
        raise toolkit.ToolkitError(f"{base} has {len(revisions)} exports but {len(versions)} typedefs")
    return toolkit.Entry(name, versions[revisions.index(revision)], version)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder of the toolkit's cuda.h")
    parser.add_argument("library", type=Path, help="its stubs/libcuda.so, or a driver")
    parser.add_argument("--list", type=Path, default=toolkit.LIST, help="the list to append to")
    arguments = parser.parse_args()
    try:
        listed = {entry.name for entry in toolkit.read_list(arguments.list)}
        names = exported(arguments.library) | listed
        typedefs = set(toolkit.read_prototypes(arguments.include))
        version = toolkit.read_version(arguments.include)
        added = [describe(name, names, typedefs, version) for name in sorted(names - listed)]
    except (toolkit.ToolkitError, OSError) as error:
        sys.exit(f"add_toolkit.py: {error}")
    with arguments.list.open("a") as file:
        file.writelines(entry.line() for entry in added)
    print(f"appended {len(added)} entry points to {arguments.list}")


if __name__ == "__main__":
    main()
