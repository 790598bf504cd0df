#include "table/parquet/page_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/parquet/thrift_io.h"

namespace faro::table::parquet {
namespace {

[[noreturn]] void ThrowInvalidPageHeaderError() {
  ThrowCorruptFileError("a page header is malformed");
}

uint32_t CheckNonNegative(int32_t number) {
  if (number < 0) ThrowInvalidPageHeaderError();
  return number;
}

void CopyKindSpecificFields(const wire::PageHeader& parsed, PageHeader& header) {
  switch (header.kind) {
    case PageHeader::Kind::kData:
      if (!parsed.__isset.data) ThrowInvalidPageHeaderError();
      header.entry_count = CheckNonNegative(parsed.data.entries);
      header.encoding = static_cast<Encoding>(parsed.data.encoding);
      header.repetition_encoding = static_cast<Encoding>(parsed.data.repetition_encoding);
      header.definition_encoding = static_cast<Encoding>(parsed.data.definition_encoding);
      break;
    case PageHeader::Kind::kDictionary:
      if (!parsed.__isset.dictionary) ThrowInvalidPageHeaderError();
      header.entry_count = CheckNonNegative(parsed.dictionary.entries);
      header.encoding = static_cast<Encoding>(parsed.dictionary.encoding);
      break;
    case PageHeader::Kind::kDataV2:
      if (!parsed.__isset.data_v2) ThrowInvalidPageHeaderError();
      header.entry_count = CheckNonNegative(parsed.data_v2.entries);
      header.encoding = static_cast<Encoding>(parsed.data_v2.encoding);
      header.repetitions_size = CheckNonNegative(parsed.data_v2.repetitions_size);
      header.definitions_size = CheckNonNegative(parsed.data_v2.definitions_size);
      header.is_compressed = !parsed.data_v2.__isset.is_compressed || parsed.data_v2.is_compressed;
      if (header.repetitions_size + header.definitions_size >
          std::min(header.size, header.uncompressed_size)) {
        ThrowInvalidPageHeaderError();
      }
      break;
  }
}

}  // namespace

PageHeader ReadPageHeader(RangeReader& range) {
  wire::PageHeader parsed;
  try {
    parsed = ReadStruct<wire::PageHeader>(std::make_shared<RangeTransport>(range));
  } catch (const thrift::TException&) {
    ThrowInvalidPageHeaderError();
  }
  PageHeader header{.kind = static_cast<PageHeader::Kind>(parsed.kind),
                    .size = CheckNonNegative(parsed.size),
                    .uncompressed_size = CheckNonNegative(parsed.uncompressed_size)};
  if (header.size > range.remaining()) {
    ThrowCorruptFileError(
        fmt::format("a page has size {}, but only {} bytes remain before the footer", header.size,
                    range.remaining()));
  }
  if (std::max(header.size, header.uncompressed_size) > kMaxPageSize) {
    throw ReadError(fmt::format("a page of {} bytes is larger than {} GiB",
                                std::max(header.size, header.uncompressed_size),
                                kMaxPageSize / kGiB));
  }
  if (parsed.__isset.checksum) header.checksum = parsed.checksum;
  CopyKindSpecificFields(parsed, header);
  return header;
}

std::string EncodePageHeader(const PageHeader& header) {
  wire::PageHeader wire_header;
  wire_header.kind = static_cast<int32_t>(header.kind);
  wire_header.size = static_cast<int32_t>(header.size);
  wire_header.uncompressed_size = static_cast<int32_t>(header.uncompressed_size);
  if (header.checksum) wire_header.__set_checksum(static_cast<int32_t>(*header.checksum));
  if (header.kind == PageHeader::Kind::kDictionary) {
    wire_header.__isset.dictionary = true;
    wire_header.dictionary.entries = static_cast<int32_t>(header.entry_count);
    wire_header.dictionary.encoding = static_cast<int32_t>(header.encoding);
  } else {
    wire_header.__isset.data = true;
    wire_header.data.entries = static_cast<int32_t>(header.entry_count);
    wire_header.data.encoding = static_cast<int32_t>(header.encoding);
    wire_header.data.repetition_encoding = static_cast<int32_t>(header.repetition_encoding);
    wire_header.data.definition_encoding = static_cast<int32_t>(header.definition_encoding);
  }
  return SerializeStruct(wire_header);
}

}  // namespace faro::table::parquet
