#pragma once

#include <string>

#include "common/rpc/credentials.h"

namespace faro::client {

// `faro login`. Opens the status page at `page_url` in a browser with a new session key, or with
// `print_url` prints the URL that contains the key.
void LoginCommand(const rpc::CredentialFiles& files, const std::string& page_url, bool print_url);

}  // namespace faro::client
