// Makes the table of schemas/bootstrap.h from a class that speaks to one kind of launcher, and fails by throwing.
#pragma once

#include <exception>
#include <span>
#include <stdexcept>
#include <string>

#include "schemas/bootstrap.h"

namespace weft::bootstrap {

// A Client is made from the host's services and the weft_launch that it fills in.
template <class Client>
class Calls {
 public:
  static const weft_bootstrap_calls* serve(const weft_host* host) {
    static constexpr weft_bootstrap_calls calls{open, describe, exchange, look_up, abort, close};
    host_ = host;
    return &calls;
  }

 private:
  static int attempt(auto action) noexcept try {
    action();
    return 0;
  } catch (const std::exception& failure) {
    host_->explain_failure(host_, failure.what());
    return -1;
  }

  static int open(weft_launch* launch) noexcept {
    return attempt([&] { client_ = new Client(*host_, *launch); });
  }

  static int describe(const weft_node_block** blocks, std::int32_t* count) noexcept {
    return attempt([&] {
      const std::span<const weft_node_block> all = client_->describe();
      *blocks = all.data();
      *count = static_cast<std::int32_t>(all.size());
    });
  }

  static int exchange(const char* card) noexcept {
    return attempt([&] { client_->exchange(card); });
  }

  static int look_up(std::int32_t leader, char* card) noexcept {
    return attempt([&] {
      const std::string found = client_->look_up(leader);
      card[found.copy(card, WEFT_CARD_SIZE - 1)] = '\0';
    });
  }

  // A launcher that has gone need not be told.
  static void abort(std::int32_t status) noexcept {
    attempt([&] { client_->abort(status); });
  }

  static void close() noexcept {
    attempt([] { client_->finalize(); });
    delete client_;
  }

  static constinit inline const weft_host* host_ = nullptr;
  static constinit inline Client* client_ = nullptr;
};

}  // namespace weft::bootstrap
