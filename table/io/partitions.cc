#include "table/io/partitions.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <utility>

#include "common/base/text.h"

namespace faro::table {
namespace {

// What Hive, Spark and pyarrow write for null.
constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

struct Partition {
  std::string name;
  std::string value;
};

std::string WithoutPercentEscapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape = text.size() >= 3 && text.front() == '%' &&
                           std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    plain += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

std::vector<Partition> PartitionsOf(const FileRange& file_range) {
  std::vector<Partition> partitions;
  std::filesystem::path path = file_range.name;
  while (partitions.size() < file_range.partition_directories) {
    path = path.parent_path();
    const std::string directory = path.filename();
    const size_t equals = directory.find('=');
    partitions.push_back({WithoutPercentEscapes(directory.substr(0, equals)),
                          WithoutPercentEscapes(directory.substr(equals + 1))});
  }
  std::ranges::reverse(partitions);
  return partitions;
}

// Where a value of a row comes from. If it has both, the file's column is used if it has a type.
struct Origin {
  std::optional<size_t> partition_index;
  std::optional<size_t> value_index;  // Among the file's values.
};

bool HasNonTextType(const Column& column) {
  return column.kind != Value::Kind::kMissing && column.kind != Value::Kind::kText;
}

// A selection, divided between the directories and the files.
struct Division {
  Division(const Format& files, const Projection& selection,
           const std::vector<std::string>& partition_names)
      : names(partition_names),
        of_files{.remaining_columns = selection.remaining_columns,
                 .only_lists_remaining = selection.only_lists_remaining} {
    for (const Projection::NamedColumnRef& column : selection.named) {
      Origin& origin = named.emplace_back(Origin{.partition_index = Find(column.name)});
      if (origin.partition_index && !files.has_column_types()) continue;
      origin.value_index = of_files.named.size();
      of_files.named.emplace_back(column).is_optional = origin.partition_index.has_value();
    }
  }

  std::optional<size_t> Find(std::string_view name) const {
    std::string wanted;
    std::string folded;
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i] == name ||
          (FoldCase(name, wanted) && FoldCase(names[i], folded) && wanted == folded)) {
        return i;
      }
    }
    return std::nullopt;
  }

  Column ColumnOf(size_t partition) const {
    return {.name = names[partition], .kind = Value::Kind::kText, .is_untyped = true};
  }

  // Nothing if the files are empty, and so have not said.
  std::vector<Column> Named(const std::vector<Column>& in_files) const {
    std::vector<Column> columns;
    if (in_files.size() < of_files.named.size()) return columns;
    for (const Origin& origin : named) {
      const bool uses_file = origin.value_index && (!origin.partition_index ||
                                                    HasNonTextType(in_files[*origin.value_index]));
      columns.push_back(uses_file ? in_files[*origin.value_index]
                                  : ColumnOf(*origin.partition_index));
    }
    return columns;
  }

  const std::vector<std::string>& names;
  Projection of_files;
  std::vector<Origin> named;
};

class PartitionPrescanner final : public Prescanner {
 public:
  PartitionPrescanner(const Format& files, Division division)
      : division_(std::move(division)), files_(files.NewPrescanner(division_.of_files)) {}

  Result Prescan(const FileRange& file_range) override { return files_->Prescan(file_range); }

 private:
  Division division_;
  std::unique_ptr<Prescanner> files_;
};

class PartitionReader final : public RowReader {
 public:
  PartitionReader(const Format& files, Division division, const TablePlan& plan)
      : division_(std::move(division)),
        plan_(plan),
        planned_columns_(plan.named),
        origins_(division_.named) {
    plan_.named.clear();
    for (size_t i = 0; i < plan.named.size(); ++i) {
      if (division_.named[i].value_index) plan_.named.push_back(plan.named[i]);
    }
    if (!plan_.columns.empty()) plan_.columns.resize(plan_.columns.size() - division_.names.size());
    if (!plan.columns.empty() &&
        division_.of_files.remaining_columns != Projection::RemainingColumns::kNone) {
      for (size_t i = 0; i < plan_.columns.size(); ++i) {
        origins_.push_back({.value_index = division_.of_files.named.size() + i});
      }
      for (size_t i = 0; i < division_.names.size(); ++i)
        origins_.push_back({.partition_index = i});
    }
    values_.resize(origins_.size());
    files_ = files.NewReader(division_.of_files, plan_);
  }

