#pragma once

// Thrift's compact protocol, with size limits. Only the files that convert between Thrift's structs
// and Faro's include this header.

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <memory>
#include <string>
#include <string_view>

#include "table/parquet/file_bytes.h"
#include "table/parquet/limits.h"
#include "table/parquet/metadata_types.h"
#include "table/schema.h"

namespace faro::table::parquet {

namespace thrift = apache::thrift;

class RangeTransport final : public thrift::transport::TVirtualTransport<RangeTransport> {
 public:
  explicit RangeTransport(RangeReader& range) : range_(range) {}

  // NOLINTNEXTLINE(readability-identifier-naming): Thrift calls it by this name.
  uint32_t read(uint8_t* buffer, uint32_t size) {
    range_.Read({reinterpret_cast<char*>(buffer), size});
    return size;
  }

 private:
  RangeReader& range_;
};

using MemoryTransport = thrift::transport::TMemoryBuffer;

// Thrift allocates a list before reading it, hence `max_list_size`. Thrift itself limits nesting to
// 64 levels.
template <class Transport>
class Protocol final : public thrift::protocol::TCompactProtocolT<Transport> {
 public:
  explicit Protocol(std::shared_ptr<Transport> transport, int32_t max_list_size = kMaxColumns)
      : thrift::protocol::TCompactProtocolT<Transport>(std::move(transport), kMaxFooterTextSize,
                                                       max_list_size) {}
};

// Throws thrift::TException if the bytes are not a valid `Struct`.
template <class Struct, class Transport>
Struct ReadStruct(const std::shared_ptr<Transport>& transport) {
  Protocol protocol(transport);
  Struct parsed;
  parsed.read(&protocol);
  return parsed;
}

// `bytes` must outlive the transport.
inline std::shared_ptr<MemoryTransport> MakeMemoryTransport(std::string_view bytes) {
  // The const_cast is safe: TMemoryBuffer does not write to a buffer that it only observes.
  return std::make_shared<MemoryTransport>(
      reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size());
}

template <class Struct>
std::string SerializeStruct(const Struct& value) {
  const auto transport = std::make_shared<MemoryTransport>();
  Protocol protocol(transport);
  value.write(&protocol);
  return transport->getBufferAsString();
}

// The numbers of the footer's fields.
enum FooterField : int16_t {
  kVersionField = 1,
  kSchemaField,
  kRowsField,
  kRowGroupsField,
  kKeyValuesField,
  kCreatorField,
  kColumnOrdersField,
  kEncryptionField,
};

}  // namespace faro::table::parquet
