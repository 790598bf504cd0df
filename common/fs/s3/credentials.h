#pragma once

#include "common/fs/s3/credential_sources.h"

// The credentials that all of a process's threads share.

namespace faro::s3 {

// Returns the cached credentials. Fetches them on the first call, and again from 5 minutes before
// they expire. While renewal fails, unexpired credentials remain in use. Throws as FetchCredentials
// does.
Credentials GetCachedCredentials(const std::stop_token& stop);

// Removes `rejected`, which S3 no longer accepts, from the cache, unless the cache has been renewed
// since.
void InvalidateCredentials(const Credentials& rejected);

}  // namespace faro::s3
