#include "table/io/result_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/bytes.h"
#include "table/io/cells.h"

namespace faro::table {
namespace {

// For rows that are whole lines.
class LineWriter final : public RowWriter {
 public:
  LineWriter(std::string header, Output& out) : header_(std::move(header)), out_(out) {}

  void WriteHeader() override { out_.WriteHeader(header_); }
  void Write(std::string_view cells) override { out_.Write(cells); }

 private:
  std::string header_;
  Output& out_;
};

class CsvWriter final : public RowWriter {
 public:
  CsvWriter(const Result& result, Output& out) : result_(result), out_(out) {}

  void WriteHeader() override { out_.WriteHeader(CsvHeaderOf(result_)); }
  void Write(std::string_view cells) override {
    // Readers skip a row of bare delimiters.
    if (cells.size() == result_.columns.size() && result_.has_quotes) [[unlikely]] {
      return out_.Write("\"\"", cells);
    }
    out_.Write(cells);
  }

 private:
  const Result& result_;
  Output& out_;
};

class JsonLinesWriter final : public RowWriter {
 public:
  explicit JsonLinesWriter(Output& out) : out_(out) {}

  void WriteHeader() override {}
  void Write(std::string_view cells) override {
    out_.Write("{", cells.substr(cells.empty() ? 0 : 1), "}\n");
  }

 private:
  Output& out_;
};

ParquetLayout LayoutOf(const Result& result, std::span<const ValueStatistics> seen,
                       uint64_t memory) {
  ParquetLayout layout{.order = result.order, .metadata = result.metadata, .memory = memory};
  for (size_t i = 0; i < result.columns.size(); ++i) {
    const Result::Column& column = result.columns[i];
    layout.fields.push_back(
        {column.name, column.stored_type, column.may_be_null, seen[i].InferType()});
  }
  return layout;
}

}  // namespace

ResultWriter::ResultWriter(Task& task, const Result& result, std::span<const ValueStatistics> seen,
                           Files files)
    : task_(task), result_(result), files_(files) {
  Output& out = task.part();
  if (result.is_verbatim) {
    rows_ = std::make_unique<LineWriter>(result.verbatim_header, out);
  } else if (result.format == FormatKind::kParquet) {
    rows_ = NewParquetWriter(LayoutOf(result, seen, MemoryFor(task, result)), out);
  } else if (result.format == FormatKind::kJsonLines) {
    rows_ = std::make_unique<JsonLinesWriter>(out);
  } else {
    rows_ = std::make_unique<CsvWriter>(result, out);
  }
}

void ResultWriter::Start() {
  if (files_ == Files::kChosen) return;
  // Only the formats that are known by their names get an extension.
  const bool is_named =
      result_.format == FormatKind::kJsonLines || result_.format == FormatKind::kParquet;
  if (files_ == Files::kParts && is_named) task_.part().AddExtension(ExtensionOf(result_.format));
  if (files_ == Files::kParts || task_.info().part == 0) rows_->WriteHeader();
  has_open_file_ = true;
}

void ResultWriter::Finish() {
  if (NeedsEnd(task_, result_, files_)) {
    task_.Report(rows_->EndPart());
  } else {
    EndFile();
  }
}

void ResultWriter::StartFile(std::string_view name) {
  EndFile();
  task_.part().StartFile(std::string(name).append(ExtensionOf(result_.format)));
  rows_->WriteHeader();
  has_open_file_ = true;
}

void ResultWriter::EndJoinedFile(std::span<const std::string> parts) { rows_->WriteFooter(parts); }

bool ResultWriter::NeedsEnd(const Task& task, const Result& result, Files files) {
  return result.format == FormatKind::kParquet && files == Files::kOne &&
         task.info().partitions > 1;
}

uint64_t ResultWriter::MemoryFor(const Task& task, const Result& result) {
  return result.format == FormatKind::kParquet ? std::min(task.info().memory / 2, 64 * kMiB) : 0;
}

void ResultWriter::EndFile() {
  if (!std::exchange(has_open_file_, false)) return;
  rows_->WriteFooter(std::array{rows_->EndPart()});
}

}  // namespace faro::table
