#include "table/io/output_options.h"

#include "table/compression.h"

namespace faro::table {

OutputOptions::OutputOptions(JobBase& job) {
  const std::string name = job.output().value_or("-");
  is_printed_ = name == "-";
  std::string extension = ExtensionOfName(name);
  if (const auto asked = job.OptionalParam<std::string>(
          "output-format", "csv, tsv, jsonl or parquet (default: by its name, or the input's)")) {
    extension = "." + *asked;
    is_from_name_ = false;
    if (!FormatOfExtension(extension)) {
      job.RejectParam("output-format", QuoteText(*asked) + " is not csv, tsv, jsonl or parquet");
    }
  }
  format_ = FormatOfExtension(extension);
  is_tsv_ = extension == ".tsv";
  if (asks_for_parquet() && is_printed_) {
    job.RejectParam("output-format", "Parquet is not printed; give it an --output");
  }

  std::string& compression = job.options().compression;
  compression = GetCompressionFromName(name);
  if (!compression.empty() && !CanWriteCompression(compression)) {
    job.RejectParam("output", "can be compressed as .gz, .zst or .bz2, but not as ." + compression);
  }
}

FormatKind OutputOptions::FormatFor(FormatKind input) const {
  if (format_) return *format_;
  const bool is_printed_parquet = input == FormatKind::kParquet && is_printed_;
  const bool can_be_written = input != FormatKind::kAccessLog && !is_printed_parquet;
  return can_be_written ? input : FormatKind::kCsv;
}

char OutputOptions::DelimiterFor(const InputPlan& input) const {
  if (is_tsv_) return '\t';
  if (input.files.format != FormatKind::kCsv) return ',';
  const char delimiter = input.table.delimiter;
  // The name of the output says nothing new if the input's has the same extension.
  if (!may_change_delimiter() || (is_from_name_ && input.has_csv_extension)) return delimiter;
  return delimiter == '\t' || delimiter == CsvDialect::kBlanks ? ',' : delimiter;
}

bool OutputOptions::KeepsFormat(FormatKind input) const {
  return input != FormatKind::kParquet && format_.value_or(input) == input;
}

}  // namespace faro::table
