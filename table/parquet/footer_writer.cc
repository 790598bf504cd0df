// A serialized PartDescription is its Thrift-encoded row groups, followed by its Totals.

#include "table/parquet/footer_writer.h"

#include <fmt/core.h>

#include <utility>

#include "faro/errors.h"
#include "table/parquet/schema_elements.h"
#include "table/parquet/thrift_io.h"

namespace faro::table::parquet {
namespace {

void CheckFooterLimits(uint64_t size, uint64_t group_count) {
  if (size <= kMaxFooterSize && group_count <= kMaxRowGroups) return;
  throw BadInput(fmt::format(
      "the Parquet file would have more than {} row groups, or a footer of more than {} MiB; write "
      "several files, or larger row groups with more --memory",
      kMaxRowGroups, kMaxFooterSize / kMiB));
}

wire::Statistics BuildStatistics(const WrittenChunk& chunk) {
  wire::Statistics statistics;
  statistics.__set_nulls(static_cast<int64_t>(chunk.null_count));
  if (!chunk.bounds) return statistics;
  statistics.__set_min_value(chunk.bounds->min_value);
  statistics.__set_max_value(chunk.bounds->max_value);
  statistics.__set_is_min_value_exact(chunk.bounds->is_min_exact);
  statistics.__set_is_max_value_exact(chunk.bounds->is_max_exact);
  return statistics;
}

wire::ChunkDetails BuildChunkDetails(const WrittenChunk& chunk, const Leaf& leaf, int64_t offset) {
  wire::ChunkDetails details;
  details.physical = static_cast<int32_t>(leaf.node().type.physical_type);
  details.encodings = {static_cast<int32_t>(Encoding::kPlain),
                       static_cast<int32_t>(Encoding::kRle)};
  for (const Node* const node : leaf.path) details.path.push_back(node->name);
  details.codec = static_cast<int32_t>(Codec::kSnappy);
  details.entries = static_cast<int64_t>(chunk.entry_count);
  details.uncompressed_size = static_cast<int64_t>(chunk.uncompressed_size);
  details.size = static_cast<int64_t>(chunk.size);
  details.data_offset = offset + static_cast<int64_t>(chunk.dictionary_size);
  if (chunk.dictionary_size > 0) {
    details.encodings.push_back(static_cast<int32_t>(Encoding::kDictionary));
    details.__set_dictionary_offset(offset);
  }
  details.__set_statistics(BuildStatistics(chunk));
  return details;
}

void ShiftOffsets(int64_t distance, wire::RowGroupToWrite& group) {
  group.offset += distance;
  for (wire::ChunkToWrite& chunk : group.chunks) {
    chunk.details.data_offset += distance;
    chunk.details.dictionary_offset += distance;
  }
}

// Writes the footer's fields in order, and buffers only one list element at a time.
class FooterStream {
 public:
  explicit FooterStream(Output& out) : out_(out), protocol_(transport_) {
    protocol_.writeStructBegin("");
  }

  void WriteInt32(FooterField field, int32_t number) {
    protocol_.writeFieldBegin("", thrift::protocol::T_I32, field);
    protocol_.writeI32(number);
  }

  void WriteInt64(FooterField field, int64_t number) {
    protocol_.writeFieldBegin("", thrift::protocol::T_I64, field);
    protocol_.writeI64(number);
  }

  void WriteText(FooterField field, const std::string& text) {
    protocol_.writeFieldBegin("", thrift::protocol::T_STRING, field);
    protocol_.writeString(text);
  }

  void StartList(FooterField field, uint32_t count) {
    protocol_.writeFieldBegin("", thrift::protocol::T_LIST, field);
    protocol_.writeListBegin(thrift::protocol::T_STRUCT, count);
  }

  void WriteElement(const auto& element) {
    element.write(&protocol_);
    Flush();
  }

  void Finish() {
    protocol_.writeFieldStop();
    protocol_.writeStructEnd();
    Flush();
    out_.WriteHeader(ViewAsBytes(static_cast<uint32_t>(size_)));
    out_.WriteHeader(kMagic);
  }

 private:
  void Flush() {
    const std::string bytes = transport_->getBufferAsString();
    transport_->resetBuffer();
    size_ += bytes.size();
    CheckFooterLimits(size_, 0);
    out_.WriteHeader(bytes);
  }

