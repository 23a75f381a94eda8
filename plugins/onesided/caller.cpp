#include "plugins/onesided/caller.hpp"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

namespace weft::onesided {

Caller::~Caller() {
  for (const weft_type* type : types_) services.datatypes->release(type);
}

// `into` is null unless the record is answered.
std::byte* Caller::add(const Heading& heading, const weft_buffer* into, Bytes at, Bytes length) {
  outbox_.make_room(heading);
  const Bytes charged = charged_ + Outbox::size_of(heading) + length;
  if (into != nullptr) {
    answers_.push_back({*into, at, length, charged});
    if (into->layout != nullptr) services.datatypes->hold(into->layout);
    questioned_ = charged;
  }
  charged_ = charged;
  unconfirmed_ = into == nullptr || long_put_unconfirmed_;
  return outbox_.add(heading);
}

void Caller::signal(Kind kind, bool flag) {
  const weft_buffer nothing{};
  const bool answered = kind == Kind::flush || kind == Kind::unlock;
  if (answered) long_put_unconfirmed_ = false;
  add({kind, flag}, answered ? &nothing : nullptr, 0, 0);
  if (kind == Kind::lock || kind == Kind::fence) cleared_at_ = ticket().answers + 1;
}

std::byte* Caller::add_access(Kind kind, const Access& access, Bytes at, Bytes length, Bytes operand_size) {
  station_.made_requests = true;
  ask_if_due();
  Heading heading{kind, access.elements.layout != nullptr ? slot_of(access.elements.layout) : std::uint8_t{0}};
  if (access.how != nullptr) heading.name = access.how->name;
  const bool parted = has_part(heading);
  heading.size = sizeof(Bytes) + (parted ? sizeof(Part) : 0) + operand_size;
  heading.length = parted ? 0 : length;
  const bool answered = kind == Kind::get || kind == Kind::fetch;
  std::byte* body = add(heading, answered ? access.result : nullptr, at, answered ? length : 0);
  const Bytes offset = number_of(access.elements.address);
  return parted ? write(write(body, offset), Part{access.elements.size, at, length}) : write(body, offset + at);
}

Bytes Caller::request_part(const Access& access, Bytes at) {
  const Bytes length = whole_elements(access.length - at, longest_part, access.how != nullptr ? access.how->width : 1);
  const Bytes operand_size = access.operand == nullptr ? 0
                             : access.how != nullptr   ? access.how->operand_size(length)
                                                       : length;
  std::byte* operand = add_access(access.kind, access, at, length, operand_size);
  if (operand_size > 0) pack(*access.operand, at, operand, operand_size);
  return length;
}

void Caller::add_long(const Access& access) {
  // The target matches the data of puts in the order of their records.
  if (held_) send_held();
  const bool puts = access.kind == Kind::put;
  const bool unconfirmed_before = unconfirmed_;
  add_access(puts ? Kind::long_put : Kind::long_get, access, 0, access.length, 0);
  long_put_unconfirmed_ |= puts;
  // The arrival of a get's data confirms the get.
  unconfirmed_ = puts || unconfirmed_before;
}

weft_transfer* Caller::begin_transfer(const weft_buffer& local, bool puts) {
  // The request goes first, so that the data of a put finds its receive.
  outbox_.send(puts);
  weft_transfer* transfer = nullptr;
  const int error = puts ? services.teams->begin_send(&station_.team, &local, rank_, put_tag, &transfer)
                         : services.teams->begin_receive(&station_.team, &local, rank_, get_tag, &transfer);
  if (error != MPI_SUCCESS) give_up(services.teams->failure_text());
  return transfer;
}

weft_transfer* Caller::begin_long(const Access& access) {
  add_long(access);
  return begin_transfer(access.local(), access.kind == Kind::put);
}

void Caller::hold_long_put(const Access& access) {
  moves_.emplace_back();
  add_long(access);
  held_ = {*access.operand, ticket().moves - 1};
}

bool Caller::send_held() {
  const Held held = *std::exchange(held_, std::nullopt);
  moves_[held.move - moved_].transfer = begin_transfer(held.data, true);
  return true;
}

void Caller::request_long(const Access& access) {
  Move& move = moves_.emplace_back();
  move.transfer = begin_long(access);
}

void Caller::request_confirmed_put(const Access& access) {
  hold_long_put(access);
  signal(Kind::flush);
  send_held();
}

void Caller::bypass(const Access& access) {
  if (ticket().answers < cleared_at_) signal(Kind::flush);
  for (Bytes at = 0; at < access.length; at += WEFT_LARGEST_PAYLOAD) {
    moves_.push_back({nullptr,
                      {WEFT_ACCESS_NEW, access.kind == Kind::put ? WEFT_ACCESS_WRITE : WEFT_ACCESS_READ,
                       number_of(access.elements.address) + at, address_at(number_of(access.local().address) + at),
                       std::min<Bytes>(access.length - at, WEFT_LARGEST_PAYLOAD)}});
    end_of_bypass_ = ticket().moves;
  }
  start_bypasses();
}

void Caller::hold_back_bypasses() {
  cleared_at_ = ticket().answers + 1;
  // One of another thread's may have yet to start, and would wait for an answer that nobody asks for.
  if (moved_ < end_of_bypass_) signal(Kind::flush);
}

void Caller::start_bypasses() {
  if (!cleared()) return;
  for (started_ = std::max(started_, moved_); started_ < end_of_bypass_; ++started_) {
    weft_access& access = moves_[started_ - moved_].access;
    if (access.size == 0) continue;
    Description description{};
    if (station_.board.directory().read(rank_, description) == 0 || description.key.offer == 0) {
      access.state = WEFT_ACCESS_STALE;
      continue;
    }
    services.remote->start(station_.exposure, rank_, &description.key, &access);
    if (access.state == WEFT_ACCESS_NEW) return;
  }
}

bool Caller::advance_moves() {
  const std::uint64_t before = moved_;
  if (held_) send_held();
  start_bypasses();
  for (; !moves_.empty(); moves_.pop_front(), ++moved_) {
    auto& [transfer, access] = moves_.front();
    if (access.size > 0 && access.state >= WEFT_ACCESS_STALE) {
      // Doing a put or a get twice does no harm.
      const weft_buffer local = plain_buffer(access.local, std::exchange(access.size, 0));
      const bool puts = access.kind == WEFT_ACCESS_WRITE;
      transfer = begin_long({puts ? Kind::put : Kind::get, puts ? &local : nullptr, puts ? nullptr : &local, nullptr,
                             local.size, plain_buffer(address_at(access.offset), local.size)});
    }
    if (access.size > 0 && access.state != WEFT_ACCESS_DONE) break;
    if (services.teams->reap(&station_.team, &transfer, nullptr) == 0) break;
  }
  return moved_ != before;
}

bool Caller::take_answer(const Record& answer) {
  if (answers_.empty()) return false;
  const Answer& due = answers_.front();
  // A request that could not be served gets an empty one.
  if (answer.body.left != due.length && answer.body.left != 0) return false;
  if (answer.body.left > 0) unpack(due.into, due.at, answer.body.next, due.length);
  if (due.into.layout != nullptr) services.datatypes->release(due.into.layout);
  discharged_ = due.charged;
  answers_.pop_front();
  ++answered_;
  return true;
}

std::uint8_t Caller::slot_of(const weft_type* type) {
  if (auto* const known = std::ranges::find(types_, type); known != types_.end()) return known - types_.begin() + 1;
  constexpr Bytes usual_size = 512;
  std::vector<std::byte> form(usual_size);
  Bytes size = services.datatypes->serialize(type, form.data(), usual_size);
  if (size > usual_size) {
    form.resize(size);
    size = services.datatypes->serialize(type, form.data(), size);
  }
  if (size < 0) throw std::bad_alloc();

  const int index = next_slot_;
  next_slot_ = (index + 1) % type_slots;
  for (Bytes at = 0; at < size; at += longest_part) {
    const Bytes length = std::min(size - at, longest_part);
    Heading heading{Kind::define, at + length == size};
    heading.size = length;
    heading.length = index;
    ipc::copy(add(heading, nullptr, 0, 0), form.data() + at, length);
  }
  services.datatypes->hold(type);
  services.datatypes->release(std::exchange(types_[index], type));
  return index + 1;
}

}  // namespace weft::onesided
