#include "table/io/held_rows.h"

#include "common/base/directory.h"
#include "common/base/error.h"

namespace faro::table {

void HeldRows::Clear() {
  count_ = 0;
  rows_.Clear();
  if (!writer_) return;
  writer_.reset();
  spilled_runs_.clear();
  files_ = {};
}

void HeldRows::Add(std::string_view row) {
  // The buffer may have doubled, and the blocks of the file's writer and reader need memory too.
  if (rows_.size() > 0 && rows_.size() + row.size() > memory_ / 3) SpillBuffer();
  rows_.Append(ViewAsBytes(static_cast<uint32_t>(row.size())));
  rows_.Append(row);
  ++count_;
}

void HeldRows::SpillBuffer() {
  if (!writer_) {
    RemoveTree(path_);
    writer_.emplace(path_, engine::Config{.memory = engine::MemoryPlan::FromBudget(memory_, 0)});
  }
  ForEachBuffered([this](std::string_view row) { writer_->Add("", row); });
  spilled_runs_.push_back(writer_->EndRun());
  writer_->Flush();
  rows_.Clear();
}

bool HeldRows::ReadNextBlock(RunReader& reader) {
  try {
    return reader.NextBlock();
  } catch (const CorruptRun& error) {
    throw Error(ErrorKind::kHost, "{}", error.what());
  }
}

}  // namespace faro::table
