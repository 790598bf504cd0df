#!/usr/bin/python3
"""Fails if an #include violates the dependency rules of the source tree.

Usage, from the project's root: check_includes.py BUILD_DIRECTORY

A file may include the headers of its own target, and of those that it links, directly or
transitively. Targets and links come from the manifest that cmake/targets.cmake writes.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A file may include from its own top-level directory, and from those of lower layers.
LAYERS = (
    {"include"},
    {"common"},
    {"engine"},
    {"table"},
    {"sdk", "coordinator", "worker", "shim"},
    {"jobs", "client"},
)
ALLOWED_JOB_PREFIXES = "faro/", "table/", "common/base/"
WITHOUT_PROTOBUF = "engine", "table", "common/fs"
PROTOBUF = "google/protobuf/", "proto/"
STANDARD_HEADER = re.compile(r"\w+|\w+intrin\.h")  # With the compiler's intrinsics.
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass
class Target:
    name: str
    directory: Path
    sources: set[Path]
    links: list[str]
    include_directories: list[Path]


@dataclass
class Include:
    location: str  # FILE:LINE
    name: str  # As written in the directive.
    header: Path | None  # None for a third-party or system header.


def read_manifest(path: Path) -> dict[str, Target]:
    targets = {}
    for line in path.read_text().splitlines():
        name, directory, *lists = line.split("\t")
        sources, links, includes = (field.split(";") if field else [] for field in lists)
        files = {Path(directory, source).resolve() for source in sources if source.endswith(".cc")}
        if files:
            include_directories = [Path(include).resolve() for include in includes]
            targets[name] = Target(
                name, Path(directory).resolve(), files, links, include_directories
            )
    return targets


class Tree:
    def __init__(self, root: Path, build: Path) -> None:
        self.root, self.build = root, build
        self.targets = read_manifest(build / "targets.tsv")
        targets = self.targets.values()
        self.sources = {source for target in targets for source in target.sources}
        self.include_directories = sorted(
            {path for each in targets for path in each.include_directories}
        )
        written = [path.relative_to(root) for path in self.sources if build not in path.parents]
        top_directories = {root / path.parts[0] for path in written} | {root / "include"}
        self.files = sorted(
            path
            for top_directory in top_directories
            for path in top_directory.rglob("*")
            if path.suffix in (".cc", ".h")
        )
        self.includes = {file: list(self.read_includes(file)) for file in self.files}

    def read_includes(self, file: Path) -> Iterator[Include]:
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                directories = [self.root, *self.include_directories]
                if match[0].endswith('"'):
                    directories.insert(0, file.parent)
                location = f"{file.relative_to(self.root)}:{number}"
                yield Include(location, match[1], self.find_header(match[1], directories))

    def find_header(self, name: str, directories: list[Path]) -> Path | None:
        for directory in directories:
            path = (directory / name).resolve()
            # A generated header may not exist yet.
            if path.is_file() or (path.suffix == ".h" and path.with_suffix(".cc") in self.sources):
                return path
        return None

    def get_owners(self, file: Path) -> set[str]:
        """Returns the targets that compile `file` or its .cc, or else the nearest directory's."""
        targets = self.targets.values()
        if names := {each.name for each in targets if file.with_suffix(".cc") in each.sources}:
            return names
        for directory in file.parents:
            if directory == self.root:
                break
            names = {
                each.name for each in targets if any(s.parent == directory for s in each.sources)
            }
            names = names or {
                each.name for each in targets if directory in each.include_directories
            }
            names = names or {each.name for each in targets if directory == each.directory}
            if names:
                return names
        return set()

    def get_linked_targets(self, name: str) -> set[str]:
        """Returns the target `name` and its transitive link dependencies."""
        found, pending = set(), [name]
        while pending:
            if (link := pending.pop()) in self.targets and link not in found:
                found.add(link)
                pending += self.targets[link].links
        return found


def find_unlinked_includes(tree: Tree) -> Iterator[str]:
    owners = {file: tree.get_owners(file) for file in tree.files}
    for name, target in tree.targets.items():
        linked = tree.get_linked_targets(name)
        files = [file for file in tree.files if file in target.sources or owners[file] == {name}]
        for file in files:
            for include in tree.includes[file]:
                if include.header is None:
                    continue
                header_owners = owners.get(include.header) or tree.get_owners(include.header)
                if header_owners and not header_owners & linked:
                    yield (
                        f"{include.location}: {name} includes {include.name}, "
                        f"but does not link {' or '.join(sorted(header_owners))}"
                    )
                elif (
                    len(header_owners) != 1
                    and include.header in owners
                    and include.header not in files
                ):
                    files.append(include.header)  # No unique owner: check it for each includer.


def find_layer_violations(tree: Tree) -> Iterator[str]:
    layers = {name: index for index, names in enumerate(LAYERS) for name in names}
    for file in tree.files:
        source = file.relative_to(tree.root).parts[0]
        if source not in layers:
            continue
        for include in tree.includes[file]:
            if include.header is None or not include.header.is_relative_to(tree.root):
                if source == "include" and not STANDARD_HEADER.fullmatch(include.name):
                    yield f"{include.location}: {include.name} is not in the standard library"
                continue
            target = include.header.relative_to(tree.root).parts[0]
            if target != source and layers.get(target, -1) >= layers[source]:
                yield f"{include.location}: {include.name} is not in a layer below {source}/"


def find_forbidden_job_includes(tree: Tree) -> Iterator[str]:
    jobs = tree.root / "jobs"
    for file in tree.files:
        if jobs not in file.parents:
            continue
        own_directory = file.relative_to(jobs).parent.parts[:1]
        for include in tree.includes[file]:
            # A .inc file contains data generated by faro_embed_files, and declares nothing.
            if include.header is None or include.header.suffix == ".inc":
                continue
            if jobs in include.header.parents:
                allowed = include.header.relative_to(jobs).parent.parts[:1] == own_directory
            else:
                allowed = include.name.startswith(ALLOWED_JOB_PREFIXES) and ".." not in include.name
            if not allowed:
                yield (
                    f"{include.location}: a job includes {include.name}, but may include only "
                    f"{', '.join(ALLOWED_JOB_PREFIXES)} and its own directory"
                )


def find_protobuf_includes(tree: Tree) -> Iterator[str]:
    for directory in WITHOUT_PROTOBUF:
        files = [file for file in tree.files if tree.root / directory in file.parents]
        for file in files:
            for include in tree.includes[file]:
                if include.name.startswith(PROTOBUF):
                    yield f"{include.location}: {include.name} brings protobuf into {directory}/"
                elif include.header in tree.includes and include.header not in files:
                    files.append(include.header)


def main() -> int:
    tree = Tree(Path.cwd().resolve(), Path(sys.argv[1]).resolve())
    violations = [
        *find_unlinked_includes(tree),
        *find_layer_violations(tree),
        *find_forbidden_job_includes(tree),
        *find_protobuf_includes(tree),
    ]
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
