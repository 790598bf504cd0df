#include "jobs/table_join/options.h"

#include <array>
#include <tuple>
#include <utility>

namespace faro::table_join {

Options::Options(table::Command& command)
    : left{command.AddInput("left")}, right{command.AddInput("right")} {
  JobBase& job = command.job();
  left.input.ReadOwnFormat(job);
  right.input.ReadOwnFormat(job);
  for (const std::string& text :
       job.Params("on", "COLUMN[=RIGHT_COLUMN][:TYPE]: what must be equal; repeat it")) {
    const auto [left_slot, right_slot] = AddPair(job, "on", text);
    left.keys.push_back(left_slot);
    right.keys.push_back(right_slot);
  }
  const std::vector<std::string> asof =
      job.Params("asof", "COLUMN[=RIGHT_COLUMN][:TYPE]: take the last right row at or before it");
  if (asof.size() > 1) job.RejectParam("asof", "takes one column");
  if (!asof.empty()) std::tie(left.asof, right.asof) = AddPair(job, "asof", asof.front());
  if (left.keys.empty() && asof.empty()) {
    job.RejectParam("on", "is required: name a column that both sides have");
  }
  tolerance =
      table::Gap::Read(job, "tolerance", "With --asof: at most this long before, such as 5s");
  if (tolerance && asof.empty()) job.RejectParam("tolerance", "needs --asof");
  ReadKind(job);
  listed = table::ReadColumnList(job);

  // The other options name columns of the result, and so must wait for those of both sides.
  const table::InputOptions& given = command.input_options();
  using Rest = table::Input::Rest;
  const Rest of_shown_side = listed.empty() ? Rest::kValues : Rest::kNames;
  left.input.AddShown({}, of_shown_side);
  if (shows_right()) {
    right.input.AddShown({}, of_shown_side);
  } else if (!given.conditions.empty() || !given.types.empty() || !given.time_formats.empty()) {
    right.input.AddShown({}, Rest::kNames);
  }

  command.SetComputesColumns();
  if (command.ReadParts() && left.keys.empty()) job.RejectParam("parts", "needs --on");
  if (left.keys.empty()) job.options().required_reducers = 1;
}

void Options::ReadKind(JobBase& job) {
  struct Flag {
    Kind kind;
    std::string_view name;
    std::string_view help;
  };
  constexpr std::array<Flag, 4> kFlags = {{
      {Kind::kLeft, "left", "Also keep the left rows that have no partner"},
      {Kind::kFull, "full", "Also keep those of both sides"},
      {Kind::kSemi, "semi", "Only the left rows that have a partner, once each"},
      {Kind::kAnti, "anti", "Only the left rows that have none"},
  }};
  for (const Flag& flag : kFlags) {
    if (!job.Param(flag.name, false, flag.help)) continue;
    if (kind != Kind::kInner) job.RejectArguments("give one of --left, --full, --semi and --anti");
    kind = flag.kind;
  }
  if (kind == Kind::kFull && left.asof) job.RejectParam("full", "excludes --asof");
}

std::pair<table::Slot, table::Slot> Options::AddPair(JobBase& job, std::string_view option,
                                                     const std::string& text) {
  const size_t equals = table::FindOutsideQuotedName(text, "=");
  const table::KeySpec of_left = table::ReadColumn(job, option, text.substr(0, equals));
  const table::KeySpec of_right = equals == std::string::npos
                                      ? of_left
                                      : table::ReadColumn(job, option, text.substr(equals + 1));
  if (of_left.has_type && of_right.has_type && of_left.type != of_right.type) {
    job.RejectParam(option, "gives the two sides different types, which are never equal");
  }
  if (option == "asof" && (of_left.descending || of_right.descending)) {
    job.RejectParam(option, "takes no order");
  }

  table::KeySpec both{.descending = of_left.descending || of_right.descending};
  const table::InputOptions& given = left.input.options();
  for (const table::KeySpec& type : given.types) {
    if (type.column == of_left.column || type.column == of_right.column) both.SetType(type.type);
  }
  if (of_left.has_type || of_right.has_type) {
    both.SetType(of_left.has_type ? of_left.type : of_right.type);
  }

  const auto add = [&](table::Input& input, const table::KeySpec& named) {
    // A sample must read the keys as the maps do, and knows only these uses.
    const auto add_formats = [&](const std::string& name) {
      bool has_format = false;
      for (const table::InputOptions::TimeFormatOf& format : given.time_formats) {
        if (format.column.column != name) continue;
        input.AddTimeFormat({{.column = named.column, .position = named.position}, format.format});
        has_format = true;
      }
      return has_format;
    };
    if (&input == &left.input || !add_formats(named.column + "_right")) add_formats(named.column);
    table::KeySpec key = both;
    key.column = named.column;
    key.position = named.position;
    return input.Add(table::Use::Role::kKey, std::move(key));
  };
  return {add(left.input, of_left), add(right.input, of_right)};
}

}  // namespace faro::table_join
