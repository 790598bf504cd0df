#pragma once

namespace faro::apply {

// Those of Python's pickle protocol 3 that Faro writes or reads. The module pickletools has their
// meanings.
enum class Opcode : unsigned char {
  kProtocol = 0x80,
  kStop = '.',
  kMark = '(',
  kPop = '0',
  kGlobal = 'c',
  kReduce = 'R',
  kPut4 = 'r',
  kGet1 = 'h',
  kGet4 = 'j',

  kNone = 'N',
  kTrue = 0x88,
  kFalse = 0x89,
  kUnsigned1 = 'K',
  kUnsigned2 = 'M',
  kSigned4 = 'J',
  kLong1 = 0x8a,
  kLong4 = 0x8b,
  kFloat = 'G',
  kText = 'X',
  kBytes1 = 'C',
  kBytes4 = 'B',

  kTuple = 't',
  kTupleOfOne = 0x85,
  kTupleOfTwo = 0x86,
  kEmptyList = ']',
  kAppend = 'a',
  kAppends = 'e',
  kEmptyDict = '}',
  kSetItems = 'u',
};

}  // namespace faro::apply
