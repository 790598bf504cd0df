#pragma once

// The typed job API. docs/jobs.md is the guide, and jobs/secondary_sort.cc a complete example.

#include <compare>
#include <concepts>
#include <functional>
#include <string>
#include <string_view>

#include "faro/fields.h"
#include "faro/record.h"

namespace faro {

// Records with the same first N key fields go to one reducer.
template <size_t N>
struct PartitionBy {
  static constexpr size_t kFields = N;
};

// Records are sorted on the whole key. Those with equal keys stay in input order.
template <class K, class V = NoValue, class Grouping = GroupBy<internal::CountKeyFields<K>()>,
          class Partitioning = PartitionBy<Grouping::kFields>>
class Job : public RawJob, internal::CheckRecordTypes<K, V, Grouping> {
  static_assert(Partitioning::kFields <= Grouping::kFields,
                "PartitionBy beyond GroupBy would scatter one group over several reducers");

  using Partitioner = std::function<int(const K&, int reducers)>;

 public:
  using GroupKey = decltype(K::template DecodeHead<Grouping::kFields>(std::declval<Decoder&>()));

  class Emitter {
   public:
    Emitter(RawEmitter& raw, Job& job)
        : raw_(raw), job_(job), partitioner_(job.partitioner_), has_reduce_(raw.partitions() > 0) {}

    // Copies the record before returning. In a job without a reduce function, writes it as an
    // output row.
    void Emit(const K& key, const V& value) {
      if (!has_reduce_) [[unlikely]] {
        return internal::WriteRow(job_.task().part(), key.tuple(), internal::ToColumnTuple(value));
      }
      key_.Clear();
      const size_t prefix_size = key.template Encode<Partitioning::kFields>(key_);
      const std::string_view bytes = internal::EncodeValue(value, value_);
      if (partitioner_) return raw_.Emit(partitioner_(key, raw_.partitions()), key_.bytes(), bytes);
      raw_.EmitByKey(key_.bytes(), prefix_size, bytes);
    }
    void Emit(const K& key)
      requires std::same_as<V, NoValue>
    {
      Emit(key, {});
    }

   private:
    RawEmitter& raw_;
    Job& job_;
    const Partitioner& partitioner_;
    bool has_reduce_;
    Encoder key_;
    Encoder value_;
  };

  // A single-pass stream of one group's records in key order. The group is never buffered in
  // memory, and the caller may stop before its end.
  class Group : public internal::TypedGroup<K, V, Grouping::kFields> {
   public:
    explicit Group(RawGroups& raw)
        : internal::TypedGroup<K, V, Grouping::kFields>(raw.allows_one_loop()), raw_(raw) {}

   private:
    friend Job;

    bool NextGroup() {
      if (!raw_.NextGroup()) return false;
      this->Start(raw_.first_key(), &raw_);
      return true;
    }

    RawGroups& raw_;
  };

  class Groups : public Stream<Groups, Group, true> {
   public:
    explicit Groups(RawGroups& raw) : group_(raw) {}
    bool Advance() { return group_.NextGroup(); }
    Group& current() { return group_; }

   private:
    Group group_;
  };

  Job(int argc, char** argv, JobOptions options = {}) : RawJob(argc, argv, std::move(options)) {
    ConfigureShuffle();
  }
  // For tests. `arguments` are the job's own options, without the program name.
  explicit Job(const std::vector<std::string>& arguments = {}, JobOptions options = {})
      : RawJob(arguments, std::move(options)) {
    ConfigureShuffle();
  }

  // Map calls `map` once per line, and Reduce calls `reduce` once per group.
  void Map(std::string_view input, std::invocable<std::string_view, Emitter&> auto map) {
    MapSplit(input, [map](Lines& lines, Emitter& out) mutable {
      for (const std::string_view line : lines) map(line, out);
    });
  }
  void Map(std::invocable<std::string_view, Emitter&> auto map) { Map("", std::move(map)); }
  // Calls `map` for each row of the CSV files, with the columns in `format.columns`.
  void MapCsv(std::string_view input, TableFormat format,
              std::invocable<const TableRow&, Emitter&> auto map) {
    MapTable(input, std::move(format), MakeRecordLoop<TableRows>(std::move(map)));
  }
  void MapCsv(TableFormat format, std::invocable<const TableRow&, Emitter&> auto map) {
    MapCsv("", std::move(format), std::move(map));
  }
  // Calls `map` for each record of files whose records are `width` bytes each.
  void MapRecords(std::string_view input, size_t width,
                  std::invocable<std::string_view, Emitter&> auto map) {
    MapFixed(input, width, MakeRecordLoop<FixedRecords>(std::move(map)));
  }
  void MapRecords(size_t width, std::invocable<std::string_view, Emitter&> auto map) {
    MapRecords("", width, std::move(map));
  }
  void Reduce(std::invocable<Group&, Output&> auto reduce) {
    ReducePartition([reduce](Groups& groups, Output& out) mutable {
      for (Group& group : groups) reduce(group, out);
    });
  }

