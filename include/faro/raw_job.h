#pragma once

// The untyped layer of the job API, for jobs whose keys are known only at run time. Keys and
// values are bytes, and keys sort as bytes. faro/job.h has the typed layer, built on this one.

#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "faro/file_ranges.h"
#include "faro/job_base.h"
#include "faro/output.h"
#include "faro/stream.h"
#include "faro/table.h"

namespace faro {

namespace internal {
class Ranges;
}

struct RawRecord {
  std::string_view key;
  std::string_view value;
};

class RawEmitter {
 public:
  // Copies the record. All records of a group must go to one partition, from 0 to partitions() - 1.
  virtual void Emit(int partition, std::string_view key, std::string_view value = {}) = 0;

  // Emits to ComputePartition(key, hashed_size), and is faster than the two separate calls.
  virtual void EmitByKey(std::string_view key, size_t hashed_size, std::string_view value) {
    Emit(ComputePartition(key, hashed_size), key, value);
  }

  // Returns the index of the range that contains `key`, if the job partitions by range. Otherwise
  // hashes the first `hashed_size` bytes of `key`; that result is the same in every release.
  int ComputePartition(std::string_view key, size_t hashed_size) const;

  int partitions() const { return partitions_; }

 protected:
  RawEmitter(int partitions, const internal::Ranges* ranges)
      : partitions_(partitions), ranges_(ranges) {}
  ~RawEmitter() = default;

 private:
  int partitions_;
  const internal::Ranges* ranges_;
};

// A reduce task's records in sorted order. Iterating yields the records of the current group.
class RawGroups : public BatchStream<RawRecord> {
 public:
  // Skips the remaining records of the current group. Returns false if there is no next group.
  virtual bool NextGroup() = 0;

  // The key of the group's first record, valid until NextGroup.
  std::string_view first_key() const { return first_key_; }
  // JobOptions::one_loop_per_group, for the typed layer.
  bool allows_one_loop() const { return allows_one_loop_; }

 protected:
  ~RawGroups() = default;

  std::string_view first_key_;
  bool allows_one_loop_ = false;
};

// How records are sorted and grouped. By default, by their keys' bytes, with a group per key.
struct RawShuffle {
  // Set this if every record is a key of this size and no value. Up to 16 bytes sort faster.
  size_t key_width = 0;
  // Returns the size of the group prefix of `key`. Keys that start with the same prefix form a
  // group.
  std::function<size_t(std::string_view key)> group_prefix;
  // If true, the reducer receives its partition as one group, and detects group boundaries itself.
  bool ungrouped = false;
  // Custom sort and grouping comparators. Together they must keep each group's records adjacent.
  std::function<std::weak_ordering(std::string_view, std::string_view)> compare;
  std::function<bool(std::string_view first, std::string_view next)> same_group;

  // Makes ComputePartition assign key ranges, so that the concatenated parts are totally ordered.
  // The ranges are balanced on a sample: the map function is first called once for each of many
  // small windows of the input, and its counters are ignored.
  enum class Ranges { kNone, kBetweenGroups, kAnywhere } ranges = Ranges::kNone;

  // A sort-based combiner, which shrinks a map task's output before the shuffle. Called for each
  // non-empty partition, and must emit to that partition.
  std::function<void(RawGroups&, RawEmitter&, int partition)> combine;
  // A hash-based combiner, which runs before the sort. Merges two values whose keys are equal; the
  // returned view must stay valid until the next call.
  std::function<std::string_view(std::string_view earlier, std::string_view later)> combine_values;

  // Returns the name, for errors and advice, of the group whose first key is `key`. The progress
  // thread also calls it until Run returns, so it must not modify shared state.
  std::function<std::string(std::string_view key)> name_group;

  // With kBetweenGroups, returns the size of a prefix of the group prefix. Keys that share that
  // prefix are assigned to the same range.
  std::function<size_t(std::string_view key)> partition_prefix;
};

class RawJob : public JobBase {
 public:
  using JobBase::JobBase;

  // Calls `map` once per task, for the files of the named input. "" names the default input.
  void MapFileRanges(std::string_view input, std::function<void(FileRanges&, RawEmitter&)> map);
  // Maps CSV files, which are parsed correctly at any split boundary. Uses the job's Prescan.
  void MapTable(std::string_view input, TableFormat format,
                std::function<void(TableRows&, RawEmitter&)> map);
  // Maps files of records that are `width` bytes each.
  void MapFixed(std::string_view input, size_t width,
                std::function<void(FixedRecords&, RawEmitter&)> map);
  // Replaces all maps: the job has no input, and each of --reducers tasks writes a part.
  void Generate(std::function<void(Output&)> generate);
  // Adds a stage before the reduce, whose tasks each read a partition and emit records that are
  // shuffled again. `shuffle` applies to the emitted records, and has neither ranges nor a
  // combiner.
  void ReduceAndMap(std::string name, std::function<void(RawGroups&, RawEmitter&)> reduce,
                    RawShuffle shuffle = {});
  // Sets the reduce function. Without one the maps cannot emit, and write to Task::part() instead.
  void ReducePartition(std::function<void(RawGroups&, Output&)> reduce);

  // Adds a pass over the input before the maps. `scan` returns short metadata for each file range.
  // `plan` receives all the metadata in input order, and may modify it. The maps then read it from
  // FileRange::range_metadata, and every later task reads the result of `plan` from Task::plan().
  void Prescan(std::function<std::string(const FileRange&)> scan,
               std::function<std::string(std::span<std::string> range_metadata_list)> plan);
  // Adds a final task, which receives the strings that the maps passed to Task::Report, in input
  // order.
  void Finish(std::function<void(std::span<const std::string> reports)> finish);
  // Like Finish, but `finish` also receives the reducers' reports, in order. In a single-file
  // result, its writes to Task::part() come last.
  void FinishAll(std::function<void(std::span<const std::string> map_reports,
                                    std::span<const std::string> reduce_reports)>
                     finish);
  // Each reduce task first calls `prepare` with the reports of all tasks that produce its input.
  // The reduce task then cannot start fetching until all of those tasks are done.
  void BeforeReduce(std::function<void(std::span<const std::string> reports)> prepare);

  // Each task that sorts or merges first calls `get_reserved_bytes` for the share of
  // TaskInfo::memory that the job's own code needs. Sorting and merging use the remainder, and at
  // least a quarter.
  void ReserveMemory(std::function<uint64_t()> get_reserved_bytes);

  RawShuffle& shuffle();

  // Adds a validation that runs at submission. `check` returns an error message, or "" on success.
  void AddCheck(std::function<std::string_view()> check);
};

}  // namespace faro
