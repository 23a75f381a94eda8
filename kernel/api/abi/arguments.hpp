// The arguments of a call of another ABI, as a wrapper is to see them. Most are temporaries, which store what the
// wrapper has stored when they go. Null pointers and negative lengths are passed on, for the wrapper to report.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <string_view>

#include "kernel/request/status.hpp"
#include WEFT_DIALECT

// The functions have other names in C++, where mpi.h has given theirs to those of the standard ABI.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare
#define WEFT_ALSO_EXPORT(function, symbol, other) \
  decltype(function) also_##other asm(#other) __attribute__((alias(#symbol)))
// NOLINTEND(bugprone-macro-parentheses)

#define WEFT_ALLOCATING(call, ...)         \
  try {                                    \
    return code_of(__VA_ARGS__);           \
  } catch (const std::bad_alloc&) {        \
    return code_of(raise_no_memory(call)); \
  }

namespace weft::abi {

inline int code_of(int code) { return code == MPI_SUCCESS ? code : Error::out(code); }
// Keeps a call from becoming a jump: a report of what a rank waits in reads the name of the caller's frame. The
// callee must not be cold either, or the call moves to a part of the caller that has no name.
[[gnu::always_inline]] inline int after_return(int code) {
  asm volatile("");
  return code;
}
[[gnu::cold]] int raise_no_memory(const char* call);

// The lengths of arrays. They are 0 for a communicator that the wrapper will refuse.
int peer_count(MPI_Comm comm);
int source_count(MPI_Comm comm);
int destination_count(MPI_Comm comm);
bool has_rank(MPI_Comm comm, int rank);

template <class Rule, class T>
inline T* address(T* given) {
  return reinterpret_cast<T*>(Rule::in(reinterpret_cast<std::intptr_t>(given)));
}

template <class Rule, bool Reads>
class Variable {
 public:
  using Native = typename Rule::Native;

  // An enumeration is not the type of its rule.
  template <class Foreign>
  explicit Variable(Foreign* given) : given_(reinterpret_cast<typename Rule::Foreign*>(given)) {
    if (Reads && given != nullptr) value_ = before_ = Rule::in(*given_);
  }
  Variable(const Variable&) = delete;
  ~Variable() {
    if (value_ != before_) *given_ = Rule::out(value_);
  }

  operator Native*() { return given_ != nullptr ? &value_ : nullptr; }

 private:
  typename Rule::Foreign* given_;
  Native before_ = Rule::unset;
  Native value_ = Rule::unset;
};

template <class Rule>
using Out = Variable<Rule, false>;
template <class Rule>
using InOut = Variable<Rule, true>;

// Room for the translation of an array, on the stack unless it is long.
template <class T>
class Room {
 public:
  Room(const void* given, std::int64_t length) : length_(given != nullptr && length > 0 ? length : 0) {
    elements_ = given == nullptr ? nullptr : length_ > std::ssize(near_) ? new T[length_] : near_;
  }
  Room(const Room&) = delete;
  ~Room() {
    if (length_ > std::ssize(near_)) delete[] elements_;
  }

  operator T*() { return elements_; }

 protected:
  std::span<T> all() const { return {elements_, static_cast<std::size_t>(length_)}; }

 private:
  std::int64_t length_;
  T* elements_;
  T near_[2048 / sizeof(T)];  // NOLINT(bugprone-sizeof-expression): handles are pointers
};

template <class Rule>
class ArrayIn : public Room<typename Rule::Native> {
 public:
  ArrayIn(const typename Rule::Foreign* given, std::int64_t length) : Room<typename Rule::Native>(given, length) {
    for (auto& element : this->all()) element = Rule::in(*given++);
  }
};

template <class Rule>
class ArrayOut : public Room<typename Rule::Native> {
 public:
  ArrayOut(typename Rule::Foreign* given, std::int64_t length)
      : Room<typename Rule::Native>(given, length), given_(given) {
    for (auto& element : this->all()) element = Rule::unset;
  }
  ~ArrayOut() {
    for (const auto element : this->all()) {
      if (element != Rule::unset) *given_ = Rule::out(element);
      ++given_;
    }
  }

 private:
  typename Rule::Foreign* given_;
};

// An element of an array of requests. No call does anything to one but make it null, the only predefined request.
class RequestSlot {
 public:
  operator MPI_Request() const {
    if (Encoding::is_marked_request(handle_)) [[likely]] {
      return reinterpret_cast<MPI_Request>(Encoding::unmarked(handle_));
    }
    return handle_ == null ? MPI_REQUEST_NULL : nullptr;
  }
  bool operator==(MPI_Request request) const { return handle_ == Request::out(request); }
  RequestSlot& operator=(MPI_Request request) {
    if (request == MPI_REQUEST_NULL) handle_ = null;
    return *this;
  }

