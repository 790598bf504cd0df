#include <gmock/gmock.h>

#include "common/fs/s3/client.h"

namespace faro::s3 {
namespace {

// The client is stopped in advance, so that it cannot send a request.
TEST(S3, APartPastTheLimitNamesTheOptionThatDividesAResult) {
  std::stop_source stopped;
  stopped.request_stop();
  const Client client(stopped.get_token());
  EXPECT_THAT([&] { client.UploadPart("s3://data/sorted.csv", "id", kMaxParts + 1, "x"); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex("234.* GiB.*with --parts")));
}

}  // namespace
}  // namespace faro::s3
