// `weft top`.
#include <poll.h>

#include <climits>
#include <cmath>

#include "tools/weft/commands.hpp"
#include "tools/weft/top_view.hpp"

namespace weft::tools {
namespace {

using ipc::Nanoseconds;

// The ranks go on measuring for so many seconds beyond an interval, which covers the agent's wait for a stopped one.
constexpr int spare_seconds = 4;
// A screen is not left blank for longer.
constexpr Nanoseconds first_interval = 500 * ipc::millisecond;

class Watch {
 public:
  Watch(RunningJob job, double seconds)
      : job_(std::move(job)),
        interval_(std::llround(seconds * ipc::second)),
        lease_(static_cast<int>(std::ceil(seconds)) + spare_seconds) {}

  pid_t pid() const { return job_.pid; }
  // It can be read between two samples only if the job has ended.
  int socket() const { return job_.socket.get(); }
  Nanoseconds next_due() const { return sampled_at_ + interval_; }
  // Null until there have been two samples.
  const JobRates* rates() const { return rates_ ? &*rates_ : nullptr; }

  // Says whether the job still runs.
  Result<bool> sample() {
    Result<JobReport> report = ask_for_report(job_, lease_);
    if (!report) return has_ended() ? Result<bool>(false) : report.error();
    sampled_at_ = ipc::now();
    const JobReport earlier = std::exchange(latest_, report.take());
    if (earlier.job) rates_.emplace(earlier, latest_);
    return true;
  }

  void wait() const {
    pollfd end{socket(), POLLIN, 0};
    const timespec timeout = ipc::to_timespec(std::max<Nanoseconds>(next_due() - ipc::now(), 0));
    ppoll(&end, 1, &timeout, nullptr);
  }

 private:
  bool has_ended() const {
    pollfd end{socket(), 0, 0};
    return poll(&end, 1, 0) > 0;
  }

  RunningJob job_;
  Nanoseconds interval_;
  int lease_;
  Nanoseconds sampled_at_ = 0;
  JobReport latest_;
  std::optional<JobRates> rates_;
};

// These two say whether the job still runs.

Result<bool> print_frames(Watch& watch, int count, Format format) {
  for (int frame = 0; frame < count; ++frame) {
    watch.wait();
    if (!WEFT_TRY(watch.sample())) return false;
    const std::string text = format == Format::json ? as_json(watch.pid(), *watch.rates())
                                                    : (frame > 0 ? "\n" : "") + as_text(watch.pid(), *watch.rates());
    if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
      return fail(MPI_ERR_IO, "cannot write the output: {}", std::strerror(errno));
    }
  }
  return true;
}

Result<bool> show_live(Watch& watch) {
  Screen screen;
  TopView view;
  for (Nanoseconds due = std::min(watch.next_due(), ipc::now() + first_interval);;) {
    Screen::show(watch.rates() != nullptr ? view.lines(watch.pid(), *watch.rates(), Screen::size())
                                          : std::vector<Line>{{fmt::format("Measuring job {}", watch.pid())}});
    if (const std::optional<std::string> keys = screen.wait(due, watch.socket())) {
      if (!view.take_keys(*keys)) return true;
    } else if (WEFT_TRY(watch.sample())) {
      due = watch.next_due();
    } else {
      return false;
    }
  }
}

}  // namespace

Result<> show_top(int process, const TopOptions& options, Format format) {
  Watch watch(WEFT_TRY(find_job(process)), options.interval);
  const bool live = format == Format::text && !options.count && Screen::is_available();
  const int count = options.count == 0 ? INT_MAX : options.count.value_or(1);
  if (WEFT_TRY(watch.sample()) && WEFT_TRY(live ? show_live(watch) : print_frames(watch, count, format))) return {};
  if (watch.rates() == nullptr) return fail(MPI_ERR_OTHER, "job {} has ended before it could be measured", watch.pid());
  if (format == Format::text) fmt::print("Job {} has ended\n", watch.pid());
  return {};
}

}  // namespace weft::tools
