#include "table/io/formats.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "table/access_log/format.h"
#include "table/compression.h"
#include "table/csv/format.h"
#include "table/jsonl/format.h"
#include "table/parquet/format.h"

namespace faro::table {
namespace {

struct FormatNames {
  FormatKind kind;
  std::string_view name;
  std::string_view extension;
};

constexpr std::array<FormatNames, 4> kFormatNames = {{
    {FormatKind::kCsv, "csv", ".csv"},
    {FormatKind::kJsonLines, "jsonl", ".jsonl"},
    {FormatKind::kParquet, "parquet", ".parquet"},
    {FormatKind::kAccessLog, "access-log", ".log"},
}};

}  // namespace

std::string ExtensionOfName(std::string_view file) {
  while (file.ends_with('/')) file.remove_suffix(1);
  if (!GetCompressionFromName(file).empty()) file = file.substr(0, file.rfind('.'));
  std::string extension;
  FoldCase(file.substr(std::min(file.rfind('.'), file.size())), extension);
  return extension;
}

std::optional<FormatKind> FormatOfExtension(std::string_view extension) {
  if (extension == ".csv" || extension == ".tsv") return FormatKind::kCsv;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json")
    return FormatKind::kJsonLines;
  if (extension == ".parquet") return FormatKind::kParquet;
  return std::nullopt;
}

std::optional<FormatKind> FormatNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kFormatNames, name, &FormatNames::name);
  return found == kFormatNames.end() ? std::nullopt : std::optional(found->kind);
}

std::string_view NameOf(FormatKind kind) {
  return std::ranges::find(kFormatNames, kind, &FormatNames::kind)->name;
}

std::string_view ExtensionOf(FormatKind kind) {
  return std::ranges::find(kFormatNames, kind, &FormatNames::kind)->extension;
}

std::unique_ptr<Format> NewFormat(FormatKind kind, const TableFormat& csv) {
  switch (kind) {
    case FormatKind::kJsonLines:
      return NewJsonLinesFormat();
    case FormatKind::kParquet:
      return NewParquetFormat();
    case FormatKind::kAccessLog:
      return NewAccessLogFormat();
    default:
      return NewCsvFormat(csv);
  }
}

}  // namespace faro::table
