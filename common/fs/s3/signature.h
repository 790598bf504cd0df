#pragma once

#include <absl/time/time.h>

#include "common/fs/s3/credentials.h"
#include "common/fs/s3/http.h"

namespace faro::s3 {

// Adds the headers of AWS Signature Version 4, which covers all headers that `request` has. The
// path and query of its address must be in canonical form.
//
// libcurl 7.88 cannot do this: it missorts a header whose name is a prefix of another's, such as
// x-amz-copy-source and x-amz-copy-source-range (https://github.com/curl/curl/pull/14370).
void SignRequest(HttpRequest& request, const Credentials& credentials, const std::string& region,
                 absl::Time timestamp);

// Returns the value of the header x-amz-content-sha256, which SignRequest requires.
std::string ComputeSha256Hex(std::string_view bytes);

}  // namespace faro::s3