  // Merges the values of records whose whole keys are equal, before the shuffle. `combine` receives
  // the earlier value first, must be associative, and may run any number of times.
  void Combine(std::invocable<V, const V&> auto combine) {
    shuffle().combine_values = internal::MakeRawCombiner<V>(std::move(combine));
  }

  // MapSplit and ReducePartition call their function once per task. The function loops over the
  // input itself, so it can run setup and cleanup code around the loop.
  void MapSplit(std::string_view input, std::function<void(Lines&, Emitter&)> map) {
    MapFileRanges(input, [this, map = std::move(map)](FileRanges& file_ranges, RawEmitter& raw) {
      Emitter out(raw, *this);
      internal::SanitizedLines lines(file_ranges.lines());
      map(lines.get(), out);
    });
  }
  void MapSplit(std::function<void(Lines&, Emitter&)> map) { MapSplit("", std::move(map)); }
  void ReducePartition(std::function<void(Groups&, Output&)> reduce) {
    RawJob::ReducePartition([reduce = std::move(reduce)](RawGroups& raw, Output& out) {
      Groups groups(raw);
      reduce(groups, out);
    });
  }

  // Partitions by key range, so that the concatenated parts are totally ordered. Keys with the same
  // PartitionBy fields stay in one part. See RawShuffle::ranges.
  void PartitionByRange() { shuffle().ranges = RawShuffle::Ranges::kBetweenGroups; }

  // Hadoop's partitioner, sort comparator and grouping comparator. The comparators decode both keys
  // on every call, so a key type whose natural order suffices is several times faster.
  void PartitionWith(Partitioner partition) { partitioner_ = std::move(partition); }
  void SortWith(std::function<std::weak_ordering(const K&, const K&)> compare) {
    shuffle().compare = WrapWithKeyDecoding(std::move(compare));
  }
  void GroupWith(std::function<bool(const K& first, const K& next)> same_group) {
    shuffle().same_group = WrapWithKeyDecoding(std::move(same_group));
  }

 private:
  void ConfigureShuffle() {
    shuffle() = internal::MakeRawShuffle<K, V, Grouping::kFields>();
    shuffle().partition_prefix = internal::MakePrefixSizeFunction<K, Partitioning::kFields>();
    AddCheck([this] {
      const bool by_range = shuffle().ranges != RawShuffle::Ranges::kNone;
      return by_range && partitioner_ ? "PartitionByRange excludes PartitionWith" : "";
    });
    AddCheck([this] {
      return shuffle().same_group && !partitioner_
                 ? "GroupWith needs PartitionWith, to send each group to one reducer"
                 : "";
    });
  }

  template <class Input>
  auto MakeRecordLoop(auto map) {
    return [this, map](Input& records, RawEmitter& raw) mutable {
      Emitter out(raw, *this);
      internal::SanitizerCopy sanitizer_copy;
      for (const auto& record : records) {
        const auto record_view = sanitizer_copy.CopyIfSanitized(record);
        map(record_view, out);
      }
    };
  }

  static K DecodeKey(std::string_view bytes, std::string& scratch) {
    Decoder in(bytes, scratch);
    return K::Decode(in);
  }

  static auto WrapWithKeyDecoding(auto function) {
    return [function = std::move(function), scratch_a = std::string(), scratch_b = std::string()](
               std::string_view a, std::string_view b) mutable {
      return function(DecodeKey(a, scratch_a), DecodeKey(b, scratch_b));
    };
  }

  Partitioner partitioner_;
};

}  // namespace faro
