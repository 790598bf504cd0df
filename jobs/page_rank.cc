// Ranks the nodes of a graph whose lines are edges, FROM TO. The output has NODE<TAB>RANK.

#include <faro/steps.h>

#include <algorithm>
#include <cctype>
#include <cmath>

struct Node {
  double rank = 1;
  double out_degree = 0;
};

using Text = std::string_view;
using Name = faro::Key<Text>;
using Edges = faro::Records<Name, Text>;
using Links = faro::Records<Name, std::vector<Text>>;
using Nodes = faro::Records<Name, Node>;
using Shares = faro::Records<Name, double>;

// Parses FROM and TO, separated by blanks, a tab or a comma. With a tab or comma, names may contain
// blanks.
std::tuple<Text, Text> ParseEdge(Text line) {
  std::optional<char> separator;
  if (line.find(',') != Text::npos) separator = ',';
  if (line.find('\t') != Text::npos) separator = '\t';
  auto edge = faro::TryParse<Text, Text>(line, separator);
  if (!edge) edge = faro::TryParse<Text, Text>(line);
  if (!edge) throw faro::BadRecord("an edge is two names, with blanks, a tab or a comma between");
  auto [from, to] = *edge;
  while (from.ends_with(' ')) from.remove_suffix(1);
  while (to.starts_with(' ')) to.remove_prefix(1);
  return {from, to};
}

bool IsNumber(Text name) {
  return std::ranges::all_of(name, [](char c) { return (c >= '0' && c <= '9') || c == '"'; });
}

bool IsCommonHeader(Text from, Text to) {
  std::string names = std::string(from) + "," + std::string(to);
  std::erase(names, '"');
  for (char& letter : names) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return names == "source,target" || names == "source,destination" || names == "src,dst" ||
         names == "from,to";
}

// Reads the edges, and tells a header from them: it has common column names, or it is a file's
// first edge and has no number, while all other edges have only numbers.
class EdgeReader {
 public:
  explicit EdgeReader(faro::Steps& job)
      : job_(&job),
        numeric_edges_(job.Total("numeric edges")),
        named_edges_(job.Total("named edges")),
        possible_headers_(job.Total("possible headers")) {}

  void operator()(faro::Lines& lines, Edges::Emitter& out) const {
    double numeric_count = 0;
    double named_count = 0;
    std::string path;
    for (const Text line : lines) {
      if (faro::Fields(line).empty() || line.starts_with('#')) continue;
      const auto [from, to] = ParseEdge(line);
      ++(IsNumber(from) && IsNumber(to) ? numeric_count : named_count);
      if (lines.path() != path) {
        path = lines.path();
        if (IsCommonHeader(from, to)) throw faro::BadRecord("these are column names, not an edge");
        if (!IsNumber(from) && !IsNumber(to)) possible_headers_.Add(1);
      }
      out.Emit({from}, to);
    }
    numeric_edges_.Add(numeric_count);
    named_edges_.Add(named_count);
  }

  // For a later step, which sees the totals of all maps.
  void CheckNoHeader() const {
    const double headers = possible_headers_.value();
    if (numeric_edges_.value() > 0 && headers > 0 && headers == named_edges_.value() &&
        headers <= job_->task().info().input_files) {
      throw faro::BadInput(
          "a file's first edge has names, but all other edges have numbers; if it is a header, "
          "pass "
          "--skip-lines 1 or start it with #, and otherwise move it below another edge");
    }
  }

 private:
  faro::Steps* job_;
  faro::Total numeric_edges_;
  faro::Total named_edges_;
  faro::Total possible_headers_;
};

int main(int argc, char** argv) {
  faro::Steps job(argc, argv, {.example = "edges.txt --rounds 50 --until 0.001 --output ranks"});
  const faro::Total change = job.Total("change");
  faro::Loop loop{.rounds = job.RequiredParam<uint32_t>("rounds", "How many rounds, up to 1000")};
  if (const auto delta = job.OptionalParam<double>("until", "Stop once ranks move less, in sum"))
    loop.until = [=] { return change.value() < *delta; };

  const EdgeReader reader(job);
  const auto edges = job.MapSplit<Edges>("edges", reader);
  const auto links = job.From(edges).Reduce<Links>("links", [&](auto& from, auto& out) {
    reader.CheckNoHeader();
    // Emits the targets in batches, since a node's out-degree is unbounded.
    for (bool has_more = from.Advance(); has_more;) {
      std::vector<std::string> batch;
      for (; has_more && batch.size() < 256; has_more = from.Advance())
        batch.emplace_back(from.current().value);
      out.Emit(from.key(), {batch.begin(), batch.end()});
    }
  });
  const auto start = job.From(links).Reduce<Nodes>("start", [](auto& from, auto& out) {
    Node node;
    for (const auto& batch : from) node.out_degree += static_cast<double>(batch.value.size());
    out.Emit(from.key(), node);
  });
  const auto ranked = job.Repeat(start, loop, [&](const Nodes& nodes) {
    const auto distribute_rank = [](Nodes::Group& node, Links::Group& batches,
                                    Shares::Emitter& out) {
      const Node from = node.begin()->value;
      for (const auto& batch : batches) {
        for (const Text to : batch.value) out.Emit({to}, from.rank / from.out_degree);
      }
    };
    const auto sum_shares = [=](Nodes::Group& node, Shares::Group& shares, Nodes::Emitter& out) {
      const Node previous = node.Advance() ? node.current().value : Node();
      double received = 0;
      for (const auto& share : shares) received += share.value;
      const double rank = 0.15 + 0.85 * received;
      change.Add(std::abs(rank - previous.rank));
      out.Emit(node.key(), {rank, previous.out_degree});
    };
    const auto shares = job.From(nodes, links).Reduce<Shares>("spread", distribute_rank);
    return job.From(nodes, shares.Combine(std::plus<>())).Reduce<Nodes>("sum", sum_shares);
  });
  job.From(ranked).Write("write", [](Nodes::Group& node, faro::Output& out) {
    out.Row(get<0>(node.key()), node.begin()->value.rank);
  });
  return job.Run();
}
