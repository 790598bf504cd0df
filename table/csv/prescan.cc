// A range's metadata is the result of ScanCsv, followed by a FileStart if the range starts a file
// that differs from the task's earlier files.

#include "table/csv/prescan.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "faro/value.h"
#include "table/column_names.h"

namespace faro::table {
namespace {

struct NamedColumn {
  std::string label;
  size_t field_index = 0;
};

struct FileHeader {
  std::string file;
  std::string text;        // Empty if the files have no header.
  uint64_t signature = 0;  // A hash of the properties that must match between files.
  char line_end = '\n';
  bool has_byte_order_mark = false;
  char delimiter = ',';
  std::vector<NamedColumn> named;
  std::vector<std::string> names;  // All column names, if the projection reads their values.
};

struct FileStart {
  std::string comments;
  std::optional<FileHeader> header;
};

using FileHeaderCodec =
    ValueCodec<std::tuple<std::string, std::string, uint64_t, char, bool, char>>;
using NamedColumnCodec = ValueCodec<std::tuple<std::string, size_t>>;

std::string EncodeFileStart(const FileStart& start) {
  Encoder out;
  ValueCodec<std::string>::Encode(start.comments, out);
  if (const std::optional<FileHeader>& header = start.header) {
    FileHeaderCodec::Encode({header->file, header->text, header->signature, header->line_end,
                             header->has_byte_order_mark, header->delimiter},
                            out);
    for (const NamedColumn& column : header->named) {
      NamedColumnCodec::Encode({column.label, column.field_index}, out);
    }
    for (const std::string& name : header->names) ValueCodec<std::string>::Encode(name, out);
  }
  return std::string(out.bytes());
}

FileStart DecodeFileStart(std::string_view bytes, size_t named_column_count) {
  std::string scratch;
  Decoder in(bytes, scratch);
  FileStart start{.comments = ValueCodec<std::string>::Decode(in)};
  if (in.remaining() == 0) return start;

  FileHeader& header =
      start.header.emplace(std::make_from_tuple<FileHeader>(FileHeaderCodec::Decode(in)));
  for (size_t column = 0; column < named_column_count; ++column) {
    header.named.push_back(std::make_from_tuple<NamedColumn>(NamedColumnCodec::Decode(in)));
  }
  while (in.remaining() > 0) header.names.push_back(ValueCodec<std::string>::Decode(in));
  return start;
}

uint64_t ComputeHeaderSignature(const TableLayout& layout) {
  Encoder signature;
  // With a single-name header, each file's own rows determine its delimiter.
  if (layout.names.size() != 1) {
    signature.Append({&layout.dialect.delimiter, layout.dialect.has_delimiter ? 1U : 0U});
  }
  std::string folded;
  for (const std::string& name : layout.names) {
    signature.AppendTerminated(FoldCase(name, folded) ? folded : name);
  }
  for (const size_t column : layout.columns) signature.AppendBigEndian(column);
  return HashBytes(signature.bytes());
}

// Whether files may differ, because a reader can resolve each of `names` by name in every file.
bool CanResolveColumnsByName(const CsvRequest& request, const std::vector<std::string>& names) {
  if (!request.only_lists_remaining || names.empty()) return false;
  std::set<std::string_view> seen;
  return std::ranges::all_of(names, [&](const std::string& name) {
    return !name.empty() && ParseColumnPosition(name) == 0 && seen.insert(name).second;
  });
}

// `lines` must not contain an empty line.
std::string ReplaceLineTerminators(std::string_view lines, std::string_view terminator) {
  std::string replaced;
  while (!lines.empty()) {
    const size_t end = lines.find_first_of("\r\n");
    replaced.append(lines.substr(0, end)).append(terminator);
    lines.remove_prefix(std::min(lines.find_first_not_of("\r\n", end), lines.size()));
  }
  return replaced;
}

// Whether the input is a pipe that has nothing but blank lines.
bool IsEmptyPipe(const FileRange& file_range, const CsvLayout& layout) {
  return layout.is_empty && layout.comments.empty() && layout.comment_rows == 0 &&
         (file_range.skip_lines == 0 || file_range.file_size == 0) &&
         (file_range.name == "stdin" || file_range.name == "/dev/stdin" ||
          file_range.name.starts_with("/dev/fd/") || file_range.name.starts_with("/proc/self/fd/"));
}

[[noreturn]] void ThrowHeaderMismatchError(const FileHeader& header, const FileHeader& first,
                                           const TableFormat& options) {
  if (options.header == TableFormat::Header::kNone) {
    throw BadInput(fmt::format(
        "{}: the detected delimiter differs from that of {}; specify it with --delimiter",
        header.file, first.file));
  }
  throw BadInput(fmt::format("{}: its header, {}, differs from that of {}, {}", header.file,
                             QuoteRow(header.text), first.file, QuoteRow(first.text)));
}

}  // namespace

Prescanner::Result CsvPrescanner::Prescan(const FileRange& file_range) {
  const CsvLayout layout = ReadCsvLayout(file_range, request_);
  if (IsEmptyPipe(file_range, layout) &&
      (request_.format.header == TableFormat::Header::kRequired || layout.blank_rows > 0)) {
    throw BadInput(
        fmt::format("{}: the input is empty or blank, and so has no header or rows; the command "
                    "that writes it may have failed",
                    file_range.name));
  }
  Result result{.range_metadata = ScanCsv(file_range, layout.dialect, layout.first_row)};
  if (file_range.begin > 0) return result;
  result.title_rows = layout.title_rows;

  FileStart start;
  const bool needs_preamble = request_.remaining_columns != Projection::RemainingColumns::kNone;
  if (needs_preamble && comments_sent_.insert(layout.comments).second)
    start.comments = layout.comments;
  const bool must_agree = needs_preamble && !CanResolveColumnsByName(request_, layout.names);
  const uint64_t signature = must_agree ? ComputeHeaderSignature(layout) : 0;
  if (!layout.is_empty && AdmitHeader(signature, layout.dialect.line_end)) {
    start.header = {.file = std::string(file_range.name),
                    .text = layout.header,
                    .signature = signature,
                    .line_end = layout.dialect.line_end,
                    .has_byte_order_mark = layout.has_byte_order_mark,
                    .delimiter = layout.dialect.delimiter};
    for (size_t column = 0; column < layout.columns.size(); ++column) {
      start.header->named.push_back({layout.GetColumnLabel(column), layout.columns[column]});
    }
    for (size_t field_index = 0; request_.reads_all_values() && field_index < layout.width;
         ++field_index) {
      start.header->names.push_back(layout.GetColumnName(field_index));
    }
  }
  if (start.header || !start.comments.empty()) result.range_metadata += EncodeFileStart(start);
  return result;
}

bool CsvPrescanner::AdmitHeader(uint64_t signature, char line_end) {
  if (has_sent_mismatch_) return false;  // The plan task fails at that header, or earlier.
  if (!first_signature_) first_signature_ = signature;
  has_sent_mismatch_ = signature != *first_signature_;
  const bool is_new_line_end = line_ends_sent_.insert(line_end).second;
  return has_sent_mismatch_ || is_new_line_end;
}

TablePlan BuildCsvPlan(std::span<std::string> range_metadata_list, const CsvRequest& request) {
  ResolveCsv(range_metadata_list);
  std::optional<FileHeader> first;
  std::string comments;
  std::set<std::string> seen_comments;
  bool line_ends_differ = false;
  for (std::string& range_metadata : range_metadata_list) {
    if (range_metadata.size() == kCsvRangeMetadataSize) continue;
    const FileStart start =
        DecodeFileStart(std::string_view(range_metadata).substr(kCsvRangeMetadataSize),
                        request.format.columns.size());
    range_metadata.resize(kCsvRangeMetadataSize);

    if (seen_comments.insert(start.comments).second) comments += start.comments;
    if (!start.header) continue;
    if (!first) first = start.header;
    if (start.header->signature != first->signature) {
      ThrowHeaderMismatchError(*start.header, *first, request.format);
    }
    if (start.header->line_end != first->line_end) line_ends_differ = true;
  }

  TablePlan plan;
  if (first) {
    plan.delimiter = first->delimiter;
    plan.is_found_by_name = CanResolveColumnsByName(request, first->names);
    for (std::string& name : first->names) {
      plan.columns.push_back({.name = std::move(name), .kind = Value::Kind::kText});
    }
    for (size_t column = 0; column < first->named.size(); ++column) {
      const NamedColumn& named = first->named[column];
      plan.named.push_back(
          request.DescribeColumn(column, named.label, named.field_index, plan.columns.size()));
    }
  }
  if (request.remaining_columns == Projection::RemainingColumns::kNone) return plan;

  // A command may request values, and then write Row::bytes instead once it knows the delimiter.
  if (first && first->has_byte_order_mark) plan.header = kByteOrderMark;
  if (line_ends_differ) {
    plan.line_terminator = first->text.ends_with("\r\n") ? "\r\n" : std::string{first->line_end};
    comments = ReplaceLineTerminators(comments, plan.line_terminator);
  }
  plan.header += comments;
  if (first) plan.header += first->text;
  return plan;
}

}  // namespace faro::table
