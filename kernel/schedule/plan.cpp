#include "kernel/schedule/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace weft {
namespace {

bool is_listed(const weft_place& place) { return place.space >= WEFT_INPUT_BLOCK; }

bool same(const weft_place& one, const weft_place& other) { return one.space == other.space && one.at == other.at; }

bool apart(const weft_place& one, const weft_place& other, Bytes length) {
  return one.space != other.space || std::abs(one.at - other.at) >= (is_listed(one) ? 1 : length);
}

}  // namespace

Plan::Plan(const Question& question, std::vector<weft_step> steps, Bytes scratch_bytes)
    : question_(question), steps_(std::move(steps)), scratch_bytes_(scratch_bytes) {}

Result<Ref<const Plan>> Plan::make(const Question& question, std::vector<weft_step> steps, Bytes scratch_bytes) {
  if (scratch_bytes < 0) return fail(MPI_ERR_INTERN, "it asks for {} bytes of scratch", scratch_bytes);
  const Ref<Plan> plan(new Plan(question, std::move(steps), scratch_bytes));
  std::vector<bool> in_flight(plan->steps_.size());
  for (std::size_t index = 0; index < in_flight.size(); ++index) {
    const weft_step& step = plan->steps_[index];
    if (step.action == WEFT_WAIT) {
      if (static_cast<std::size_t>(step.peer) >= index || !in_flight[step.peer]) {
        return fail(MPI_ERR_INTERN, "step {} waits for no transfer in flight", index);
      }
      in_flight[step.peer] = false;
    } else if (const char* fault = plan->admit(step)) {
      return fail(MPI_ERR_INTERN, "step {} {}", index, fault);
    }
    in_flight[index] = step.action == WEFT_SEND || step.action == WEFT_RECEIVE;
  }
  if (const auto left = std::ranges::find(in_flight, true); left != in_flight.end()) {
    return fail(MPI_ERR_INTERN, "step {} is never waited for", left - in_flight.begin());
  }
  return Ref<const Plan>(plan);
}

const char* Plan::admit(const weft_step& step) {
  const weft_question& asked = question_.fixed;
  if (step.action < WEFT_SEND || step.action > WEFT_COMBINE) return "has an unknown action";
  const bool transfers = step.action == WEFT_SEND || step.action == WEFT_RECEIVE;
  if (transfers && (step.peer < 0 || step.peer - asked.size >= asked.remote_size)) return "names no rank";
  if (step.action != WEFT_RECEIVE) {
    if (const char* fault = admit(step.from, step.length)) return fault;
  }
  if (step.action == WEFT_SEND) return nullptr;

  if (const char* fault = admit(step.to, step.length)) return fault;
  if (step.to.space == WEFT_INPUT || step.to.space == WEFT_INPUT_BLOCK) return "writes to the input";
  uses_[step.to.space].written = true;
  if (step.action == WEFT_COPY && !apart(step.to, step.from, step.length)) return "copies onto its own source";
  if (step.action != WEFT_COMBINE) return nullptr;

  if (const char* fault = admit(step.right, step.length)) return fault;
  if (asked.element_bytes == 0) return "combines in a collective that is no reduction";
  if (step.length % asked.element_bytes != 0) return "splits an element";
  for (const weft_place& place : {step.to, step.from, step.right}) {
    if (is_listed(place)) return "combines a listed block";
    if (place.space != WEFT_SCRATCH && place.at % asked.element_bytes != 0) return "splits an element";
    if (!same(place, step.to) && !apart(place, step.to, step.length)) return "combines ranges that partly overlap";
    uses_[place.space].combined = true;
  }
  return nullptr;
}

const char* Plan::admit(const weft_place& place, Bytes length) {
  if (place.space < WEFT_SCRATCH || place.space > WEFT_OUTPUT_BLOCK) return "names an unknown space";
  if (place.at < 0 || length < 0) return "has a negative offset or length";
  if (is_listed(place)) {
    const auto& sizes = place.space == WEFT_INPUT_BLOCK ? question_.listed.input_sizes : question_.listed.output_sizes;
    return place.at < std::ssize(sizes) && sizes[place.at] == length ? nullptr : "does not cover one listed block";
  }
  const weft_question& asked = question_.fixed;
  const std::array<Bytes, 3> sizes{scratch_bytes_, asked.input_blocks == 0 ? asked.input_bytes : 0,
                                   asked.output_blocks == 0 ? asked.output_bytes : 0};
  if (length > sizes[place.space] - place.at) return "goes beyond its buffer";
  Bytes& grain = uses_[place.space].grain;
  grain = std::gcd(grain, std::gcd(place.at, length));
  return nullptr;
}

Bytes Plan::weight() const {
  const auto numbers =
      question_.listed.input_sizes.size() + question_.listed.output_sizes.size() + question_.listed.numbers.size();
  return static_cast<Bytes>(sizeof(Plan) + steps_.size() * sizeof(weft_step) + numbers * sizeof(Bytes));
}

}  // namespace weft
