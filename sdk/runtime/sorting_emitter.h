#pragma once

#include <functional>
#include <optional>

#include "engine/combine_table.h"
#include "engine/map_output_writer.h"
#include "engine/ranges.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {

// engine::Ranges under the name that the public headers forward-declare.
class Ranges : public engine::Ranges {
 public:
  using engine::Ranges::Ranges;
};

// Validates the records that the job emits, and sorts them into a file of runs.
class SortingEmitter final : public RawEmitter {
 public:
  using Summary = engine::MapOutputWriter::Summary;
  // Returns an error message with `cause` and the task's current input location.
  using ErrorFormatter = std::function<std::string(std::string_view cause)>;

  // `config` and `ranges` must outlive the emitter. If `ranges` is null, keys are hash-partitioned.
  SortingEmitter(TaskContext& context, const engine::Config& config, const Ranges* ranges,
                 const fs::path& output, ErrorFormatter format_error);

  // Inserts a CombineTable of `memory` bytes before the sort. Call it before the first Emit.
  void EnableCombineTable(size_t memory, const engine::CombineTable::CombineFunction& combine);

  void Emit(int partition, std::string_view key, std::string_view value) override;
  void EmitByKey(std::string_view key, size_t hashed_size, std::string_view value) override;

  // Completes the file, and records its digest and spill count in the task's result.
  Summary Finish();
  uint64_t emitted() const { return emitted_; }

 private:
  void ValidateAndCountRecord(int partition, std::string_view key, std::string_view value);
  [[noreturn, gnu::noinline]] void ThrowInvalidRecordError(int partition, size_t size) const;

  TaskContext& context_;
  ErrorFormatter format_error_;
  size_t key_width_;
  size_t max_record_size_;
  uint64_t emitted_ = 0;
  engine::MapOutputWriter writer_;
  std::optional<engine::CombineTable> table_;
};

// Subtracts the memory for EnableCombineTable from the sort buffer of `config`, and returns it.
// Returns 0 if `shuffle` has no combine_values.
size_t ReserveCombineMemory(const RawShuffle& shuffle, engine::Config& config);

}  // namespace faro::internal