  FileRangeInfo Open(const FileRange& file_range, ReadLimit until) override {
    partitions_ = PartitionsOf(file_range);
    const FileRangeInfo info = files_->Open(file_range, until);
    schema_.columns = division_.Named(files_->schema().columns);
    ChooseOrigins();
    skipped_ = files_->skipped();
    return info;
  }

  bool Advance() override {
    const bool has_row = files_->Advance();
    skipped_ = files_->skipped();
    if (!has_row) return false;
    row_ = files_->current();
    if (!row_.error.empty()) return true;
    std::ranges::transform(origins_, values_.begin(), [this](const Origin& origin) {
      if (!origin.partition_index) return row_.values[*origin.value_index];
      const std::string& text = partitions_[*origin.partition_index].value;
      return text == kNullPartition ? Value::MakeNull() : Value::MakeText(text);
    });
    row_.values = values_;
    return true;
  }

  std::string FormatLocation() const override { return files_->FormatLocation(); }
  std::string_view GetLineText() override { return files_->GetLineText(); }

 private:
  // Leaves one origin to each named column that has both. A sample has no plan, and goes by its
  // file.
  void ChooseOrigins() {
    for (size_t i = 0; i < schema_.columns.size(); ++i) {
      origins_[i] = division_.named[i];
      if (!origins_[i].partition_index) continue;
      if (i < planned_columns_.size()) schema_.columns[i] = planned_columns_[i];
      if (HasNonTextType(schema_.columns[i])) origins_[i].partition_index.reset();
    }
  }

  Division division_;
  TablePlan plan_;                       // As the files gave it.
  std::vector<Column> planned_columns_;  // The named ones.
  std::vector<Origin> origins_;
  std::unique_ptr<RowReader> files_;
  std::vector<Partition> partitions_;
  std::vector<Value> values_;
};

class PartitionedFormat final : public Format {
 public:
  PartitionedFormat(std::unique_ptr<Format> files, std::vector<std::string> names)
      : files_(std::move(files)), names_(std::move(names)) {}

  std::unique_ptr<Prescanner> NewPrescanner(const Projection& selection) const override {
    return std::make_unique<PartitionPrescanner>(*files_, Division(*files_, selection, names_));
  }

  TablePlan BuildPlan(const Projection& selection,
                      std::span<std::string> range_metadata_list) const override {
    const Division division(*files_, selection, names_);
    TablePlan plan = files_->BuildPlan(division.of_files, range_metadata_list);
    plan.named = division.Named(plan.named);
    if (selection.remaining_columns == Projection::RemainingColumns::kNone) return plan;

    for (size_t i = 0; i < plan.named.size(); ++i) {
      const std::optional<size_t> partition = division.named[i].partition_index;
      if (partition && !HasNonTextType(plan.named[i])) {
        plan.named[i].column_index = plan.columns.size() + *partition;
      }
    }
    std::vector<Column> partition_columns;
    partition_columns.reserve(names_.size());
    for (size_t i = 0; i < names_.size(); ++i) partition_columns.push_back(division.ColumnOf(i));
    for (Column& column : plan.columns) {
      const std::optional<size_t> partition = division.Find(column.name);
      if (!partition) continue;
      const bool uses_file = files_->has_column_types() && HasNonTextType(column);
      (uses_file ? partition_columns[*partition] : column).is_hidden = true;
    }
    plan.columns.append_range(partition_columns);
    return plan;
  }

  std::unique_ptr<RowReader> NewReader(const Projection& selection,
                                       const TablePlan& plan) const override {
    return std::make_unique<PartitionReader>(*files_, Division(*files_, selection, names_), plan);
  }

 private:
  std::unique_ptr<Format> files_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<std::string> PartitionNamesOf(const FileRange& file_range) {
  std::vector<std::string> names;
  for (Partition& partition : PartitionsOf(file_range)) names.push_back(std::move(partition.name));
  return names;
}

std::unique_ptr<Format> WithPartitions(std::unique_ptr<Format> files,
                                       std::vector<std::string> names) {
  return std::make_unique<PartitionedFormat>(std::move(files), std::move(names));
}

}  // namespace faro::table
