"""An installed Faro: its docs, and jobs that are built against it outside the tree."""

import re

import pytest

from tests.harness.sandbox import BUILD, ROOT

CRASH = """
#include <faro/job.h>
#include <csignal>
using Job = faro::Job<faro::Key<int>>;
int main(int argc, char** argv) {
  Job job(argc, argv);
  job.Map([](std::string_view, Job::Emitter&) {
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
  });
  return job.Run();
}
"""


@pytest.fixture
def shell(faro):
    """Runs commands with a Faro on PATH that was installed, and then moved."""

    def run_shell_command(command, status=0):
        return faro.wait_for_exit(faro.spawn("bash", "-euc", command), status)

    prefix = faro.root / "moved"
    run_shell_command(f"cmake --install '{BUILD}' --prefix first && mv first {prefix}")
    faro.env["PATH"] = f"{prefix}/bin:{faro.env['PATH']}"
    faro.env["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"
    return run_shell_command


def check_docs(share):
    """Every page is installed, and each of its links leads to a file of the installation."""
    top = share / "faro"
    for source in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        assert (top / source.relative_to(ROOT)).is_file()
    broken = []
    for page in top.rglob("*.md"):
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
            target = (page.parent / link).resolve()
            if not (target.exists() and target.is_relative_to(top)):
                broken.append(f"{page.relative_to(top)}: {link}")
    assert not broken, f"cmake/install.cmake lacks the targets of {broken}"


def test_the_docs_are_installed_with_what_they_link_to(faro, shell):
    check_docs(faro.root / "moved/share")


def test_the_man_page_names_every_command(faro, shell):
    listed = shell("faro --help").stdout.decode().partition("Subcommands:")[2]
    commands = set(re.findall(r"^  (\w[\w-]*)", listed, re.MULTILINE))
    page = (faro.root / "moved/share/man/man1/faro.1").read_text()
    section = page.partition(".SH COMMANDS")[2].partition(".SH")[0]
    assert "run" in commands
    assert set(re.findall(r"^\.TP\n\\fB([\w-]+)", section, re.MULTILINE)) == commands


def test_new_jobs_run_on_a_cluster_that_is_older_than_they_are(faro, cluster, shell):
    cluster.start()
    shell("faro new best && cd best && cmake -B build && cmake --build build -j2")
    assert str(faro.root / "moved") in (faro / "best/build/CMakeCache.txt").read_text()
    assert b"100% tests passed" in shell("ctest --test-dir best/build").stdout
    faro.write("crash.cc", CRASH)
    for source, name in (ROOT / "jobs/word_count.cc", "count"), ("crash.cc", "crash"):
        shell(f"g++ '{source}' $(pkg-config --cflags --libs faro) -o {name}")

    crash = cluster.submit("./crash", "best/scores.txt", "--output", "never")
    best = shell("faro run best/build/best best/scores.txt --top 1 --output -").stdout
    assert best == b"al\t1\t30\nbo\t1\t15\ncy\t1\t21\n"
    assert "Segmentation fault" in cluster.wait(crash, status=1)["error"]
    assert shell("echo a b a | faro run ./count - --output -").stdout == b"a\t2\nb\t1\n"
    assert [worker["state"] for worker in cluster.run_json("workers")] == ["active"] * 2


def test_a_job_over_tables_finds_its_library(faro, shell):
    examples = faro.root / "moved/share/faro/examples"
    faro.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 4.4)
        project(traffic CXX)
        find_package(faro REQUIRED)
        add_executable(traffic {examples}/traffic.cc)
        target_link_libraries(traffic faro::tables)
        """,
    )
    shell("cmake -B build && cmake --build build")
    failure = '192.0.2.1 - - [01/Mar/2024:00:10:00 +0100] "GET /x HTTP/1.1" 404 -\n'
    faro.write("more.log", failure)
    done = shell(f"faro run build/traffic {examples}/access.log more.log --format access-log")
    assert done.stdout.decode().splitlines() == [
        "hour,requests,errors,bytes",
        "2024-02-29T23:00:00Z,3,1,512",
        "2024-03-01T00:00:00Z,1,0,830",
    ]


@pytest.mark.parametrize(
    ("shuffle", "expected_error"),
    [
        ("Key<int>, NoValue, GroupBy<2>", "GroupBy names more fields"),
        ("Key<int, int>, NoValue, GroupBy<1>, PartitionBy<2>", "would scatter one group"),
        ("Key<char>", "A key field must be"),
        ("Key<int>, std::vector<int*>", "A value must be"),
        ("int", "The key must be a faro::Key"),
    ],
)
def test_a_wrong_shape_does_not_compile(faro, shuffle, expected_error):
    faro.write("bad.cc", f"#include <faro/job.h>\nusing namespace faro;\nJob<{shuffle}> job;\n")
    command = "g++", "-std=c++23", "-fsyntax-only", f"-I{ROOT}/include", "bad.cc"
    errors = faro.wait_for_exit(faro.spawn(*command), status=1).stderr
    assert expected_error in next(line for line in errors.splitlines() if "error" in line)


@pytest.mark.parametrize("name", ["a b", "x;y", "..", "test"])
def test_new_rejects_a_name_that_would_not_build(faro, name):
    assert name in faro.run_failing("new", name, status=2)


def test_new_keeps_what_exists(faro):
    faro.write("mine/job.h", "mine")
    assert "exists" in faro.run_failing("new", "mine")


@pytest.mark.parametrize(
    ("typed", "completions"),
    [("so", "sort"), ("run word", "word-count"), ("run secondary-sort --parti", "--partitioner")],
)
def test_completion(faro, shell, typed, completions):
    script = f"""
        source {faro.root}/moved/share/bash-completion/completions/faro
        COMP_WORDS=(faro {typed}) COMP_CWORD={len(typed.split())}
        _faro faro {typed.split()[-1]}
        echo "${{COMPREPLY[@]}}"
    """
    assert shell(script).stdout.decode() == completions + "\n"
