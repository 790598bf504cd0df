// Counts blank-separated words. The output has a line WORD<TAB>COUNT for each.

#include <faro/job.h>

using Job = faro::Job<faro::Key<std::string_view>, int64_t>;

int main(int argc, char** argv) {
  Job job(argc, argv, {.example = "'books/*.txt' --output counts"});
  job.Map([](std::string_view line, Job::Emitter& out) {
    for (const std::string_view word : faro::Fields(line)) out.Emit({word}, 1);
  });
  job.Combine(std::plus<>());
  job.Reduce([](Job::Group& group, faro::Output& out) {
    int64_t total = 0;
    for (const auto& record : group) total += record.value;
    out.Row(get<0>(group.key()), total);
  });
  return job.Run();
}