  Output& out_;
  std::shared_ptr<MemoryTransport> transport_ = std::make_shared<MemoryTransport>();
  Protocol<MemoryTransport> protocol_;
  uint64_t size_ = 0;
};

void WriteSchema(const Node& root, FooterStream& footer) {
  uint32_t count = 0;
  ForEachElement(root, [&](const wire::SchemaElement& /*element*/) { ++count; });
  footer.StartList(kSchemaField, count);
  ForEachElement(root, [&](const wire::SchemaElement& element) { footer.WriteElement(element); });
}

void WriteKeyValues(std::span<const KeyValue> metadata, FooterStream& footer) {
  if (metadata.empty()) return;
  footer.StartList(kKeyValuesField, metadata.size());
  for (const auto& [key, value] : metadata) {
    wire::KeyValue pair;
    pair.key = key;
    if (value) pair.__set_value(*value);
    footer.WriteElement(pair);
  }
}

// Readers ignore the statistics unless the footer declares column orders.
void WriteColumnOrders(size_t leaf_count, FooterStream& footer) {
  wire::ColumnOrder order;
  order.__isset.by_type = true;
  footer.StartList(kColumnOrdersField, leaf_count);
  for (size_t i = 0; i < leaf_count; ++i) footer.WriteElement(order);
}

}  // namespace

void PartDescription::AddRowGroup(const FileDescription& file, uint64_t row_count,
                                  std::span<const WrittenChunk> chunks) {
  wire::RowGroupToWrite group;
  group.rows = static_cast<int64_t>(row_count);
  group.offset = static_cast<int64_t>(totals_.size);
  group.chunks.resize(chunks.size());
  for (size_t leaf = 0; leaf < chunks.size(); ++leaf) {
    wire::ChunkDetails& details = group.chunks[leaf].details;
    details = BuildChunkDetails(chunks[leaf], file.leaves[leaf], group.offset + group.size);
    group.size += details.size;
    group.uncompressed_size += details.uncompressed_size;
  }
  for (const SortingColumn& column : file.order) {
    wire::SortingColumn& written = group.order.emplace_back();
    written.leaf = static_cast<int32_t>(column.leaf);
    written.descending = column.descending;
    written.nulls_first = column.nulls_first;
    group.__isset.order = true;
  }
  groups_ += SerializeStruct(group);
  totals_.size += group.size;
  totals_.row_count += row_count;
  CheckFooterLimits(groups_.size(), ++totals_.group_count);
}

std::string PartDescription::SerializeAndReset() {
  groups_ += ViewAsBytes(std::exchange(totals_, {}));
  return std::exchange(groups_, {});
}

void PartDescription::WriteFooter(const FileDescription& file, std::span<const std::string> parts,
                                  Output& out) {
  const auto get_totals = [](std::string_view part) {
    return LoadUnaligned<Totals>(part.end() - sizeof(Totals));
  };
  Totals file_totals;
  for (const std::string& part : parts) {
    file_totals.row_count += get_totals(part).row_count;
    file_totals.group_count += get_totals(part).group_count;
  }
  CheckFooterLimits(0, file_totals.group_count);

  FooterStream footer(out);
  footer.WriteInt32(kVersionField, 1);
  WriteSchema(file.root, footer);
  footer.WriteInt64(kRowsField, static_cast<int64_t>(file_totals.row_count));
  footer.StartList(kRowGroupsField, file_totals.group_count);
  uint64_t start = kMagic.size();
  for (const std::string& part : parts) {
    const auto transport = MakeMemoryTransport(part);
    for (uint64_t remaining_count = get_totals(part).group_count; remaining_count > 0;
         --remaining_count) {
      auto group = ReadStruct<wire::RowGroupToWrite>(transport);
      ShiftOffsets(static_cast<int64_t>(start), group);
      footer.WriteElement(group);
    }
    start += get_totals(part).size;
  }
  WriteKeyValues(file.metadata, footer);
  // Java's reader must be able to parse this string before it uses the statistics of text columns.
  footer.WriteText(kCreatorField, "faro version " FARO_VERSION " (build " FARO_VERSION ")");
  WriteColumnOrders(file.leaves.size(), footer);
  footer.Finish();
}

}  // namespace faro::table::parquet
