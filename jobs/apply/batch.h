#pragma once

#include <string>
#include <vector>

#include "jobs/apply/partition.h"

namespace faro::apply {

// The rows that Python was last sent. It gets many whole groups at a time, but the last may be
// open: then its other rows follow in batches of their own, if Python asks for them.
class Batch {
 public:
  struct Group {
    std::string key;
    size_t first_row = 0;
    uint64_t offset = 0;  // Of that row, in the partition.
  };

  Batch(const Task& task, const Options& options, const Layout& layout, Partition& partition);

  // Each returns the pickle to send, or if there are no more nothing. It lasts until the next call.
  std::string_view ReadGroups();
  std::string_view ReadMoreRows();

  size_t groups() const { return groups_.size(); }
  const Group& group(size_t index) const { return groups_.at(index); }
  // The last of a group's rows that were taken from this batch, or else its first.
  Origin OriginOf(size_t group, size_t rows_taken) const;
  // Writes all the rows of the group, as they were in the input. Returns how many.
  uint64_t SetAside(size_t group, Output& rejects);

 private:
  struct Row {
    Origin origin;
    size_t line_end = 0;  // In `lines_`.
  };

  void Clear();
  void AddKey(std::string_view key);
  // As a list, until the batch is full.
  void AddRows();
  size_t size() const { return pickle_.size() + lines_.size() + key_bytes_; }
  size_t EndOf(size_t group) const;
  std::string_view LineOf(size_t row) const;

  const Layout& layout_;
  Partition& partition_;
  const bool keeps_lines_;
  std::string start_;  // Of every pickle.

  Encoder pickle_;
  std::vector<Group> groups_;
  size_t key_bytes_ = 0;
  std::vector<Row> rows_;
  Encoder lines_;
  table::HeldRows earlier_lines_;  // Of an open group.
};

}  // namespace faro::apply
