#include "sdk/runtime/sorting_emitter.h"

#include <bit>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro {
namespace internal {
namespace {

// The destination of a record in the combine table. A key's partition is computed only when the key
// leaves the table, and so once for all of its occurrences.
struct Route {
  uint32_t is_by_key : 1;
  uint32_t number : 31;  // The size of the key's prefix to hash, or else the partition.

  static uint32_t EncodePartition(uint32_t partition) {
    return std::bit_cast<uint32_t>(Route{.is_by_key = 0, .number = partition});
  }
  static uint32_t EncodeHashedSize(uint32_t hashed_size) {
    return std::bit_cast<uint32_t>(Route{.is_by_key = 1, .number = hashed_size});
  }
};

}  // namespace

SortingEmitter::SortingEmitter(TaskContext& context, const engine::Config& config,
                               const Ranges* ranges, const fs::path& output,
                               ErrorFormatter format_error)
    : RawEmitter(static_cast<int>(context.task.partitions()), ranges),
      context_(context),
      format_error_(std::move(format_error)),
      key_width_(config.key_width),
      // Lets a job emit the longest record with a key made from all of it.
      max_record_size_(2 * context.task.max_record() + 64 * kKiB),
      writer_(config, partitions(), output, context.task.scratch_directory()) {}

void SortingEmitter::EnableCombineTable(size_t memory,
                                        const engine::CombineTable::CombineFunction& combine) {
  table_.emplace(memory, combine,
                 [this](uint32_t bits, std::string_view key, std::string_view value) {
                   const auto route = std::bit_cast<Route>(bits);
                   writer_.Add(route.is_by_key ? ComputePartition(key, route.number) : route.number,
                               key, value);
                 });
}

inline void SortingEmitter::ValidateAndCountRecord(int partition, std::string_view key,
                                                   std::string_view value) {
  const size_t size = key.size() + value.size();
  const bool has_valid_size =
      key_width_ != 0 ? key.size() == key_width_ && value.empty() : size <= max_record_size_;
  if (!has_valid_size || partition < 0 || partition >= partitions()) [[unlikely]]
    ThrowInvalidRecordError(partition, size);
  ++emitted_;
}

void SortingEmitter::Emit(int partition, std::string_view key, std::string_view value) {
  context_.latch.Guard([&] {
    ValidateAndCountRecord(partition, key, value);
    if (table_) return table_->Add(Route::EncodePartition(partition), key, value);
    writer_.Add(partition, key, value);
  });
}

void SortingEmitter::EmitByKey(std::string_view key, size_t hashed_size, std::string_view value) {
  context_.latch.Guard([&] {
    ValidateAndCountRecord(0, key, value);
    if (table_)
      return table_->Add(Route::EncodeHashedSize(std::min(hashed_size, key.size())), key, value);
    writer_.Add(ComputePartition(key, hashed_size), key, value);
  });
}

SortingEmitter::Summary SortingEmitter::Finish() {
  context_.latch.Rethrow();
  const bool has_combine_table = table_.has_value();
  if (has_combine_table) table_->Flush();
  table_.reset();
  Summary summary = writer_.Finish();
  // Without a combine table, reports the emitted count, so that the final record count check also
  // covers the sort.
  if (!has_combine_table) summary.records = emitted_;
  context_.result.set_digest(summary.digest);
  context_.result.mutable_partition_bytes()->Assign(summary.partition_bytes.begin(),
                                                    summary.partition_bytes.end());
  context_.IncrementCounter("spills", summary.spills);
  context_.IncrementCounter("map_merge_passes", summary.merge_passes);
  return summary;
}

void SortingEmitter::ThrowInvalidRecordError(int partition, size_t size) const {
  std::string cause;
  if (partition < 0 || partition >= partitions()) {
    cause = fmt::format("the job's partitioner chose partition {}; expected from 0 to {}",
                        partition, partitions() - 1);
  } else if (key_width_ != 0) {
    cause = fmt::format(
        "the job emitted an invalid record; expected a key of {} bytes and no value", key_width_);
  } else {
    cause = fmt::format("the job emitted a record of {}; raise --max-record, which is {}",
                        FormatSize(size), FormatSize(context_.task.max_record()));
  }
  throw Error(ErrorKind::kBadInput, "{}", format_error_(cause));
}

// The table gets three quarters of the memory, because each overflow sends the same keys to the
// sort again.
size_t ReserveCombineMemory(const RawShuffle& shuffle, engine::Config& config) {
  const size_t memory = shuffle.combine_values ? config.memory.sort_buffer / 4 * 3 : 0;
  config.memory.sort_buffer -= memory;
  return memory;
}

}  // namespace internal

int RawEmitter::ComputePartition(std::string_view key, size_t hashed_size) const {
  if (partitions_ <= 1) return 0;
  if (ranges_ != nullptr) return ranges_->Find(key);
  return static_cast<int>((HashBytes(key.substr(0, hashed_size)) >> 32) * partitions_ >> 32);
}

}  // namespace faro
