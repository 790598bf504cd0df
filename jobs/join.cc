// Joins users (id, name) with their orders (id, amount, item), the largest order first.
//
// The key sorts each user directly before their orders, so the reducer buffers only one name,
// regardless of the number of orders.

#include <faro/job.h>

namespace {

enum class Side : uint8_t { kUser, kOrder };
using Key = faro::Key<int64_t, Side, faro::Descending<double>>;
using Job = faro::Job<Key, std::string_view, faro::GroupBy<1>>;

void MapUser(const faro::TableRow& row, Job::Emitter& out) {
  const auto [id, name] = row.As<int64_t, std::string_view>();
  out.Emit({id, Side::kUser, 0.0}, name);
}

void MapOrder(const faro::TableRow& row, Job::Emitter& out) {
  const auto [id, amount, item] = row.As<int64_t, double, std::string_view>();
  out.Emit({id, Side::kOrder, amount}, item);
}

}  // namespace

int main(int argc, char** argv) {
  Job job(argc, argv,
          {.example = "--input users=users.csv --input orders=orders.csv --output out"});
  const auto unmatched_orders = job.Counter("orders_without_user");
  constexpr auto kHeader = faro::TableFormat::Header::kOptional;
  job.MapCsv("users", {{"id", "name"}, kHeader}, MapUser);
  job.MapCsv("orders", {{"id", "amount", "item"}, kHeader}, MapOrder);
  job.Reduce([&](Job::Group& group, faro::Output& out) {
    std::optional<std::string> name;  // A copy: a view is valid only for its record.
    for (const auto& [key, text] : group) {
      const auto [id, side, amount] = key;
      if (side == Side::kUser) {
        if (name && name != text)
          throw faro::BadInput("two users have the id " + std::to_string(id));
        name = text;
      } else if (name) {
        out.QuotedRow(id, *name, text, amount);
      } else {
        unmatched_orders.Add();
      }
    }
  });
  return job.Run();
}
