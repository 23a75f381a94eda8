#include "tools/mpiexec/tree/recruiter.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <numeric>

#include "tools/mpiexec/processes/spawn.hpp"
#include "tools/mpiexec/streams/channel.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"
#include "tools/mpiexec/tree/remote_shell.hpp"
#include "tools/mpiexec/verdict.hpp"

namespace weft::launch {
namespace {

constexpr std::string_view card_mark = "weft-agent-card";
constexpr std::size_t longest_line = 4096;
constexpr std::size_t lines_of_cause = 3;

std::string first_name(const std::string& host) { return lower_case(host.substr(0, host.find('.'))); }

void keep_end(std::string& text) { text.erase(0, text.size() - std::min(text.size(), longest_line)); }

std::string last_lines(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = join(words_of(line), " ");
  std::erase(lines, "");
  lines.erase(lines.begin(), lines.end() - std::min(lines.size(), lines_of_cause));
  return join(lines, "; ");
}

}  // namespace

// A login script may have left a line unfinished.
void announce(const Card& card) {
  const std::string in_slurm = first_variable({"SLURMD_NODENAME"});
  const std::string line =
      fmt::format("\n{} {} {}\n", card_mark, card.text(), in_slurm.empty() ? host_name() : in_slurm);
  require(write(STDOUT_FILENO, line.data(), line.size()) == std::ssize(line), "print the agent's card");
}

Recruiter::Recruiter(EventLoop& loop, Tree& tree, const Options& options, const Briefing& briefing)
    : loop_(loop), tree_(tree), options_(options), briefing_(briefing), reception_(tree, [this](int child, Wire& wire) {
        wire.send(briefing_.parcel_for(child));
      }) {}

void Recruiter::start(const rlimit& open_files) {
  const std::vector<std::string>& names = briefing_.hosts;
  if (starts_through_slurm(options_)) {
    if (!tree_.is_root()) return;
    std::vector<int> hosts(names.size() - 1);
    std::iota(hosts.begin(), hosts.end(), 1);
    for (const int host : hosts) unheard_[first_name(names[host])] = host;
    // It needs no deadline: Slurm gives up on a node by itself, and knows how long its prologue may take.
    return run(srun_for({names.begin() + 1, names.end()}, tree_.gate().card(), options_), hosts, open_files);
  }
  for (const int child : tree_.shape().children_of(tree_.self())) {
    run(remote_shell_for(names[child], tree_.gate().card(), options_), {child}, open_files);
  }
  // First the shell and then the agent may use up the patience, and either would say why.
  const Seconds deadline = 2 * tree_.settings().patience;
  loop_.after(deadline, [this, deadline] {
    for (Command& command : commands_) {
      if (!tree_.is_attached(command.hosts[0]))
        give_up(command, fmt::format("no answer within {} s", deadline.count()));
    }
  });
}

void Recruiter::run(const Program& program, std::vector<int> hosts, const rlimit& open_files) {
  Channel output = open_pipe();
  Channel errors = open_pipe();
  const pid_t process =
      spawn(program, {.streams = {open_nothing(), std::move(output.writing), std::move(errors.writing)},
                      .open_files = open_files,
                      .own_group = true});
  Command& command = commands_.emplace_back(
      Command{std::move(hosts), program.command[0], process, std::move(output.reading), std::move(errors.reading)});
  loop_.watch(command.output.get(), [this, &command] { read_cards(command); });
  loop_.watch(command.errors.get(), [this, &command] { read_errors(command); });
}

void Recruiter::read(ipc::Descriptor& stream, std::string& text) {
  std::array<char, 64 << 10> bytes;
  const ssize_t length = ::read(stream.get(), bytes.data(), bytes.size());
  if (length > 0) {
    text.append(bytes.data(), length);
  } else if (length == 0 || errno != EAGAIN) {
    loop_.forget(stream.get());
    stream.reset();
  }
}

// Other lines are the chatter of login scripts.
void Recruiter::read_cards(Command& command) {
  read(command.output, command.line);
  std::vector<std::string> lines = split(command.line, '\n');
  keep_end(command.line = lines.back());
  lines.pop_back();
  for (const std::string& line : lines) {
    const std::vector<std::string> words = words_of(line);
    const std::optional<Card> card = words.size() == 3 && words[0] == card_mark ? Card::parse(words[1]) : std::nullopt;
    if (!card) continue;
    if (command.hosts.size() == 1) {
      reception_.expect(command.hosts[0], *card);
    } else if (const auto host = unheard_.extract(first_name(words[2]))) {
      reception_.expect(host.mapped(), *card);
    } else {
      give_up(command, fmt::format("Slurm calls one of them {}. Use its names for the hosts", words[2]));
    }
  }
}

void Recruiter::read_errors(Command& command) {
  read(command.errors, command.last_errors);
  keep_end(command.last_errors);
}

void Recruiter::process_ended(pid_t process, int wait_status) {
  const auto command = std::ranges::find(commands_, process, &Command::process);
  if (command == commands_.end()) return;
  command->process = 0;
  if (command->hosts.size() == 1 && tree_.is_attached(command->hosts[0])) return;
  const int status = WEXITSTATUS(wait_status);
  give_up(*command,
          WIFSIGNALED(wait_status)
              ? fmt::format("{} was killed by {}", command->name, describe_signal(WTERMSIG(wait_status)))
              : fmt::format("{} exited with status {}{}", command->name, status,
                            status == exit_status::not_found ? ". Is Weft in another place there? See --prefix" : ""));
}

void Recruiter::give_up(Command& command, const std::string& cause) {
  if (stopped_) return;
  read_errors(command);
  const std::string said = last_lines(command.last_errors);
  const std::size_t count = unheard_.empty() ? command.hosts.size() : unheard_.size();
  const std::string& name = briefing_.hosts[unheard_.empty() ? command.hosts[0] : unheard_.begin()->second];
  report_failure(tree_, {exit_status::failed, fmt::format("cannot start ranks on {}: {}", and_others(name, count),
                                                          said.empty() ? cause : fmt::format("{} ({})", said, cause))});
}

void Recruiter::stop() {
  stopped_ = true;
  reception_.close();
}

void Recruiter::recall() const {
  for (const Command& command : commands_) {
    const bool all_left = std::ranges::all_of(
        command.hosts, [&](int host) { return left_.contains(host) || !tree_.shape().is_child(host, tree_.self()); });
    if (command.process != 0 && !all_left) kill(-command.process, SIGTERM);
  }
}

std::vector<pid_t> Recruiter::processes() const {
  std::vector<pid_t> running;
  for (const Command& command : commands_) {
    if (command.process != 0) running.push_back(command.process);
  }
  return running;
}

}  // namespace weft::launch
