#include "kernel/request/escort.hpp"

#include "kernel/request/life_cycle.hpp"
#include "kernel/request/operation.hpp"

namespace weft {
namespace {

class Escorted final : public Operation {
 public:
  Escorted(Operation* inner, std::unique_ptr<Escort> escort) : escort_(std::move(escort)), inner_(inner) {}

  const Operation* inner() const { return inner_.get(); }

  Result<> start(Lane& lane) override {
    escort_->before_start();
    return inner_->start(lane);
  }
  Progress advance(Lane& lane, Driver driver) override { return inner_->advance(lane, driver); }
  void cancel(Lane& lane) override { inner_->cancel(lane); }
  Result<> finish(Status& status) override {
    const Result<> finished = inner_->finish(status);
    escort_->after_finish();
    return finished;
  }

 private:
  std::unique_ptr<Escort> escort_;  // outlives the operation, which may use its memory
  std::unique_ptr<Operation> inner_;
};

}  // namespace

void escort(Handle request, std::unique_ptr<Escort> escort) {
  if (request == RequestPool::finished_send) return escort->after_finish();
  Request& escorted = RequestPool::at(request);
  const std::lock_guard lock(*escorted.lane);
  escorted.operation = new Escorted(escorted.operation, std::move(escort));
}

const Operation* unescorted(const Operation* operation) {
  const auto* const escorted = dynamic_cast<const Escorted*>(operation);
  return escorted != nullptr ? escorted->inner() : operation;
}

}  // namespace weft
