"""What the compiler and AddressSanitizer tell the author of a job that is wrong."""

import pytest

from tests.harness.sandbox import BUILD, ROOT

STEPS = """
#include <faro/steps.h>
using Words = faro::Records<faro::Key<std::string_view>, int>;
using Ids = faro::Records<faro::Key<int>, int>;
struct Pointer { int* to; };
void Define(faro::Steps& job, Words words, Ids ids) { MISTAKES }
"""

TYPE_ERRORS = {
    'job.From(words, ids).Write("", [](auto&, auto&, faro::Output&) {});': "of the same types",
    'job.From(words).Reduce<Ids>("", [](Ids::Group&, Ids::Emitter&) {});': "Reduce's function must",
    'job.From(ids).Write("", [](Ids::Group&, Ids::Emitter&) {});': "Write's function must take",
    'job.Map<Ids>("", [](std::string_view, Words::Emitter&) {});': "A map's function must take",
    "job.Repeat(ids, {}, [&](Ids) { return words; });": "must take and return Records of the type",
    "sizeof(faro::Records<faro::Key<int>, Pointer>);": "A value must be a number",
}


def test_each_mismatch_of_types_has_a_readable_message(faro):
    faro.write("job.cc", STEPS.replace("MISTAKES", "\n".join(TYPE_ERRORS)))
    compiler = faro.spawn("g++", "-std=c++23", "-fsyntax-only", f"-I{ROOT}/include", "job.cc")
    errors = [
        line for line in faro.wait_for_exit(compiler, 1).stderr.splitlines() if "error" in line
    ]
    for fragment in TYPE_ERRORS.values():
        assert sum(fragment in line and "static assertion" in line for line in errors) == 1, errors
    assert len(errors) == len(TYPE_ERRORS), errors


DANGLING_VIEW_JOB = """
#include <faro/job.h>
using Job = faro::Job<faro::Key<std::string_view, faro::Descending<std::string_view>>,
                      std::string_view, faro::GroupBy<1>>;
int main(int argc, char** argv) {
  Job job(argc, argv);
  const std::string which = job.Param<std::string>("keep", "", "The view to keep too long");
  std::string_view kept;
  const auto meet = [&](std::string_view kind, std::string_view view) {
    if (kind == which && std::exchange(kept, view).ends_with('!')) std::abort();
  };
  if (which == "field") {
    job.MapCsv({{"a"}}, [&](const faro::TableRow& row, auto&) { meet("field", row.Get(0)); });
  } else {
    job.Map([&](std::string_view line, Job::Emitter& out) {
      meet("line", line);
      out.Emit({line, line}, line);
    });
  }
  job.Reduce([&](Job::Group& group, faro::Output& out) {
    meet("group", get<0>(group.key()));
    for (const auto& [key, value] : group) {
      meet("key", get<0>(key));
      meet("descending", get<1>(key));
      meet("value", value);
      out.Row(value);
    }
  });
  return job.Run();
}
"""


@pytest.mark.skipif(
    "sanitize=thread" in (BUILD / "lib/pkgconfig/faro.pc").read_text(), reason="under TSan"
)
def test_the_sanitizer_catches_a_view_that_is_retained_past_its_record(faro):
    faro.write("keeper.cc", DANGLING_VIEW_JOB)
    faro.write("in", "a\nb\nc\n")
    faro.env |= {"PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig"), "ASAN_OPTIONS": "symbolize=0"}
    build = "g++ -fsanitize=address keeper.cc $(pkg-config --cflags --libs faro) -o keeper"
    faro.wait_for_exit(faro.spawn("sh", "-c", build))
    faro.env["ASAN_OPTIONS"] += " log_path=stderr"
    faro.env["UBSAN_OPTIONS"] = "log_path=stderr"
    faro.program = faro / "keeper"
    assert faro.run("in", "--output", "-").stdout == b"a\nb\nc\n"
    for view in "line", "field", "group", "key", "descending", "value":
        done = faro.run("in", "--output", "-", "--keep", view, status=1)
        assert "heap-use-after-free" in done.stderr, view
    faro.run("in", "--output", "-")  # Clears the scratch directories that those left.
