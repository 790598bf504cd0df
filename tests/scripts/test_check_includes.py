"""The include check passes a clean tree, and names each kind of fault."""

import pytest

TARGETS = """
faro_add_library(base SOURCES common/base/text.cc)
faro_add_library(graph SOURCES common/plan/graph.cc LINKS base)
faro_add_library(plan SOURCES common/plan/tasks.cc LINKS graph)
faro_add_library(engine SOURCES engine/run.cc LINKS graph)
faro_add_library(api SOURCES sdk/api/api.cc LINKS plan)
target_include_directories(api PUBLIC include)
add_library(tiny::api ALIAS api)
faro_add_program(sort sort SOURCES jobs/sort/main.cc LINKS tiny::api)
faro_add_program(join join SOURCES jobs/join.cc LINKS tiny::api)
faro_embed_files(join texts ${PROJECT_SOURCE_DIR}/jobs/text.txt)
"""
CLEAN = {
    "common/base/text.h": "#include <string>\n",
    "common/base/text.cc": '#include "common/base/text.h"\n',
    "common/plan/ids.h": "",
    "common/plan/graph.h": '#include "common/plan/ids.h"\n',
    "common/plan/graph.cc": "",
    "common/plan/tasks.h": "#include <google/protobuf/message.h>\n",
    "common/plan/tasks.cc": '#include "common/plan/graph.h"\n',
    "engine/arena.h": "",
    "engine/run.cc": '#include "common/base/text.h"\n#include "common/plan/graph.h"\n',
    "sdk/api/api.cc": "",
    "include/faro/job.h": "",
    "jobs/sort/options.h": "",
    "jobs/sort/main.cc": '#include <faro/job.h>\n#include "jobs/sort/options.h"\n',
    "jobs/join.cc": '#include "common/base/text.h"\n#include "texts.inc"\n',
    "jobs/text.txt": "",
}


def test_clean_tree(project):
    project.write(CLEAN)
    project.configure(TARGETS)
    assert project.run_linter("check_includes.py") == []


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("common/base/text.cc", "engine/arena.h", "base includes {}, but does not link engine"),
        ("common/base/text.h", "../../engine/arena.h", "base includes {}, but does not link"),
        (
            "common/plan/graph.cc",
            "common/plan/tasks.h",
            "graph includes {}, but does not link plan",
        ),
        ("common/plan/ids.h", "common/plan/tasks.h", "graph includes {}, but does not link plan"),
        ("engine/arena.h", "faro/job.h", "engine includes {}, but does not link api"),
        ("common/base/text.cc", "engine/arena.h", "{} is not in a layer below common/"),
        ("include/faro/job.h", "common/base/text.h", "{} is not in a layer below include/"),
        ("include/faro/job.h", "fmt/core.h", "{} is not in the standard library"),
        ("jobs/sort/main.cc", "common/plan/graph.h", "a job includes {}"),
        ("jobs/join.cc", "jobs/sort/options.h", "a job includes {}"),
        ("engine/arena.h", "proto/task.pb.h", "{} brings protobuf into engine/"),
        ("common/plan/graph.h", "google/protobuf/any.h", "{} brings protobuf into engine/"),
    ],
)
def test_fault(project, file, header, fault):
    project.write(CLEAN | {file: f'\n#include "{header}"\n{CLEAN[file]}'})
    project.configure(TARGETS)
    assert f"{file}:2: {fault.format(header)}" in "\n".join(project.run_linter("check_includes.py"))
