// Checks a benchmark's output, with none of Faro's code: verify KIND INPUT OUTPUT...
// The output files must be in order, and together hold exactly the input's records.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

using Files = std::span<char*>;

void CheckCondition(bool condition, std::string_view message) {
  if (!condition) throw std::runtime_error(std::string(message));
}

void ForEachLine(const char* path, const std::function<void(std::string&)>& on_line) {
  std::ifstream file(path);
  if (!file.is_open()) throw std::runtime_error(std::string("cannot open ") + path);
  for (std::string line; std::getline(file, line);) on_line(line);
}

// `parse_key` normalizes a line and returns its key, or nullopt if the line is not a record. If
// `get_group` is set, each file is sorted independently, and no group may occur in two files.
template <class Key>
void CheckSorted(const char* input, Files outputs, std::optional<Key> (*parse_key)(std::string&),
                 std::string_view (*get_group)(std::string_view) = nullptr) {
  size_t hash_difference = 0;  // A sum of hashes does not depend on the order.
  ForEachLine(input, [&](std::string& line) {
    if (parse_key(line)) hash_difference += std::hash<std::string>()(line);
  });
  std::optional<Key> previous;
  std::unordered_map<std::string, const char*> file_by_group;
  for (const char* output : outputs) {
    if (get_group != nullptr) previous.reset();
    ForEachLine(output, [&](std::string& line) {
      if (std::optional<Key> key = parse_key(line)) {
        CheckCondition(previous <= key, "a record is out of order");
        CheckCondition(
            get_group == nullptr ||
                file_by_group.try_emplace(std::string(get_group(line)), output).first->second ==
                    output,
            "a group is in two parts");
        hash_difference -= std::hash<std::string>()(line);
        previous = std::move(key);
      }
    });
  }
  CheckCondition(hash_difference == 0, "the output records differ from the input records");
}

std::string_view GetFirstField(std::string_view line) {
  return line.substr(0, line.find_first_of(" ,"));
}

std::optional<std::pair<int, int>> ReadPair(std::string& line) {
  if (line.starts_with("--")) return {};
  const size_t separator_index = line.find_first_of(" \t");
  line.at(separator_index) = ' ';
  std::pair<int, int> pair;
  std::from_chars(line.data(), &line[separator_index], pair.first);
  std::from_chars(&line[separator_index + 1], line.data() + line.size(), pair.second);
  return pair;
}

// Returns a click's user, time, page and amount, or an empty vector for the header. Removes the
// quotes from `line`.
std::vector<std::string> ParseClickFields(std::string& line) {
  std::erase(line, '"');
  std::ranges::replace(line, '\t', ',');  // Streaming puts a tab after the key.
  std::vector<std::string> fields(1);
  for (const char c : line) c == ',' ? void(fields.emplace_back()) : fields.back().push_back(c);
  return line.starts_with("user_id,") ? std::vector<std::string>() : fields;
}

std::optional<std::string> ReadClick(std::string& line) {
  const std::vector<std::string> fields = ParseClickFields(line);
  return fields.empty() ? std::nullopt : std::optional(fields.at(0) + fields.at(1));
}

std::optional<std::string> ReadClickLatestFirst(std::string& line) {
  std::vector<std::string> fields = ParseClickFields(line);
  if (fields.empty()) return {};
  for (char& c : fields.at(1)) c = static_cast<char>(~c);
  return fields[0] + fields[1];
}

std::optional<std::pair<std::string, double>> ReadClickByTimeAndAmount(std::string& line) {
  std::vector<std::string> fields = ParseClickFields(line);
  if (fields.empty()) return {};
  return std::pair(fields.at(1), std::stod(fields.at(3)));
}

std::optional<std::string> ReadTerasort(std::string& line) { return line.substr(0, 10); }

void CheckCounts(const char* input, Files outputs) {
  std::unordered_map<std::string, int64_t> counts;
  std::ifstream file(input);
  for (std::string word; file >> word;) ++counts[word];
  for (const char* output : outputs) {
    ForEachLine(output, [&](const std::string& line) {
      const size_t tab = line.find('\t');
      const auto found = counts.find(line.substr(0, tab));
      CheckCondition(found != counts.end() && found->second == std::stoll(line.substr(tab + 1)),
                     "an output word count differs from the count in the input");
      counts.erase(found);
    });
  }
  CheckCondition(counts.empty(), "an input word is missing from the output");
}

}  // namespace

int main(int argc, char** argv) try {
  CheckCondition(argc >= 4, "usage: verify KIND INPUT OUTPUT...");
  const char* const input = argv[2];
  const Files outputs(argv + 3, argv + argc);
  const std::map<std::string, std::function<void()>> kinds = {
      {"pairs", [&] { CheckSorted(input, outputs, ReadPair, GetFirstField); }},
      {"clicks", [&] { CheckSorted(input, outputs, ReadClick); }},
      {"clicks-latest-first",
       [&] { CheckSorted(input, outputs, ReadClickLatestFirst, GetFirstField); }},
      {"clicks-typed", [&] { CheckSorted(input, outputs, ReadClickByTimeAndAmount); }},
      {"terasort", [&] { CheckSorted(input, outputs, ReadTerasort); }},
      {"words", [&] { CheckCounts(input, outputs); }},
  };
  kinds.at(argv[1])();
} catch (const std::exception& error) {
  fmt::print(stderr, "verify: {}\n", error.what());
  return 1;
}
