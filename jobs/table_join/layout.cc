#include "jobs/table_join/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "common/base/text.h"

namespace faro::table_join {
namespace {

using Role = table::Use::Role;

// A column of one side, under the name that the user knows it by.
struct Source {
  const Side* side;
  size_t place;
  std::string name;
  std::optional<size_t> key;  // Which --on it is.
  bool is_shown = true;
  std::string inner;  // If it is a path inside the column: such as ".a.b".

  const table::Column& column() const { return side->input.plan().table.columns[place]; }
  table::Slot Add(table::Use use) const { return side->input.AddAt(place, std::move(use), inner); }
};

std::optional<size_t> KeyAt(const Side& side, size_t place) {
  for (size_t key = 0; key < side.keys.size(); ++key) {
    if (side.input.fields().PlaceOf(side.keys[key]) == place) return key;
  }
  return std::nullopt;
}

// The left's columns and then the right's, with those that are shown first.
std::vector<Source> ListSources(const Options& options) {
  std::vector<Source> sources;
  std::set<std::string> names;
  for (const Side* const side : {&options.left, &options.right}) {
    const std::vector<table::Column>& columns = side->input.plan().table.columns;
    std::set<std::string> own_names;
    for (const table::Column& column : columns) own_names.insert(column.name);
    for (size_t place = 0; place < columns.size(); ++place) {
      if (columns[place].is_hidden) continue;
      Source source{side, place, columns[place].name, KeyAt(*side, place)};
      if (side == &options.right) {
        const bool is_on_left =
            source.key && options.left.input.fields().PlaceOf(options.left.keys[*source.key]);
        source.is_shown = options.shows_right() && !is_on_left;
        if (names.contains(source.name)) {
          do {
            source.name += "_right";
          } while (names.contains(source.name) || own_names.contains(source.name));
          own_names.insert(source.name);
        }
      }
      sources.push_back(std::move(source));
    }
    for (const Source& source : sources) names.insert(source.name);
  }
  std::ranges::stable_partition(sources, &Source::is_shown);
  return sources;
}

// If the name is a path inside a column that may be nested, makes that a source too.
void AddInnerSource(const std::string& name, std::vector<Source>& sources) {
  if (std::ranges::count(sources, name, &Source::name) > 0) return;
  const auto outer = std::ranges::find_if(sources, [&](const Source& source) {
    const table::Value::Kind kind = source.column().kind;
    const bool may_nest =
        kind == table::Value::Kind::kMissing || kind == table::Value::Kind::kNested;
    return may_nest && name.starts_with(source.name + ".");
  });
  if (outer == sources.end()) return;
  sources.push_back({.side = outer->side,
                     .place = outer->place,
                     .name = name,
                     .is_shown = false,
                     .inner = name.substr(outer->name.size())});
}

std::string Folded(const std::string& name) {
  std::string folded;
  return FoldCase(name, folded) ? folded : name;
}

// A column as an option names it, and what the option says of it.
struct Found {
  const Source& source;
  table::KeySpec spec;
};

std::optional<Found> TryFind(const Options& options, std::span<const Source> sources,
                             const table::KeySpec& spec) {
  if (spec.has_type) {
    const auto literal = std::ranges::find(sources, spec.column_and_type, &Source::name);
    if (literal != sources.end()) return Found{*literal, {}};
  }
  auto found = std::ranges::find(sources, spec.column, &Source::name);
  const bool has_names = options.left.input.options().csv.header != TableFormat::Header::kNone;
  if (spec.position != 0 && spec.position <= sources.size() &&
      (found == sources.end() || !has_names)) {
    return Found{sources[spec.position - 1], spec};
  }
  if (found == sources.end()) {
    found = std::ranges::find(sources, Folded(spec.column),
                              [](const Source& source) { return Folded(source.name); });
  }
  if (found == sources.end()) return std::nullopt;
  return Found{*found, spec};
}

// Adds the columns that options name but neither side lists: paths inside nested columns, and any
// column of a side without records.
void AddUnlistedSources(const Options& options, std::vector<Source>& sources) {
  const Side* empty_side = nullptr;
  for (const Side* const side : {&options.left, &options.right}) {
    const bool is_listed = side == &options.left || options.shows_right() || options.listed.empty();
    if (is_listed && side->input.plan().table.columns.empty()) empty_side = side;
  }
  const auto add = [&](const table::KeySpec& spec) {
    AddInnerSource(spec.column, sources);
    if (empty_side == nullptr || spec.position != 0 || TryFind(options, sources, spec)) return;
    sources.push_back({.side = empty_side,
                       .place = empty_side->input.AddNullColumn(spec.column),
                       .name = spec.column,
                       .is_shown = false});
  };
  const table::InputOptions& given = options.left.input.options();
  for (const table::KeySpec& column : options.listed) add(column);
  for (const table::KeySpec& type : given.types) add(type);
  for (const auto& format : given.time_formats) add(format.column);
  for (const auto& condition : given.conditions) add(condition.column);
}

Found Find(const Options& options, std::span<const Source> sources, const table::KeySpec& spec,
           std::string_view option) {
  if (const std::optional<Found> found = TryFind(options, sources, spec)) return *found;

  constexpr size_t kMaxNamed = 50;
  std::vector<std::string> names;
  for (const Source& source : sources.first(std::min(sources.size(), kMaxNamed))) {
    names.push_back(QuoteText(source.name));
  }
  throw BadInput(fmt::format("{}: neither side has a column {}; they have {}", option,
                             QuoteText(spec.column), fmt::join(names, ", ")));
}

// With a key, the other side's; and if `by_name`, the right's column of a name that both have.
std::vector<const Source*> WithTwin(const Options& options, std::span<const Source> sources,
                                    const Source& source, bool by_name) {
  const auto own_name = [](const Source& each) { return each.column().name + each.inner; };
  std::vector<const Source*> twins = {&source};
  for (const Source& other : sources) {
    if (other.side == source.side) continue;
    const bool is_namesake = source.side == &options.left && own_name(other) == own_name(source);
    if (by_name ? is_namesake : source.key && other.key == source.key) twins.push_back(&other);
  }
  return twins;
}

void AddUsesOfOptions(const Options& options, std::span<const Source> sources) {
  const table::InputOptions& given = options.left.input.options();
  // Of two types for one column the first counts, so those that name it outright go first.
  for (const bool for_twins : {false, true}) {
    for (const table::KeySpec& type : given.types) {
      const Found found = Find(options, sources, type, "--type");
      for (const Source* const each : WithTwin(options, sources, found.source, true)) {
        if ((each != &found.source) != for_twins) continue;
        each->Add({Role::kTyped, found.spec});
      }
    }
  }
  const auto has_own_format = [&](const Source* source) {
    return std::ranges::any_of(given.time_formats, [&](const auto& format) {
      return &Find(options, sources, format.column, "--time-format-of").source == source;
    });
  };
  for (const table::InputOptions::TimeFormatOf& format : given.time_formats) {
    const Found found = Find(options, sources, format.column, "--time-format-of");
    for (const Source* const each : WithTwin(options, sources, found.source, true)) {
      if (each != &found.source && has_own_format(each)) continue;
      each->Add({Role::kTimeFormat, found.spec, format.format});
    }
  }
  for (table::Condition condition : given.conditions) {
    const Found found = Find(options, sources, condition.column, "--where");
    if (condition.MayCompareColumns() &&
        std::ranges::contains(sources, condition.value, &Source::name)) {
      condition.ThrowColumnValueError();
    }
    condition.column = found.spec;
    for (const Source* const each : WithTwin(options, sources, found.source, false)) {
      each->side->input.AddConditionAt(each->place, condition, each->inner);
    }
  }
}

// A column of the result. It has a slot if --columns names it.
struct Chosen {
  const Source* source;
  std::optional<table::Slot> slot;
};

std::vector<Chosen> Choose(const Options& options, std::span<const Source> sources) {
  std::vector<Chosen> chosen;
  for (const table::KeySpec& column : options.listed) {
    const Found found = Find(options, sources, column, "--columns");
    const Source& source = found.source;
    if (source.side == &options.right && !options.shows_right()) {
      throw BadInput(
          fmt::format("--columns: {} is the right's, and this join gives only the left's",
                      QuoteText(source.name)));
    }
    chosen.push_back({&source, source.Add({Role::kListed, found.spec})});
  }
  if (!chosen.empty()) return chosen;
  for (const Source& source : sources) {
    if (source.is_shown) chosen.push_back({&source});
  }
  return chosen;
}

// In a full join a key's column takes values of both sides, so both must give them decoded.
table::Field Decoded(const Side& side, size_t key, const table::Field& shown) {
  table::Field field = side.input.fields().Of(side.keys[key]);
  field.key.type = shown.key.type;
  field.key.has_type = shown.key.has_type;
  field.kind = shown.kind;
  return field;
}

// The right's key, for a left column that it fills. A Parquet column keeps its own type whatever
// --on says, and one value of text among its numbers or times would turn them all into text.
table::Field StandIn(const Side& right, size_t key, const table::Field& shown) {
  using Kind = table::Value::Kind;
  table::Field field = Decoded(right, key, shown);
  const table::KeySpec& on = right.input.uses()[right.keys[key]].spec;
  const bool shows_text = shown.kind == Kind::kText || shown.kind == Kind::kBytes;
  if (!shown.key.has_type && !shows_text && !on.is_text()) {
    const bool has_whole_times = on.is_truncated() && shown.kind != Kind::kDate;
    field.key.SetType(has_whole_times ? table::KeySpec::Type::kTime : on.type);
  }
  return field;
}

void CheckAsOf(const Options& options) {
  for (const Side* const side : {&options.left, &options.right}) {
    const table::Field field = KeyField(side->input, side->input.fields(), *side->asof);
    RequireType(field, "--asof");
    if (options.tolerance) options.tolerance->Check(field);
  }
}

}  // namespace

table::Field KeyField(const table::Input& input, const table::Fields& fields, table::Slot slot) {
  table::Field field = fields.Of(slot);
  const table::KeySpec& given = input.uses()[slot].spec;
  field.key.type = given.type;
  field.key.has_type = given.has_type;
  field.key.ignores_member_order = true;  // On both sides, whatever their formats.
  return field;
}

Layout LayOut(const Options& options, table::Result& result) {
  std::vector<Source> sources = ListSources(options);
  AddUnlistedSources(options, sources);
  AddUsesOfOptions(options, sources);
  if (options.left.asof) CheckAsOf(options);

  Layout layout;
  for (const auto& [source, slot] : Choose(options, sources)) {
    const bool is_right = source->side == &options.right;
    if (layout.runs.empty() || layout.runs.back().is_right != is_right) {
      layout.runs.push_back({.is_right = is_right, .first_column = result.columns.size()});
    }
    Layout::Run& run = layout.runs.back();
    const table::Fields fields = source->side->input.fields();
    table::Field& field =
        run.fields.emplace_back(slot ? fields.Of(*slot) : fields.At(source->place));
    std::optional<table::Field>& stand_in = run.stand_ins.emplace_back();
    if (options.keeps_lone_right() && !is_right && source->key) {
      stand_in = StandIn(options.right, *source->key, field);
      field = Decoded(options.left, *source->key, field);
    }
    table::Result::Column& column = result.Add(field);
    column.name = source->name;
    column.may_be_null = is_right ? options.keeps_lone_left() : options.keeps_lone_right();
  }
  // Both sides are empty, and Parquet needs a column.
  if (result.columns.empty() && result.format == table::FormatKind::kParquet) {
    result.columns.push_back({options.left.input.uses().back().spec.column});
  }
  return layout;
}

}  // namespace faro::table_join
