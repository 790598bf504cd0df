#pragma once

#include <map>
#include <string>

#include "common/fs/s3/client.h"
#include "common/fs/table_formats.h"

namespace faro::s3 {

// Rejects the objects of the table formats in table_formats.h. Use one instance per listing.
class TableFormatChecker {
 public:
  explicit TableFormatChecker(const Client& client) : client_(client) {}

  // Must be called for every object of the listing before the first CheckObject.
  void RecordObject(const std::string& url);
  // Throws kBadInput if `url`, which matches `pattern`, is in a table and outside its log.
  void CheckObject(const std::string& url, const std::string& pattern);

 private:
  // Searches the directories above `pattern`, which its listing does not cover.
  void ProbeAncestors(const std::string& pattern);

  const Client& client_;
  std::map<std::string, const TableFormatMarker*> markers_by_root_;
  bool has_probed_ = false;
};

}  // namespace faro::s3
