#include "jobs/sort/file_names.h"

#include <fmt/core.h>
#include <utf8proc.h>
#include <xxhash.h>

#include <cstdint>

#include "table/value_text.h"

namespace faro::sort {
namespace {

constexpr size_t kLongestName = 200;

// Appends `text` with %XX for whatever could make it more than a part of a file's name.
void AppendForFileName(std::string_view text, std::string& name) {
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    const std::string_view reserved = name.empty() ? "/\\%=,~:*?\"<>|._-" : "/\\%=,~:*?\"<>|";
    const bool plain = size > 0 && utf8proc_category_string(code)[0] != 'C' &&
                       reserved.find(text.front()) == std::string_view::npos;
    if (plain) {
      name += text.substr(0, size);
    } else {
      name += fmt::format("%{:02X}", static_cast<uint8_t>(text.front()));
    }
    text.remove_prefix(plain ? size : 1);
  }
}

}  // namespace

void NameGroupFile(table::Records& records, std::span<table::FieldReader* const> keys,
                   std::string_view group, std::string& name) {
  name.clear();
  std::string scratch;
  for (table::FieldReader* const key : keys) {
    if (!name.empty()) name += ',';
    AppendForFileName(key->field.name(), name);
    name += '=';
    table::Value value = records.ValueOf(*key);
    if (key->field.key.is_truncated()) records.Read(*key, value);  // As its key has been.
    // The null of a typed format is another group than its empty text.
    if (value.is_null() && !key->field.is_untyped && key->field.key.is_text()) name += "~null";
    AppendForFileName(FormatValue(value, scratch).substr(0, kLongestName + 1), name);
  }
  if (name.size() > kLongestName) {
    size_t end = kLongestName;
    while ((name[end] & 0xc0) == 0x80) --end;  // Not inside a character.
    const XXH128_hash_t hash = XXH3_128bits(group.data(), group.size());
    name = fmt::format("{}~{:016x}{:016x}", name.substr(0, end), hash.high64, hash.low64);
  }
}

void ThrowFileNameClash(std::string_view name) {
  throw BadInput(fmt::format(
      "--file-per-group: two groups have the file name {}, since their keys differ only in type, "
      "as 1 and \"1\" do; give the key a type, such as :text",
      QuoteText(name)));
}

}  // namespace faro::sort
