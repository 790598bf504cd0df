faro_library(faro_base
  SOURCES base/durable_file.cc base/error.cc base/file.cc base/folder.cc base/hash.cc base/hook.cc
          base/ids.cc base/machine.cc base/process.cc base/scratch_folder.cc base/signals.cc
          base/staged_result.cc base/text.cc
  LINKS fmt::fmt PkgConfig::xxhash PkgConfig::utf8proc Threads::Threads)

faro_library(faro_storage
  SOURCES storage/compress.cc storage/decompress.cc storage/input_files.cc storage/local_storage.cc
          storage/packed_data.cc
  LINKS faro_base faro_task_proto ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA PkgConfig::zstd)

faro_library(faro_data
  SOURCES data/byte_scan.cc data/line_reader.cc data/map_output_file.cc data/named_inputs.cc
          data/run_reader.cc data/run_writer.cc data/splits.cc
  LINKS faro_storage PkgConfig::highway)

faro_library(faro_ipc
  SOURCES ipc/job_process.cc ipc/message_socket.cc ipc/task_storage.cc
  LINKS faro_storage)

# No job links the rest.
faro_library(faro_s3
  SOURCES s3/client.cc s3/http.cc s3/input_objects.cc
  LINKS faro_storage CURL::libcurl pugixml OpenSSL::Crypto absl::strings)

faro_library(faro_rpc
  SOURCES rpc/address.cc rpc/blob_store.cc rpc/certificates.cc rpc/channel.cc
          rpc/coordinator_client.cc rpc/credentials.cc
          rpc/listener.cc rpc/server.cc rpc/shuffle_client.cc
  LINKS faro_base faro_services_proto OpenSSL::Crypto spdlog::spdlog absl::strings
        gRPC::grpc++_reflection)

faro_library(faro_status
  SOURCES status/figures.cc status/json.cc
  LINKS faro_base faro_cluster_proto nlohmann_json::nlohmann_json absl::strings absl::time)
