#include "jobs/table_join/reduce.h"

#include "jobs/table_join/shuffle.h"
#include "table/io/held_rows.h"
#include "table/serialized_value.h"

namespace faro::table_join {
namespace {

constexpr double kShareOfHeldRows = 0.375;

// Puts the runs of a left and a right row together.
class PairWriter {
 public:
  PairWriter(const Layout& layout, table::CellEncoder& cells, table::ResultWriter& writer)
      : layout_(layout), writer_(writer) {
    for (const Layout::Run& run : layout.runs) {
      if (!run.is_right) continue;
      row_.Clear();
      for (size_t i = 0; i < run.fields.size(); ++i) {
        cells.Append(run.first_column + i, table::Value::MakeNull(), row_);
      }
      table::SerializeText(row_.bytes(), empty_right_);
    }
  }

  void Write(const char* left, const char* right) {
    row_.Clear();
    for (const Layout::Run& run : layout_.runs) {
      row_.Append(table::DeserializeText(run.is_right ? right : left));
    }
    writer_.Write(row_.bytes());
  }

  void WriteLeft(const char* left) { Write(left, empty_right_.bytes().data()); }

  void WriteRight(const char* right) {
    const char* stand_ins = right;
    for (const Layout::Run& run : layout_.runs) {
      if (run.is_right) table::DeserializeText(stand_ins);
    }
    Write(stand_ins, right);
  }

 private:
  const Layout& layout_;
  table::ResultWriter& writer_;
  Encoder empty_right_;
  Encoder row_;
};

class Joiner {
 public:
  Joiner(table::Command& command, const Options& options, const Layout& layout,
         table::ResultWriter& writer)
      : options_(options),
        task_(command.job().task()),
        pairs_(layout, command.cells(), writer),
        rights_(static_cast<uint64_t>(kShareOfHeldRows * static_cast<double>(task_.info().memory)),
                fs::path(task_.info().scratch) / "right-rows"),
        matched_left_(command.job().Counter(kMatchedLeft)),
        unmatched_left_(command.job().Counter(kUnmatchedLeft)),
        unmatched_right_(command.job().Counter(kUnmatchedRight)) {}

  void JoinEqual(RawGroups& group) {
    rights_.Clear();
    int64_t right_rows = 0;
    bool has_left = false;
    for (const RawRecord& record : group) {
      const char* const runs = record.value.data();
      const Tag tag = TagOf(record.key);
      if (tag == Tag::kRight) {
        ++right_rows;
        if (options_.shows_right()) rights_.Add(record.value);
      } else if (tag == Tag::kLoneRight) {
        unmatched_right_.Add();
        pairs_.WriteRight(runs);
      } else if (tag == Tag::kLoneLeft || right_rows == 0) {
        TakeUnmatched(runs);
      } else {
        has_left = true;
        if (TakeMatched(runs)) {
          rights_.ForEach([&](std::string_view right) { pairs_.Write(runs, right.data()); });
        }
      }
    }
    if (has_left) return;
    unmatched_right_.Add(right_rows);
    if (options_.keeps_lone_right()) {
      rights_.ForEach([&](std::string_view right) { pairs_.WriteRight(right.data()); });
    }
  }

  void JoinAsOf(RawGroups& group) {
    const size_t asof_start = table::GroupSizeOf(group.first_key());
    const bool is_typed = options_.left.input.uses()[*options_.left.asof].spec.has_type;
    std::optional<char> right_kind;  // Without a type, a key's first byte is its value's kind.
    bool is_right_used = true;
    for (const RawRecord& record : group) {
      const char* runs = record.value.data();
      const char kind = is_typed ? '\0' : record.key[asof_start];
      const Tag tag = TagOf(record.key);
      if (tag == Tag::kRight) {
        if (!std::exchange(is_right_used, false)) unmatched_right_.Add();
        right_kind = kind;
        last_right_.Clear();
        last_right_.Append(record.value);
        continue;
      }

      const char* right = last_right_.bytes().data();
      bool matches = tag == Tag::kLeft && right_kind == kind;
      if (options_.tolerance && tag == Tag::kLeft) {
        const auto position = table::DeserializeTrivial<table::Position>(runs);
        matches = matches && options_.tolerance->Spans(
                                 table::DeserializeTrivial<table::Position>(right), position);
      }
      if (matches) {
        is_right_used = true;
        if (TakeMatched(runs)) pairs_.Write(runs, right);
      } else {
        TakeUnmatched(runs);
      }
    }
    if (!is_right_used) unmatched_right_.Add();
  }

 private:
  // Returns whether the left row is still to be written with its partners.
  bool TakeMatched(const char* left) {
    matched_left_.Add();
    if (options_.kind == Options::Kind::kSemi) pairs_.WriteLeft(left);
    return options_.shows_right();
  }

  void TakeUnmatched(const char* left) {
    unmatched_left_.Add();
    if (options_.keeps_lone_left()) pairs_.WriteLeft(left);
  }

  const Options& options_;
  const Task& task_;
  PairWriter pairs_;
  table::HeldRows rights_;
  Encoder last_right_;
  const Counter matched_left_;
  const Counter unmatched_left_;
  const Counter unmatched_right_;
};

}  // namespace

void AddReduce(table::Command& command, const Options& options, const Layout& layout) {
  RawShuffle& shuffle = command.job().shuffle();
  if (!options.left.keys.empty()) shuffle.ranges = RawShuffle::Ranges::kBetweenGroups;
  shuffle.group_prefix = table::GroupSizeOf;
  shuffle.name_group = [&](std::string_view key) {
    const table::Input& input = options.left.input;
    std::vector<table::Field> keys;
    keys.reserve(options.left.keys.size());
    for (const table::Slot slot : options.left.keys) {
      keys.push_back(KeyField(input, input.fields(), slot));
    }
    return table::NameGroup(keys, table::KeyEncoder::Values::kAnyKind, key);
  };

  if (options.shows_right() && !options.left.asof) command.KeepForReducer(kShareOfHeldRows);
  command.Reduce([&](RawGroups& groups, table::ResultWriter& writer) {
    Joiner joiner(command, options, layout, writer);
    while (groups.NextGroup()) {
      if (options.left.asof) {
        joiner.JoinAsOf(groups);
      } else {
        joiner.JoinEqual(groups);
      }
    }
  });
}

}  // namespace faro::table_join
