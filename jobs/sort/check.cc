// Each task compares its records, the one after them, and the records where its files meet. The
// last task compares where one task's file meets another's.

#include "jobs/sort/check.h"

#include <faro/value.h>
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "jobs/sort/summary.h"
#include "table/io/key_reader.h"

namespace faro::sort {
namespace {

// A task's one report, however many files it has.
struct CheckReport {
  // Of the first record that starts a file, unless the file before it ended in this task.
  std::optional<std::string> first_key;
  std::string first_key_error;  // What to say if that is out of order.
  // The first disorder where two of the task's files meet. The last task raises it, so that it
  // names the earliest of all such.
  std::optional<std::string> error;
  std::optional<std::string> last_key;  // Of the last file that ended in this task.
};

using TextCodec = ValueCodec<std::string>;

void EncodeOptional(const std::optional<std::string>& text, Encoder& out) {
  ValueCodec<bool>::Encode(text.has_value(), out);
  if (text) TextCodec::Encode(*text, out);
}

std::optional<std::string> DecodeOptional(Decoder& in) {
  if (!ValueCodec<bool>::Decode(in)) return std::nullopt;
  return TextCodec::Decode(in);
}

std::string EncodeReport(const CheckReport& report) {
  Encoder out;
  EncodeOptional(report.first_key, out);
  TextCodec::Encode(report.first_key_error, out);
  EncodeOptional(report.error, out);
  EncodeOptional(report.last_key, out);
  return std::string(out.bytes());
}

CheckReport DecodeReport(std::string_view bytes) {
  std::string scratch;
  Decoder in(bytes, scratch);
  CheckReport report;
  report.first_key = DecodeOptional(in);
  report.first_key_error = TextCodec::Decode(in);
  report.error = DecodeOptional(in);
  report.last_key = DecodeOptional(in);
  return report;
}

bool InOrder(std::string_view before, std::string_view after, const Options& options) {
  return options.unique ? before < after : before <= after;
}

class SplitChecker {
 public:
  SplitChecker(table::Records& records, const Options& options)
      : options_(options), records_(records), keys_(records, options.keys) {}

  CheckReport Check() && {
    do {
      CheckFileRange();
    } while (records_.NextFileRange());
    return std::move(report_);
  }

 private:
  void CheckFileRange() {
    std::optional<std::string> previous;
    Encoder encoded;
    while (records_.NextInFileRange()) {
      encoded.Clear();
      if (!keys_.Append(encoded)) continue;
      const std::string_view key = encoded.bytes();
      if (previous && !InOrder(*previous, key, options_)) throw BadInput(DescribeDisorder());
      if (!previous && records_.is_at_top()) CheckFirstOfFile(key);
      if (records_.row().is_beyond_file_range) return;
      previous = key;
    }
    if (previous) report_.last_key = std::move(previous);
  }

  void CheckFirstOfFile(std::string_view key) {
    if (!report_.last_key) {
      report_.first_key = key;
      report_.first_key_error = DescribeDisorder();
    } else if (!report_.error && !InOrder(*report_.last_key, key, options_)) {
      report_.error = DescribeDisorder();
    }
  }

  std::string DescribeDisorder() const {
    return fmt::format("{}: this record is out of order{}: {}", records_.Place(),
                       options_.unique ? ", or repeats a key" : "",
                       table::QuoteRow(records_.Line()));
  }

  const Options& options_;
  table::Records& records_;
  const table::KeyReader keys_;
  CheckReport report_;
};

void CheckBetweenTasks(std::span<const std::string> reports, const Options& options) {
  std::optional<std::string> last_key;
  for (const std::string& bytes : reports) {
    const CheckReport report = DecodeReport(bytes);
    if (last_key && report.first_key && !InOrder(*last_key, *report.first_key, options)) {
      throw BadInput(report.first_key_error);
    }
    if (report.error) throw BadInput(*report.error);
    if (report.last_key) last_key = report.last_key;
  }
}

}  // namespace

void AddCheck(table::Command& command, const Options& options) {
  const auto check = [&](table::Records& records, RawEmitter& /*out*/) {
    command.Report(EncodeReport(SplitChecker(records, options).Check()));
  };
  command.Map(options.input, check, table::Records::Until::kFileEnd);
  command.Finish([&](const table::Command::Reports& reports) {
    CheckBetweenTasks(reports.of_maps, options);
    Summarize(command.job().task(), options, reports.inputs.front());
  });
}

}  // namespace faro::sort
