// The flags are read by hand: both dialects allow one dash before a long name, which option libraries do not.
#include "tools/mpiexec/plan/options.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr const char* help = R"(Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]
Runs an MPI job. Options take one dash or two. See also --version.

  -n N, -np N          start N ranks (default: one for each slot or core)
  -H HOST[:N],...      run on these hosts, which have N slots each
  -f, --hostfile FILE  the same, from lines such as HOST:N or HOST slots=N
  -ppn N               N ranks on each host
  --remote-shell CMD   start other hosts' agents with it, not with ssh or srun
  -wdir DIRECTORY      start this program there
  -x NAME[=VALUE]      set a variable; also -genv NAME VALUE, -env NAME VALUE
  --set NAME=VALUE     change a setting; `weft info` lists them
  --transport CHOICE   between nodes: NAME[@VERSION][:sidecar]
  --abi ABI            mpich, openmpi, standard or none (default: as needed)
  --bind-to OBJECT     hwthread, core, l1cache, l2cache, l3cache, numa,
                       package or none (default: bind if the job fills the CPUs)
  --map-by RULE        node, OBJECT[:PE=N] or ppr:N:OBJECT[:PE=N]
  --report-bindings    print the CPUs of each rank
  -l, --tag-output     begin each line of output with its rank
  --timeout SECONDS    end the job after this time; also MPIEXEC_TIMEOUT
  --with-ft ulfm       let the job outlive a rank that fails
  --grace SECONDS      time that ranks get to act on a signal (default: 3)
  --host-timeout SECS  time after which a silent host is dead (default: 30)
  --oversubscribe, --allow-run-as-root, --mca NAME VALUE: accepted, not needed
The exit status is that of the first rank to fail.
)";

constexpr const char* remote_shell_variable = "MPIEXEC_REMOTE_SHELL";
constexpr const char* prefix_variable = "MPIEXEC_PREFIX";

Seconds parse_seconds(const std::string& text, std::string_view what) {
  constexpr double longest = 1e9;  // keeps a deadline within the clock's range
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(seconds >= 0)) {
    reject_usage("{} needs a number of seconds, not \"{}\"", what, text);
  }
  return Seconds(std::min(seconds, longest));
}

bool parse_tolerance(const std::string& word, std::string_view what) {
  if (word == "ulfm" || word == "mpi" || word == "yes" || word == "true") return true;
  if (word != "no" && word != "false") reject_usage("{} needs ulfm or no, not \"{}\"", what, word);
  return false;
}

Launcher parse_launcher(const std::string& name) {
  if (name == "ssh" || name == "rsh") return Launcher::shell;
  if (name == "slurm" || name == "srun") return Launcher::slurm;
  return name == "fork" ? Launcher::fork : Launcher::usual;
}

class Parser {
 public:
  explicit Parser(std::span<const std::string> arguments) : rest_(arguments) {}

  Options parse() {
    if (const char* timeout = std::getenv("MPIEXEC_TIMEOUT"); timeout && *timeout) {
      options_.timeout = parse_seconds(timeout, "MPIEXEC_TIMEOUT");
    }
    options_.gate = GateSettings::from_environment();
    options_.remote_shell = first_variable({remote_shell_variable});
    options_.prefix = first_variable({prefix_variable});
    do {
      parse_application();
    } while (runs_program() && skip(":"));
    if (options_.launcher == Launcher::fork) options_.gate.interface = "lo";
    return std::move(options_);
  }

 private:
  bool runs_program() const { return options_.answer.empty() && options_.parent.empty(); }

  void parse_application() {
    words_ = 0;
    Application& application = options_.applications.emplace_back();
    while (!rest_.empty() && words_ == 0 && rest_[0].starts_with('-') && !skip("--")) {
      parse_flag(application);
      if (!runs_program()) return;
    }
    while (!rest_.empty() && (words_ > 0 ? std::ssize(application.command) < words_ : rest_[0] != ":")) {
      application.command.push_back(next());
    }
    if (application.command.empty()) reject_usage("no program to run. Try mpiexec -n 2 ./program, or mpiexec --help");
  }

  void parse_flag(Application& application) {
    flag_ = next();
    if (const std::size_t equals = flag_.find('='); equals != std::string::npos) {
      attached_value_ = flag_.substr(equals + 1);
      flag_.resize(equals);
    }
    if (!(application_flag(application) || placement_flag() || host_flag() || job_flag() || needless_flag())) {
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
    } else if (is({"H", "host"})) {
      application.hosts = (application.hosts ? *application.hosts + "," : "") + value();
    } else if (is({"words"})) {
      // For programs that write a command line: so many words follow as the command, whatever they look like.
      words_ = parse_count(value(), flag_);
    } else if (is({"env"})) {
      assign(application.variables);
    } else if (is({"x"})) {
      // Those before the first program reach the others too.
      Variables& variables = options_.applications.size() == 1 ? options_.variables : application.variables;
      const std::string text = value();
      text.find('=') != std::string::npos ? assign(variables, text) : void(options_.passed.insert(text));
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
    } else if (is({"rank-by"})) {
      options_.placement.parse_rank_by(value());
    } else if (is({"bynode", "rr"})) {
      options_.placement.by_host = true;
    } else {
      return false;
    }
    return true;
  }