 private:
  static constexpr Request::Foreign null = named_request[0].foreign;

  Request::Foreign handle_;
};

// A copy, for those who need the standard's handles: hooks, and the record of what a rank waits for.
template <class Slot>
class RequestArray : public Room<MPI_Request> {
 public:
  RequestArray(Slot* given, std::int64_t length) : Room(given, length), given_(given) {
    for (MPI_Request& request : all()) request = *given++;
  }
  ~RequestArray() {
    if constexpr (!std::is_const_v<Slot>) std::ranges::copy(all(), given_);
  }

  operator std::span<const MPI_Request>() const { return all(); }

 private:
  Slot* given_;
};

inline bool is_ignored(const Status* status) { return reinterpret_cast<std::uintptr_t>(status) <= status_ignore; }

// The kernel stores the error of a status apart from the rest, which it stores whole.
inline void unset(MPI_Status& status) {
  status.MPI_SOURCE = Rank::unset;
  status.MPI_ERROR = Error::unset;
}

inline void store(const MPI_Status& from, Status& to) {
  if (from.MPI_ERROR != Error::unset) to.error = code_of(from.MPI_ERROR);
  if (from.MPI_SOURCE == Rank::unset) return;
  to.source = Rank::out(from.MPI_SOURCE);
  to.tag = Tag::out(from.MPI_TAG);
  to.set(size_of(from), was_cancelled(from));
}

// Field by field: a copy of the whole would have to wait for these stores.
inline void load(const Status& from, MPI_Status& to) {
  to.MPI_SOURCE = Rank::in(from.source);
  to.MPI_TAG = Tag::in(from.tag);
  to.MPI_ERROR = from.error == 0 ? MPI_SUCCESS : Error::in(from.error);
  set_size(to, from.size());
  set_cancelled(to, from.cancelled());
}

class StatusIn {
 public:
  explicit StatusIn(const Status* given) : present_(!is_ignored(given)) {
    if (present_) load(*given, status_);
  }

  operator MPI_Status*() { return present_ ? &status_ : nullptr; }

 protected:
  bool present_;
  MPI_Status status_;
};

class StatusInOut : public StatusIn {
 public:
  explicit StatusInOut(Status* given) : StatusIn(given), given_(given), error_(present_ ? status_.MPI_ERROR : 0) {}
  ~StatusInOut() {
    if (!present_) return;
    // A number that is no error code would not come back as it was.
    if (status_.MPI_ERROR == error_) status_.MPI_ERROR = Error::unset;
    store(status_, *given_);
  }

 private:
  Status* given_;
  int error_;
};

class StatusOut {
 public:
  explicit StatusOut(Status* given) : given_(given) { unset(status_); }
  StatusOut(const StatusOut&) = delete;
  ~StatusOut() {
    if (!is_ignored(given_)) store(status_, *given_);
  }

  operator MPI_Status*() { return is_ignored(given_) ? nullptr : &status_; }

 private:
  Status* given_;
  MPI_Status status_;
};

class StatusArray : public Room<MPI_Status> {
 public:
  StatusArray(Status* given, int length) : Room(is_ignored(given) ? nullptr : given, length), given_(given) {
    for (MPI_Status& status : all()) unset(status);
  }
  ~StatusArray() {
    Status* given = given_;
    for (const MPI_Status& status : all()) store(status, *given++);
  }

 private:
  Status* given_;
};

// For kernel/api/mpi/completion.hpp.
inline StatusOut as_native(Status* status) { return StatusOut(status); }
inline void make_empty(Status& given) {
  static constexpr Status empty{.source = any_source, .tag = any_tag};
  std::memcpy(&given, &empty, sizeof empty);
}
inline void amend(Status& given, auto write) {
  MPI_Status status;
  unset(status);
  write(status);
  store(status, given);
}
inline RequestArray<const RequestSlot> as_native(std::span<const RequestSlot> requests) {
  return {requests.data(), std::ssize(requests)};
}

// A string for a buffer that is smaller than the standard's. If it is too long it ends at the last `Break` that fits.
template <std::size_t NativeSize, std::size_t ForeignSize, char Break>
class Text {
 public:
  Text(char* given, int* length) : given_(given), length_(length) { text_[0] = '\0'; }
  Text(const Text&) = delete;
  ~Text() {
    if (given_ == nullptr) return;
    std::string_view text = text_.data();
    if (text.size() >= ForeignSize)
      text = text.substr(0, text.rfind(Break, ForeignSize - 1)).substr(0, ForeignSize - 1);
    given_[text.copy(given_, text.size())] = '\0';
    if (length_ != nullptr) *length_ = static_cast<int>(text.size());
  }

  operator char*() { return given_ != nullptr ? text_.data() : nullptr; }

 private:
  char* given_;
  int* length_;
  std::array<char, NativeSize> text_;
};

}  // namespace weft::abi
