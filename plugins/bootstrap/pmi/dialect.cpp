#include "plugins/bootstrap/pmi/dialect.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "plugins/bootstrap/pmi/connection.hpp"

namespace weft::pmi {
namespace {

std::string required(std::optional<std::string> value, const std::string& key) {
  if (!value) throw std::runtime_error(fmt::format("the launcher has no value for {}", key));
  return std::move(*value);
}

class Version1 final : public Dialect {
 public:
  Version1(Connection connection, weft_launch& launch)
      : connection_(std::move(connection)), store_(connection_.demand("get_my_kvsname", "my_kvsname")["kvsname"]) {
    launch.application = to_number(connection_.ask("get_appnum", "appnum")["appnum"]).value_or(-1);
    launch.universe_size = to_number(connection_.ask("get_universe_size", "universe_size")["size"]).value_or(0);
  }

  std::optional<std::string> process_mapping() override { return find("PMI_process_mapping"); }
  void put(const std::string& key, const std::string& value) override {
    connection_.demand(fmt::format("put kvsname={} key={} value={}", store_, key, value), "put_result");
  }
  void fence() override { connection_.demand("barrier_in", "barrier_out"); }
  std::string get(const std::string& key) override { return required(find(key), key); }
  void abort(int status) override { connection_.send(fmt::format("abort exitcode={}", status)); }
  void finalize() override { connection_.ask("finalize", "finalize_ack"); }

 private:
  std::optional<std::string> find(const std::string& key) {
    const Reply reply = connection_.ask(fmt::format("get kvsname={} key={}", store_, key), "get_result");
    return reply.succeeded() ? std::optional(std::string(reply["value"])) : std::nullopt;
  }

  Connection connection_;
  std::string store_;
};

class Version2 final : public Dialect {
 public:
  Version2(Connection connection, weft_launch& launch) : connection_(std::move(connection)) {
    connection_.speak_version_2();
    const char* const job = std::getenv("PMI_JOBID");
    const std::string job_field = job != nullptr ? fmt::format(" pmijobid={}", job) : "";
    const Reply reply = connection_.demand(fmt::format("fullinit{} pmirank={} threaded=FALSE", job_field, launch.rank),
                                           "fullinit-response");
    launch.application = to_number(reply["appnum"]).value_or(-1);
    launch.universe_size = to_number(job_attribute("universeSize").value_or("")).value_or(0);
    job_ = connection_.demand("job-getid", "job-getid-response")["jobid"];
  }

  std::optional<std::string> process_mapping() override { return job_attribute("PMI_process_mapping"); }
  void put(const std::string& key, const std::string& value) override {
    connection_.demand(fmt::format("kvs-put key={} value={}", key, value), "kvs-put-response");
  }
  void fence() override { connection_.demand("kvs-fence", "kvs-fence-response"); }
  std::string get(const std::string& key) override {
    return required(find(fmt::format("kvs-get jobid={} srcid=-1 key={}", job_, key), "kvs-get-response"), key);
  }
  void abort(int status) override {
    connection_.send(fmt::format("abort isworld=TRUE exitcode={} msg=MPI_Abort", status));
  }
  void finalize() override { connection_.ask("finalize", "finalize-response"); }

 private:
  std::optional<std::string> find(const std::string& command, std::string_view kind) {
    const Reply reply = connection_.ask(command, kind);
    const bool found = reply.succeeded() && (reply["found"] == "TRUE" || reply["found"] == "true");
    return found ? std::optional(std::string(reply["value"])) : std::nullopt;
  }

  std::optional<std::string> job_attribute(std::string_view key) {
    return find(fmt::format("info-getjobattr key={}", key), "info-getjobattr-response");
  }

  Connection connection_;
  std::string job_;
};

// A process that has no socket of its own must first say who it is.
void identify(Connection& connection, weft_launch& launch) {
  connection.demand(fmt::format("initack pmiid={}", number_in_variable("PMI_ID")), "initack");
  launch.size = connection.receive("set").number("size");
  launch.rank = connection.receive("set").number("rank");
  connection.receive("set");
}

}  // namespace

std::unique_ptr<Dialect> greet_launcher(int version, weft_launch& launch) {
  Connection connection;
  if (connection.through_port()) {
    identify(connection, launch);
  } else {
    launch.size = number_in_variable("PMI_SIZE");
    launch.rank = number_in_variable("PMI_RANK");
  }
  if (launch.rank < 0 || launch.rank >= launch.size) {
    throw std::runtime_error(fmt::format("there is no rank {} in a job of {}", launch.rank, launch.size));
  }
  const std::string greeting = fmt::format("init pmi_version={} pmi_subversion={}", version, version == 1 ? 1 : 0);
  const int offered = connection.ask(greeting, "response_to_init").number("pmi_version");
  if (offered == 1) return std::make_unique<Version1>(std::move(connection), launch);
  if (offered == 2) return std::make_unique<Version2>(std::move(connection), launch);
  throw std::runtime_error(fmt::format("the launcher speaks version {} of PMI", offered));
}

}  // namespace weft::pmi