  // The flag's value, which the ranks get as this variable, so that a job that they start reaches hosts the same way.
  std::string handed_on_as(const char* variable) {
    std::string text = value();
    options_.variables[variable] = text;
    return text;
  }

  bool host_flag() {
    if (is({"hosts"})) {
      options_.host_list = value();
    } else if (is({"f", "hostfile", "machinefile", "default-hostfile"})) {
      options_.host_file = value();
    } else if (is({"ppn", "N", "npernode", "perhost"})) {
      options_.ranks_per_host = parse_count(value(), flag_);
    } else if (is({"pernode"})) {
      options_.ranks_per_host = 1;
    } else if (is({"launcher", "bootstrap"})) {
      options_.launcher = parse_launcher(value());
    } else if (is({"remote-shell", "launcher-exec", "bootstrap-exec"})) {
      options_.remote_shell = handed_on_as(remote_shell_variable);
    } else if (is({"prefix"})) {
      options_.prefix = handed_on_as(prefix_variable);
    } else if (is({"tree-width"})) {
      options_.tree_width = parse_count(value(), flag_);
    } else if (is({"iface"})) {
      options_.gate.interface = handed_on_as(GateSettings::interface_variable);
    } else if (is({"port-range"})) {
      options_.gate.set_ports(handed_on_as(GateSettings::ports_variable), flag_);
    } else if (is({"host-timeout"})) {
      options_.gate.patience = std::max(parse_seconds(value(), flag_), Seconds(1));
    } else if (is({"agent-of"})) {
      options_.parent = value();
    } else {
      return false;
    }
    return true;
  }

  bool job_flag() {
    if (is({"genv"})) {
      assign(options_.variables);
    } else if (is({"set"})) {
      Variables given;
      assign(given, value());
      for (const auto& [spelling, text] : given) options_.settings[setting_name(spelling)] = text;
    } else if (is({"transport"})) {
      options_.settings["transport"] = value();
    } else if (is({"abi"})) {
      handed_on_as(abi_variable);
    } else if (is({"initial-errhandler"})) {
      options_.settings["initial_errhandler"] = value();
    } else if (is({"mpi-memory-alloc-kinds", "memory-alloc-kinds"})) {
      options_.settings["memory_alloc_kinds"] = value();
    } else if (is({"l", "prepend-rank"})) {
      options_.label = Label::hydra;
    } else if (is({"tag-output"})) {
      options_.label = Label::open_mpi;
    } else if (is({"timeout"})) {
      options_.timeout = parse_seconds(value(), flag_);
    } else if (is({"grace"})) {
      options_.grace = parse_seconds(value(), flag_);
    } else if (is({"with-ft"})) {
      options_.tolerant = parse_tolerance(value(), flag_);
    } else if (is({"disable-auto-cleanup"})) {
      options_.tolerant = true;
    } else if (is({"kin"})) {
      options_.kin = value();
    } else if (is({"usize"})) {
      options_.universe_size = parse_count(value(), flag_);
    } else if (is({"h", "help"})) {
      options_.answer = help;
    } else if (is({"V", "version"})) {
      options_.answer = "mpiexec (Weft) " WEFT_VERSION "\nIt takes the options of Open MPI and of MPICH (HYDRA).\n";
    } else {
      return false;
    }
    return true;
  }

  // Scripts written for other MPIs pass these. Nearly all ask for what Weft does anyway, or tune parts that it does not
  // have.
  bool needless_flag() {
    if (is({"mca", "gmca", "omca", "prtemca", "pmixmca"})) {
      const std::string name = value();
      options_.mca[name] = value();
    } else if (is({"genvlist", "envlist"})) {
      for (const std::string& name : split(value(), ',')) options_.passed.insert(name);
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

  std::span<const std::string> rest_;
  std::string flag_;
  int words_ = 0;
  std::optional<std::string> attached_value_;
  Options options_;
};

}  // namespace

std::string Options::foreign(std::initializer_list<const char*> names) const {
  constexpr std::string_view mark = "_MCA_";
  for (const std::string_view name : names) {
    const std::size_t at = name.find(mark);
    const auto given = at == std::string::npos ? mca.end() : mca.find(std::string(name.substr(at + mark.size())));
    if (given != mca.end()) return given->second;
  }
  return first_variable(names);
}

Options parse_options(std::span<const std::string> arguments) { return Parser(arguments).parse(); }

}  // namespace weft::launch
