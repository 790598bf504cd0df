#include "jobs/apply/partition.h"

#include "common/base/progress.h"
#include "table/io/key_reader.h"

namespace faro::apply {

void ShowProgressAt(uint64_t offset) { progress_bytes = offset; }

Partition::Partition(JobBase& job, const Layout& layout, RawGroups& records)
    : job_(job),
      layout_(layout),
      records_(records),
      files_(kMiB, fs::path(job.task().info().scratch) / "input-files") {
  has_record_ = records.NextGroup() && records.Advance();
  for (; has_record_ && records.current().key.empty(); has_record_ = records.Advance()) {
    files_.Add(records.current().value);
  }
  ShowProgressAt(0);
}

bool Partition::NextGroup() {
  EndGroup();
  if (!has_record_) return false;
  const RawRecord& first = records_.current();
  prefix_ = first.key.substr(0, table::GroupSizeOf(first.key));
  key_ = ShuffledRow::Unpack(first.value).key;
  is_in_group_ = true;
  ++groups_;
  return true;
}

std::string Partition::PlaceOf(Origin origin) {
  std::string handle;
  files_.ForEach([&](std::string_view file) {
    if (LoadUnaligned<uint32_t>(file.data()) == origin.file_index)
      handle = file.substr(sizeof(uint32_t));
  });
  return job_.task().FormatLocation(handle, origin.offset);
}

void Partition::ShowGroup(std::string_view key) {
  job_.task().ReportGroup(layout_.NameGroup(key), key == key_ ? rows_ : 0);
}

void Partition::Finish() {
  EndGroup();
  job_.Counter(kGroupsCounter).Add(groups_);
  if (largest_rows_ > 0) job_.task().ReportGroup(layout_.NameGroup(largest_key_), largest_rows_);
}

void Partition::EndGroup() {
  for (; HasRow(); ++rows_) is_taken_ = true;
  if (rows_ > largest_rows_) {
    largest_rows_ = rows_;
    largest_key_ = key_;
  }
  rows_ = 0;
}

}  // namespace faro::apply
