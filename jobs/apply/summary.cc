#include "jobs/apply/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "jobs/apply/report.h"
#include "table/io/key_reader.h"

namespace faro::apply {
namespace {

void CheckTypesWereUsed(const Layout& layout, const table::Result& result) {
  for (const std::string& name : layout.unknown_typed) {
    const auto is_named = [&](const table::Result::Column& each) {
      return MayName(name, each.name);
    };
    if (std::ranges::any_of(result.columns, is_named)) continue;
    throw BadInput(fmt::format(
        "--type: neither the rows that are read nor the result has a column {}", QuoteText(name)));
  }
}

}  // namespace

void Summarize(Task& task, const Options& options, const Layout& layout,
               const table::Result& result, const table::Command::Reports& reports) {
  Failures failures;
  bool has_columns = false;
  for (const std::string& bytes : reports.of_transforms) {
    const Report report = Report::Decode(bytes);
    if (failures.groups == 0) failures.first = report.failures.first;
    failures.groups += report.failures.groups;
    has_columns = has_columns || !report.columns.empty();
  }
  if (has_columns) CheckTypesWereUsed(layout, result);
  if (failures.groups > 0) {
    task.AddNote(
        fmt::format("warning: set aside {} whose function raised an exception; the first is {}",
                    FormatQuantity(failures.groups, "group"), failures.first));
  }
  table::NoteNumericKeys(task, options.input, options.order, "--order", reports.inputs.front());
}

}  // namespace faro::apply
