// The flags are read by hand: both dialects allow one dash before a long name, which option libraries do not.
#include "tools/mpiexec/options.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/hosts.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr const char* help = R"(Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]
Runs an MPI job on this host. Options take one dash or two.

  -n N, -np N          start N ranks (default: one for each core)
  -wdir DIRECTORY      start this program there
  -x NAME[=VALUE]      set a variable; also -genv NAME VALUE
  -env NAME VALUE      set a variable for this program only
  --set NAME=VALUE     change a setting; `weft info` lists them
  --transport CHOICE   between nodes: NAME[@VERSION][:sidecar]
  --bind-to OBJECT     hwthread, core, l1cache, l2cache, l3cache, numa,
                       package or none (default: bind if the job fills the CPUs)
  --map-by RULE        OBJECT[:PE=N] or ppr:N:OBJECT[:PE=N]
  --report-bindings    print the CPUs of each rank
  -l, --tag-output     begin each line of output with its rank
  --timeout SECONDS    end the job after this time; also MPIEXEC_TIMEOUT
  --grace SECONDS      time that ranks get to act on a signal (default: 3)
  -H localhost[:N]     N slots; also -hosts, -hostfile FILE and -ppn N
  --version, --help

--oversubscribe, --allow-run-as-root and --mca NAME VALUE are not needed, and
are accepted. The exit status is that of the first rank to fail.
)";

Seconds parse_seconds(const std::string& text, std::string_view what) {
  constexpr double longest = 1e9;  // keeps a deadline within the clock's range
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(seconds >= 0)) {
    reject_usage("{} needs a number of seconds, not \"{}\"", what, text);
  }
  return Seconds(std::min(seconds, longest));
}

class Parser {
 public:
  explicit Parser(std::span<const char* const> arguments) : rest_(arguments) {}

  Options parse() {
    if (const char* timeout = std::getenv("MPIEXEC_TIMEOUT"); timeout && *timeout) {
      options_.timeout = parse_seconds(timeout, "MPIEXEC_TIMEOUT");
    }
    do {
      parse_application();
    } while (options_.answer.empty() && skip(":"));
    return std::move(options_);
  }

 private:
  void parse_application() {
    Application& application = options_.applications.emplace_back();
    while (!rest_.empty() && rest_[0][0] == '-' && !skip("--")) {
      parse_flag(application);
      if (!options_.answer.empty()) return;
    }
    while (!rest_.empty() && std::string_view(rest_[0]) != ":") application.command.push_back(next());
    if (application.command.empty()) reject_usage("no program to run. Try mpiexec -n 2 ./program, or mpiexec --help");
  }

  void parse_flag(Application& application) {
    flag_ = next();
    if (const std::size_t equals = flag_.find('='); equals != std::string::npos) {
      attached_value_ = flag_.substr(equals + 1);
      flag_.resize(equals);
    }
    if (!(application_flag(application) || placement_flag() || job_flag() || needless_flag())) {
      reject_usage("unknown option {}. mpiexec --help lists the options", flag_);
    }
    if (attached_value_) reject_usage("{} takes no value", flag_);
  }

  bool application_flag(Application& application) {
    if (is({"n", "np", "c"})) {
      application.ranks = parse_count(value(), flag_);
    } else if (is({"wdir", "wd"})) {
      application.directory = value();
    } else if (is({"path"})) {
      application.search_path = value();
    } else if (is({"env"})) {
      assign(application.variables);
    } else if (is({"x"})) {
      // A bare name asks to pass on a variable, as all are. Those before the first program reach the others too.
      Variables& variables = options_.applications.size() == 1 ? options_.variables : application.variables;
      if (const std::string text = value(); text.find('=') != std::string::npos) assign(variables, text);
    } else {
      return false;
    }
    return true;
  }

  bool placement_flag() {
    if (is({"bind-to"})) {
      options_.placement.parse_bind_to(value());
    } else if (is({"map-by"})) {
      options_.placement.parse_map_by(value());
    } else if (is({"cpus-per-proc", "cpus-per-rank"})) {
      options_.placement.cpus_per_rank = parse_count(value(), flag_);
    } else if (is({"use-hwthread-cpus"})) {
      options_.placement.threads_are_cpus = true;
    } else if (is({"report-bindings"})) {
      options_.report_bindings = true;
    } else if (is({"H", "host", "hosts"})) {
      if (const auto slots = parse_host_list(value()); !options_.slots) options_.slots = slots;
    } else if (is({"f", "hostfile", "machinefile"})) {
      if (const auto slots = parse_host_file(value()); !options_.slots) options_.slots = slots;
    } else if (is({"ppn", "N", "npernode", "perhost"})) {
      options_.slots = parse_count(value(), flag_);
    } else {
      return false;
    }
    return true;
  }

  bool job_flag() {
    if (is({"genv"})) {
      assign(options_.variables);
    } else if (is({"set"})) {
      assign(options_.settings, value());
    } else if (is({"transport"})) {
      options_.settings["transport"] = value();
    } else if (is({"l", "prepend-rank"})) {
      options_.label = Label::hydra;
    } else if (is({"tag-output"})) {
      options_.label = Label::open_mpi;
    } else if (is({"timeout"})) {
      options_.timeout = parse_seconds(value(), flag_);
    } else if (is({"grace"})) {
      options_.grace = parse_seconds(value(), flag_);
    } else if (is({"usize"})) {
      options_.universe_size = parse_count(value(), flag_);
    } else if (is({"h", "help"})) {
      options_.answer = help;
    } else if (is({"V", "version"})) {
      options_.answer = "mpiexec (Weft) " WEFT_VERSION "\n";
    } else {
      return false;
    }
    return true;
  }

  // Scripts written for other MPIs pass these. They ask for what Weft does anyway, or tune parts that it does not have.
  bool needless_flag() {
    if (is({"mca", "gmca", "omca", "prtemca", "pmixmca"})) {
      value();
      value();
    } else if (is({"genvlist", "envlist", "launcher", "bootstrap"})) {
      value();
    } else {
      return is({"oversubscribe", "allow-run-as-root", "genvall", "envall", "q", "quiet"});
    }
    return true;
  }

  bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, std::string_view(flag_).substr(flag_.starts_with("--") ? 2 : 1)) > 0;
  }

  std::string next() { return std::exchange(rest_, rest_.subspan(1))[0]; }

  bool skip(std::string_view word) {
    if (rest_.empty() || rest_[0] != word) return false;
    next();
    return true;
  }

  std::string value() {
    if (attached_value_) return *std::exchange(attached_value_, std::nullopt);
    if (rest_.empty()) reject_usage("{} needs a value", flag_);
    return next();
  }

  void assign(Variables& variables, const std::string& text) const {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) reject_usage("{} needs NAME=VALUE, not \"{}\"", flag_, text);
    variables[text.substr(0, equals)] = text.substr(equals + 1);
  }

  // Hydra takes both NAME VALUE and NAME=VALUE.
  void assign(Variables& variables) {
    std::string text = value();
    if (text.find('=') == std::string::npos) text += "=" + value();
    assign(variables, text);
  }

  std::span<const char* const> rest_;
  std::string flag_;
  std::optional<std::string> attached_value_;
  Options options_;
};

}  // namespace

Options parse_options(std::span<const char* const> arguments) { return Parser(arguments).parse(); }

}  // namespace weft::launch
