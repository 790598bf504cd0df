#pragma once

#include <cstdint>
#include <vector>

#include "faro/value.h"

namespace faro::table {

template <class T>
void EncodeList(const std::vector<T>& list, Encoder& out) {
  out.AppendBigEndian(static_cast<uint32_t>(list.size()));
  for (const T& element : list) ValueCodec<T>::Encode(element, out);
}

template <class T>
std::vector<T> DecodeList(Decoder& in) {
  std::vector<T> list(in.TakeBigEndian<uint32_t>());
  for (T& element : list) element = ValueCodec<T>::Decode(in);
  return list;
}

}  // namespace faro::table
