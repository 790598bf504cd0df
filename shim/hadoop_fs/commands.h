#pragma once

// The file commands. main.cc has the name and the syntax of each.

#include "shim/hadoop_fs/invocation.h"

namespace faro::hadoop_fs {

// copy.cc
void RunPut(Invocation& call);
void RunGet(Invocation& call);
void RunCp(Invocation& call);
void RunMv(Invocation& call);
void RunGetMerge(Invocation& call);

// create.cc
void RunMkdir(Invocation& call);
void RunTouchz(Invocation& call);

// inspect.cc
void RunStat(Invocation& call);
void RunTest(Invocation& call);

// list.cc
void RunLs(Invocation& call);
void RunDu(Invocation& call);

// print.cc
void RunCat(Invocation& call);
void RunText(Invocation& call);

// remove.cc
void RunRm(Invocation& call);

}  // namespace faro::hadoop_fs
