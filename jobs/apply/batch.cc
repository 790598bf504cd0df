#include "jobs/apply/batch.h"

#include <algorithm>

#include "jobs/apply/pickle_writer.h"

namespace faro::apply {
namespace {

// Python's objects take some twenty times as much, which should stay in the processor's cache.
constexpr size_t kBatchSize = 32 * kKiB;
constexpr size_t kLargestBatch = 2 * kBatchSize;

}  // namespace

Batch::Batch(const Task& task, const Options& options, const Layout& layout, Partition& partition)
    : layout_(layout),
      partition_(partition),
      keeps_lines_(options.sets_groups_aside()),
      earlier_lines_(4 * kMiB, fs::path(task.info().scratch) / "group-lines") {
  std::vector<std::string> names;
  names.reserve(layout.shown.size());
  for (const table::Field& field : layout.shown) names.push_back(field.name());
  PickleWriter(pickle_).Start(names);
  start_ = pickle_.bytes();
}

// A tuple: a list in which keys and lists of rows take turns, and whether the last group is open.
std::string_view Batch::ReadGroups() {
  Clear();
  earlier_lines_.Clear();
  groups_.clear();
  PickleWriter pickle(pickle_);
  pickle.StartTuple();
  pickle.StartList();
  while (size() < start_.size() + kBatchSize && partition_.NextGroup()) {
    groups_.push_back({std::string(partition_.key()), rows_.size(), partition_.offset()});
    key_bytes_ += partition_.key().size();
    AddKey(partition_.key());
    AddRows();
  }
  if (groups_.empty()) return "";
  pickle.EndList();
  pickle.Add(table::Value::MakeBool(partition_.HasRow()));
  pickle.EndTuple();
  pickle.End();
  return pickle_.bytes();
}

std::string_view Batch::ReadMoreRows() {
  if (!partition_.HasRow()) return "";
  if (keeps_lines_) {
    for (size_t row = groups_.back().first_row; row < rows_.size(); ++row) {
      earlier_lines_.Add(LineOf(row));
    }
  }
  Clear();
  groups_ = {{std::string(partition_.key()), 0, partition_.offset()}};
  AddRows();
  PickleWriter(pickle_).End();
  return pickle_.bytes();
}

Origin Batch::OriginOf(size_t group, size_t rows_taken) const {
  const size_t row = groups_.at(group).first_row + std::max<size_t>(rows_taken, 1) - 1;
  return rows_[std::min(row, EndOf(group) - 1)].origin;
}

uint64_t Batch::SetAside(size_t group, Output& rejects) {
  uint64_t count = 0;
  const auto write = [&](std::string_view line) {
    rejects.Write(line);
    ++count;
  };
  earlier_lines_.ForEach(write);
  for (size_t row = groups_.at(group).first_row; row < EndOf(group); ++row) write(LineOf(row));
  while (group + 1 == groups_.size() && partition_.HasRow()) write(partition_.TakeRow().line);
  return count;
}

void Batch::Clear() {
  pickle_.Clear();
  pickle_.Append(start_);
  key_bytes_ = 0;
  rows_.clear();
  lines_.Clear();
}

void Batch::AddKey(std::string_view key) {
  PickleWriter pickle(pickle_);
  const bool is_tuple = layout_.keys.size() > 1;
  if (is_tuple) pickle.StartTuple();
  for (const char* at = key.data(); at != key.end();) pickle.Add(table::DeserializeValue(at));
  if (is_tuple) pickle.EndTuple();
}

void Batch::AddRows() {
  PickleWriter pickle(pickle_);
  pickle.StartList();
  do {
    const ShuffledRow row = partition_.TakeRow();
    pickle_.Append(row.body);
    lines_.Append(row.line);
    rows_.push_back({row.origin, lines_.size()});
  } while (size() < start_.size() + kLargestBatch && partition_.HasRow());
  pickle.EndList();
}

size_t Batch::EndOf(size_t group) const {
  return group + 1 < groups_.size() ? groups_[group + 1].first_row : rows_.size();
}

std::string_view Batch::LineOf(size_t row) const {
  const size_t start = row == 0 ? 0 : rows_[row - 1].line_end;
  return lines_.bytes().substr(start, rows_[row].line_end - start);
}

}  // namespace faro::apply
