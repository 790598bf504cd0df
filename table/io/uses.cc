#include "table/io/uses.h"

#include <utility>

namespace faro::table {

Field Fields::Of(Slot slot) const {
  using enum Use::Role;
  const Use& use = uses_[slot];
  const Column column = ColumnOf(slot);
  KeySpec key = use.spec;
  key.has_type = false;
  key.type = KeySpec::Type::kText;

  const bool yields = use.role == kListed && FindTyped(column.name, kTyped);
  if (const std::optional<KeySpec::Type> own = OwnType(slot); own && !yields) {
    key.SetType(*own);
  } else if (const std::optional<Slot> typing = FindTyping(column.name, use.role)) {
    key.SetType(TypeFrom(*typing));
  }
  return Describe(slot, key, column, use.role == kListed || use.role == kShown);
}

std::vector<Field> Fields::Of(std::span<const Slot> slots) const {
  std::vector<Field> fields;
  for (const Slot slot : slots) fields.push_back(Of(slot));
  return fields;
}

Field Fields::At(size_t place) const {
  const Column& column = table_.all[place];
  const std::optional<Slot> typing = FindTyping(column.name, Use::Role::kListed);
  if (!typing) return Describe(uses_.size() + place, {}, column, true);
  KeySpec key;
  key.SetType(TypeFrom(*typing));
  return Describe(*typing, key, column, true);  // The value there is never a stored one.
}

std::vector<Field> Fields::Shown() const {
  std::vector<Field> fields;
  for (Slot slot = 0; slot < uses_.size(); ++slot) {
    if (uses_[slot].role == Use::Role::kListed) fields.push_back(Of(slot));
  }
  if (!fields.empty()) return fields;
  for (size_t place = 0; place < table_.all.size(); ++place) {
    if (!table_.all[place].is_hidden) fields.push_back(At(place));
  }
  return fields;
}

std::optional<size_t> Fields::PlaceOf(Slot slot) const { return ColumnOf(slot).column_index; }

Column Fields::ColumnOf(Slot slot) const {
  return slot < table_.named.size() ? table_.named[slot] : Column{.name = uses_[slot].spec.column};
}

std::optional<KeySpec::Type> Fields::OwnType(Slot slot) const {
  const KeySpec& spec = uses_[slot].spec;
  if (!spec.has_type || ColumnOf(slot).is_literal) return std::nullopt;
  return spec.type;
}

std::optional<Slot> Fields::FindTyped(const std::string& name, Use::Role role) const {
  for (Slot slot = 0; slot < uses_.size(); ++slot) {
    if (uses_[slot].role == role && OwnType(slot) && ColumnOf(slot).name == name) return slot;
  }
  return std::nullopt;
}

std::optional<Slot> Fields::FindTyping(const std::string& name, Use::Role role) const {
  using enum Use::Role;
  if (const std::optional<Slot> typed = FindTyped(name, kTyped)) return typed;
  if (const std::optional<Slot> listed = FindTyped(name, kListed)) return listed;
  const std::optional<Slot> key = FindTyped(name, kKey);
  if (!key || role == kKey) return std::nullopt;
  // How a key is ordered is no reason to change a value that has a type.
  const bool is_shown = role == kListed || role == kShown;
  if (is_shown && (table_.keeps_stored || uses_[*key].spec.is_text())) return std::nullopt;
  return key;
}

KeySpec::Type Fields::TypeFrom(Slot typing) const {
  const Use& use = uses_[typing];
  const bool cuts_for_itself = use.spec.is_truncated() && use.role != Use::Role::kTyped;
  return cuts_for_itself ? KeySpec::Type::kTime : use.spec.type;
}

Field Fields::Describe(size_t index, KeySpec key, const Column& column, bool is_shown) const {
  const bool is_csv = table_.format == FormatKind::kCsv;
  key.column = column.name;
  key.ignores_member_order = table_.format == FormatKind::kJsonLines;
  Field field{.index = index,
              .key = std::move(key),
              .formats = options_.value_formats,
              .kind = column.kind,
              .is_untyped = is_csv || column.is_untyped,
              .is_required = is_csv && !is_shown,
              .is_empty_null = is_csv};
  // Semicolons are the delimiter of the locales that write a point between thousands.
  field.formats.may_have_thousands_points = is_csv && table_.delimiter == ';' &&
                                            field.formats.number.decimal_mark == '.' &&
                                            field.formats.number.thousands.empty();
  if (field.key.has_type) {
    const Value own{.kind = column.kind};
    const bool is_such = (field.key.type == KeySpec::Type::kNumber && own.is_number()) ||
                         (field.key.type == KeySpec::Type::kTime && own.is_time());
    if (!is_such) field.kind = GetValueKind(field.key.type);
  } else if (is_shown && table_.keeps_stored) {
    field.stored_type = column.raw_type;
  }
  std::vector<std::string> own_times;
  for (Slot slot = 0; slot < uses_.size(); ++slot) {
    if (uses_[slot].role == Use::Role::kTimeFormat && ColumnOf(slot).name == column.name) {
      own_times.push_back(uses_[slot].time_format);
    }
  }
  if (!own_times.empty()) field.formats.times = std::move(own_times);
  return field;
}

}  // namespace faro::table
