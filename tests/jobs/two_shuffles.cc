// Counts words, and then groups them by their counts: a line COUNT<TAB>WORD for each, in order.

#include <faro/job.h>

namespace {

using ByCount = faro::Key<int64_t, std::string_view>;

void SplitIntoWords(faro::FileRanges& file_ranges, faro::RawEmitter& out) {
  for (const std::string_view line : file_ranges.lines()) {
    for (const std::string_view word : faro::Fields(line)) out.EmitByKey(word, word.size(), "");
  }
}

void CountWords(faro::RawGroups& groups, faro::RawEmitter& out) {
  faro::Encoder key;
  while (groups.NextGroup()) {
    int64_t count = 0;
    while (groups.Advance()) ++count;
    key.Clear();
    ByCount(count, groups.first_key()).Encode(key);
    out.Emit(static_cast<int>(count % out.partitions()), key.bytes());
  }
}

void WriteCounts(faro::RawGroups& groups, faro::Output& out) {
  std::string scratch;
  while (groups.NextGroup()) {
    faro::Decoder in(groups.first_key(), scratch);
    const auto [count, word] = ByCount::Decode(in);
    out.Row(count, word);
  }
}

}  // namespace

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv);
  job.MapFileRanges("", SplitIntoWords);
  job.ReduceAndMap("count", CountWords);
  job.ReducePartition(WriteCounts);
  return job.Run();
}
