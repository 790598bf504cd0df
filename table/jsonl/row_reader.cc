#include "table/jsonl/row_reader.h"

#include "table/jsonl/prescan.h"
#include "table/jsonl/tokens.h"

namespace faro::table {
namespace {

std::vector<std::string_view> ListMemberPaths(const Projection& projection) {
  std::vector<std::string_view> paths;
  paths.reserve(projection.named.size());
  for (const Projection::NamedColumnRef& named : projection.named) paths.emplace_back(named.name);
  return paths;
}

// Writes any unescaped or minified text to `out`, and advances `out` past it.
Value ParseJsonValue(std::string_view json, char*& out) {
  if (json.empty()) return {};
  switch (json.front()) {
    case '"': {
      std::string_view text = json.substr(1, json.size() - 2);
      if (text.find('\\') != std::string_view::npos) {
        text = UnescapeJson(text, out);
        out += text.size();
      }
      return Value::MakeText(text);
    }
    case '{':
    case '[': {
      const std::string_view text = CompactJson(json, out);
      out += text.size();
      return Value::FromText(Value::Kind::kNested, text);
    }
    default:
      return ParseJsonAtom(json);
  }
}

}  // namespace

JsonRowReader::JsonRowReader(const Projection& projection, const TablePlan& plan)
    : LineRowReader(ResolveNamedJsonColumns(projection, plan.columns), GetLongJsonHint),
      finder_(ListMemberPaths(projection),
              NeedsAllMembers(projection) ? plan.columns : std::span<const Column>()),
      values_(finder_.found().size()) {}

void JsonRowReader::Parse(const FileRangeLines& line) {
  row_.error = finder_.Search(line, parser_);
  if (!row_.error.empty()) return;

  const std::span<const std::string_view> found = finder_.found();
  size_t size = 0;
  for (const std::string_view json : found) size += json.size();
  if (rewritten_.size() < size) rewritten_.Resize(size);

  char* out = rewritten_.data();
  for (size_t i = 0; i < found.size(); ++i) values_[i] = ParseJsonValue(found[i], out);
  row_.values = values_;
}

}  // namespace faro::table
