"""Each way of getting Faro runs the secondary sort, with the tree that built it gone."""

import shlex
import shutil
import subprocess

import pytest

from tests.cluster.test_install import check_docs
from tests.harness.sandbox import ROOT


@pytest.fixture(scope="module")
def packages():
    made = subprocess.run([ROOT / "dev", "package"], check=True, capture_output=True, text=True)
    return made.stdout.splitlines()


def run_shell_script(faro, script, hidden=True):
    """With `hidden`, in a mount namespace in which the checkout is an empty directory."""
    hide = f"mount -t tmpfs none {shlex.quote(str(ROOT))}; " if hidden else ""
    process = faro.spawn("unshare", "--mount", "bash", "-euc", hide + script)
    out, errors = process.communicate(timeout=1800)
    assert process.returncode == 0, (out + errors).decode()[-5000:]


# Mounts Debian's C++ runtime over every copy that the loader or the compiler knows.
ONLY_DEBIAN_RUNTIME = r"""
    for entry in libstdc++6:libstdc++.so.6 libgcc-s1:libgcc_s.so.1; do
      soname=${entry#*:}
      original=$(dpkg --listfiles "${entry%:*}" | grep "lib/[^/]*/$soname[.0-9]*$" | sort | tail -1)
      { g++ -print-file-name="$soname"; /sbin/ldconfig -p | grep -F "$soname (libc6,x86-64)" |
        awk '{ print $NF }'; } | xargs realpath | sort -u >copies
      xargs -n1 mount --bind "$original" <copies
    done
"""
SORT = "run secondary-sort in --output out --reducers 2"
BUILD_A_JOB = """
    faro new best; cmake -S best -B best/build -DCMAKE_SKIP_BUILD_RPATH=ON
    cmake --build best/build; ctest --test-dir best/build
"""
# By itself the job does not load, which shows that the worker supplies its runtime.
RUN_ON_PLAIN_HOST = f"""
    {ONLY_DEBIAN_RUNTIME}
    best/build/best --help 2>&1 | grep -E 'GLIBCXX|CXXABI'
    faro {SORT}
    faro run best/build/best best/scores.txt --top 1 --output ranks
"""
RANKS = [b"al\t1\t30\n", b"bo\t1\t15\n", b"cy\t1\t21\n"]
COUNT_IN_PYTHON = """
import faro
assert faro.__file__.startswith("/usr/lib/python3/")
count = lambda user, rows: {"user": user, "rows": len(list(rows))}
faro.apply(count, "users.csv", by="user", output="counts.csv")
"""


def read_ranks(faro):
    return sorted(b"".join(faro.read_parts("ranks")).splitlines(keepends=True))


def test_tarball(faro, pairs, packages):
    shutil.copy(packages[0], faro / "faro.tar.gz")
    run_shell_script(
        faro, f"tar xf faro.tar.gz; PATH=$PWD/faro/bin:$PATH {BUILD_A_JOB} {RUN_ON_PLAIN_HOST}"
    )
    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert read_ranks(faro) == RANKS
    bundled = {
        path.name.split(".")[0].split("-")[0]
        for path in faro.directory.glob("faro/lib/faro/bundled/*")
    }
    assert {"libprotobuf", "libthrift"} <= bundled  # Only users' jobs load these.


@pytest.mark.parametrize("kind", ["tarball", "deb"])
def test_packages_contain_the_docs(faro, packages, kind):
    if kind == "tarball":
        subprocess.run(["tar", "-xf", packages[0], "-C", faro.directory], check=True)
        share, page = faro / "faro/share", "faro.1"
    else:
        subprocess.run(["dpkg-deb", "--extract", packages[1], faro.directory], check=True)
        share, page = faro / "usr/share", "faro.1.gz"
    check_docs(share)
    assert (share / "man/man1" / page).is_file()
    licence = (share / "faro/licences/gcc-runtime/COPYING.RUNTIME").read_text()
    assert licence.startswith("GCC RUNTIME LIBRARY EXCEPTION")


def test_deb(faro, pairs, packages):
    """It is installed over an overlay of the system, which goes with the namespace."""
    shutil.copy(packages[1], faro / "faro.deb")
    faro.write("users.csv", "user\nbo\nal\nbo\n")
    faro.write("count.py", COUNT_IN_PYTHON)
    run_shell_script(
        faro,
        f"""
        mkdir layers; mount -t tmpfs none layers
        for path in /usr /var; do
          top=$PWD/layers$path
          mkdir -p $top/{{upper,work}}
          mount -t overlay none -o lowerdir=$path,upperdir=$top/upper,workdir=$top/work $path
        done
        dpkg --install faro.deb
        [[ $(command -v faro) == /usr/bin/faro ]]
        dpkg-query --show --showformat='${{Depends}}' faro >depends
        readelf -d /usr/bin/faro /usr/libexec/faro/* /usr/lib/faro/{{hadoop-fs,job-libraries}} |
          grep -oP 'Shared library: \\[\\K[^]]+' | grep -vxFf <(ls /usr/lib/faro/bundled) |
          sort -u | xargs -I LIBRARY dpkg --search '*-gnu/LIBRARY' | cut -d: -f1 |
          xargs dpkg-query --show --showformat='${{Package}} ${{Provides}}\\n' >owners
        {BUILD_A_JOB} {RUN_ON_PLAIN_HOST}
        /usr/bin/python3 count.py
        dpkg --remove faro
        [[ ! -e /usr/lib/python3/dist-packages/faro ]]
        """,
    )
    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert read_ranks(faro) == RANKS
    assert (faro / "counts.csv").read_text() == "user,rows\nal,1\nbo,2\n"
    depends = {entry.split()[0] for entry in (faro / "depends").read_text().split(",")}
    owners = (faro / "owners").read_text().replace(",", " ").splitlines()
    named = [depends & set(names.split()) for names in owners]
    assert all(named) and set().union(*named) == depends


def test_fresh_clone(faro, pairs):
    run_shell_script(faro, f"git clone {shlex.quote(ROOT.as_uri())} clone", hidden=False)
    install = "clone/dev demo; cmake --install clone/build --prefix installed; rm -r clone"
    run_shell_script(faro, f"{install}; installed/bin/faro {SORT}")
    assert faro.read_parts() == pairs.get_expected_parts(2)


def test_fetch_content(faro, pairs):
    faro.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 4.4)
        project(mine CXX)
        include(FetchContent)
        FetchContent_Declare(faro GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG HEAD)
        FetchContent_MakeAvailable(faro)
        add_executable(sort sort.cc)
        target_link_libraries(sort PRIVATE faro::job)
        """,
    )
    faro.write("sort.cc", (ROOT / "jobs/secondary_sort.cc").read_text())
    run_shell_script(
        faro, "cmake -B build -G Ninja; cmake --build build -j2 --target sort", hidden=False
    )
    faro.run("run", "build/sort", *SORT.split()[2:])
    assert faro.read_parts() == pairs.get_expected_parts(2)
