// A shuffled key is the record's keys; then, with --ties last, its inverted place in the input;
// then, if groups matter, the size of its group's keys. The value is the record's bytes or cells,
// which with --file-per-group follow its file's name and a slash.
//
// Where only the first record of each group is kept, the others need no sort. The key then holds
// the group alone, and its other parts go before the value, so that a map can fold a group's
// records.

#include "jobs/sort/write.h"

#include <set>
#include <string>

#include "jobs/sort/file_names.h"
#include "jobs/sort/summary.h"
#include "table/io/key_reader.h"
#include "table/serialized_value.h"

namespace faro::sort {
namespace {

constexpr size_t kPlaceSize = sizeof(uint32_t) + sizeof(uint64_t);

// A value of a sort that keeps one record of each group.
struct Candidate {
  explicit Candidate(std::string_view packed) {
    const char* at = packed.data();
    rank = table::DeserializeText(at);
    value = packed.substr(at - packed.data());
  }

  std::string_view rank;  // The rest of its key.
  std::string_view value;
};

std::string_view FirstInRank(std::string_view earlier, std::string_view later) {
  return Candidate(later).rank < Candidate(earlier).rank ? later : earlier;
}

void Describe(const Options& options, table::Result& result) {
  const std::vector<table::Field> keys = options.input.fields().Of(options.keys);
  std::vector<table::Field> shown = options.input.fields().Shown();
  // The input is empty, and Parquet needs a column.
  if (shown.empty() && result.format == table::FormatKind::kParquet) shown = {keys.front()};
  for (const table::Field& field : shown) result.Add(field);
  result.SortBy(keys, shown);
}

void Map(table::Command& command, const Options& options, table::Records& records,
         RawEmitter& out) {
  const table::KeyReader group(records, std::span(options.keys).first(options.group_keys));
  const table::KeyReader order(records, std::span(options.keys).subspan(options.group_keys));
  std::optional<table::CellReader> cells;
  if (!records.is_sample() && !command.result().is_verbatim) {
    cells.emplace(records, records.fields().Shown(), command.cells());
  }
  const uint32_t task = command.job().task().index();

  uint64_t serial = 0;
  // What orders the record within its group.
  const auto append_rank = [&](Encoder& rank) {
    if (!order.Append(rank)) return false;
    if (options.later_tie_first) {
      rank.AppendBigEndian(~task);
      rank.AppendBigEndian(~serial++);
    }
    return true;
  };

  Encoder key;
  Encoder row;
  Encoder candidate;
  std::string named;
  while (records.Next()) {
    key.Clear();
    if (!group.Append(key)) continue;
    const size_t group_size = key.size();
    if (options.keeps_one()) {
      candidate.Clear();
      table::TextSerializer rank(candidate);
      if (!append_rank(candidate)) continue;
      rank.End();
    } else if (!append_rank(key)) {
      continue;
    }
    if (options.needs_groups()) table::AppendGroupSize(group_size, key);

    std::string_view value = records.row().bytes;
    if (cells) {
      row.Clear();
      if (!cells->Append(row)) continue;
      value = row.bytes();
    }
    if (options.file_per_group) {
      NameGroupFile(records, group.readers(), key.bytes().substr(0, group_size), named);
      value = named.append("/").append(value);
    }
    if (options.keeps_one()) {
      candidate.Append(value);
      value = candidate.bytes();
    }
    out.EmitByKey(key.bytes(), 0, value);
  }
}

// Passes on the records of the current group that --top and --unique keep.
void ForEachKept(RawGroups& group, const Options& options, const auto& keep) {
  const size_t suffix = table::kGroupSizeBytes + (options.later_tie_first ? kPlaceSize : 0);
  std::string previous;
  uint64_t kept = 0;
  for (const RawRecord& record : group) {
    if (options.unique) {
      const std::string_view key = record.key.substr(0, record.key.size() - suffix);
      if (key == previous) continue;
      previous = key;
    }
    keep(record, kept == 0);
    if (++kept == options.top) return;
  }
}

void Reduce(const Options& options, RawGroups& groups, table::ResultWriter& writer) {
  std::set<std::string> file_names;
  const auto write = [&](std::string_view row, bool is_first) {
    if (options.file_per_group) {
      const size_t slash = row.find('/');
      if (is_first) {
        const std::string_view name = row.substr(0, slash);
        if (!file_names.emplace(name).second) ThrowFileNameClash(name);
        writer.StartFile(name);
      }
      row.remove_prefix(slash + 1);
    }
    writer.Write(row);
  };
  std::string best;
  while (groups.NextGroup()) {
    if (options.keeps_one()) {
      best.clear();
      for (const RawRecord& record : groups) {
        if (best.empty() || Candidate(record.value).rank < Candidate(best).rank)
          best = record.value;
      }
      write(Candidate(best).value, true);
    } else {
      ForEachKept(groups, options,
                  [&](const RawRecord& record, bool is_first) { write(record.value, is_first); });
    }
  }
}

void SetShuffle(const Options& options, RawShuffle& shuffle) {
  shuffle.ranges =
      options.needs_groups() ? RawShuffle::Ranges::kBetweenGroups : RawShuffle::Ranges::kAnywhere;
  shuffle.group_prefix = table::GroupSizeOf;
  shuffle.name_group = [&](std::string_view key) {
    const table::Fields fields = options.input.fields();
    return table::NameGroup(fields.Of(std::span(options.keys).first(options.group_keys)),
                            fields.key_values(), key);
  };
  shuffle.ungrouped = !options.needs_groups();
  if (options.keeps_one()) shuffle.combine_values = FirstInRank;
  if (options.keeps_one() || !options.filters()) return;
  shuffle.combine = [&](RawGroups& groups, RawEmitter& out, int partition) {
    while (groups.NextGroup()) {
      ForEachKept(groups, options, [&](const RawRecord& record, bool /*is_first*/) {
        out.Emit(partition, record.key, record.value);
      });
    }
  };
}

}  // namespace

void AddSort(table::Command& command, const Options& options) {
  SetShuffle(options, command.job().shuffle());
  command.Describe([&](table::Result& result) { Describe(options, result); });
  command.Map(options.input, [&](table::Records& records, RawEmitter& out) {
    Map(command, options, records, out);
  });
  command.Reduce(
      [&](RawGroups& groups, table::ResultWriter& writer) { Reduce(options, groups, writer); });
  command.Finish([&](const table::Command::Reports& reports) {
    Summarize(command.job().task(), options, reports.inputs.front());
  });
}

}  // namespace faro::sort
