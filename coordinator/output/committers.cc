#include "coordinator/output/committers.h"

#include "common/fs/file_system.h"
#include "common/output/local_committer.h"
#include "coordinator/output/s3_committer.h"

namespace faro::coordinator {

const Committer& GetCommitter(std::string_view output) {
  static const LocalCommitter local;
  static const S3Committer s3;
  if (IsLocalPath(output)) return local;
  return s3;
}

}  // namespace faro::coordinator
