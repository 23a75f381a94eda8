#include "tools/wrappers/wrapper.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "tools/location/location.hpp"

namespace weft::tools {
namespace {

constexpr const char* library = "mpi_abi";
constexpr int cannot_execute = 127;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

Words libraries(const Language& language) {
  return language.interface_library.empty() ? Words{library} : Words{language.interface_library, library};
}

Words link_flags(const Language& language) {
  const std::string folder = from_programs(WEFT_PROGRAMS_TO_LIBRARIES);
  // -Wl would split the folder at a comma, but more build systems understand it.
  const Words run_path = folder.find(',') == std::string::npos ? Words{"-Wl,-rpath," + folder}
                                                               : Words{"-Xlinker", "-rpath", "-Xlinker", folder};
  Words flags = Words{"-L" + folder} + run_path;
  for (const std::string& name : libraries(language)) flags.push_back("-l" + name);
  return flags;
}

// The command line, with what is meant for the wrapper taken out.
struct Request {
  std::string compiler;
  std::optional<std::string> query;  // in Open MPI's words: what follows "--showme:", and empty for "--showme"
  Words arguments;
  bool has_input = false;
  bool stops_before_linking = false;
};

std::optional<std::string> as_query(std::string_view argument) {
  if (!argument.starts_with('-')) return std::nullopt;
  argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
  if (is_one_of(argument, {"show", "showme"})) return "";
  if (is_one_of(argument, {"compile-info", "compile_info"})) return "compile-info";
  if (is_one_of(argument, {"link-info", "link_info"})) return "link-info";
  if (argument == "show-compile-info") return "compile";
  if (argument == "show-link-info") return "link";
  if (argument.starts_with("showme:")) return std::string(argument.substr(argument.find(':') + 1));
  return std::nullopt;
}

Request parse(const Language& language, const Words& arguments) {
  Request request;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (auto query = as_query(*word)) {
      request.query = std::move(query);
    } else if (word->starts_with(language.option)) {
      request.compiler = word->substr(language.option.size());
    } else {
      request.arguments.push_back(*word);
      request.stops_before_linking |= is_one_of(*word, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"});
      request.has_input |=
          !word->starts_with('-') || *word == "-" || word->starts_with("-l") || word->starts_with("-Wl,");
      // The next word is another program's, as in "-Xlinker -E".
      if (is_one_of(*word, {"-Xlinker", "-Xassembler", "-Xpreprocessor"}) && word + 1 != arguments.end()) {
        request.arguments.push_back(*++word);
      }
    }
  }
  return request;
}

// Several words, as in "ccache gcc", unless the whole is the path of a program.
Words as_command(const std::string& text) {
  if (text.find('/') != std::string::npos && access(text.c_str(), X_OK) == 0) return {text};
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

Words choose_compiler(const Language& language, const Request& request) {
  Words command = as_command(request.compiler);
  for (const char* prefix : {"WEFT_", "OMPI_", "MPICH_", "I_MPI_"}) {
    const char* const value = std::getenv((prefix + language.variable).c_str());
    if (command.empty() && value != nullptr) command = as_command(value);
  }
  if (command.empty()) return {language.compiler};
  if (is_one_of(basename(command.back().c_str()), {"mpicc", "mpicxx", "mpic++", "mpiCC", "mpifort", "mpif77", "mpif90",
                                                   "oshcc", "oshcxx", "oshc++", "oshCC"})) {
    throw std::runtime_error("the compiler \"" + command.back() +
                             "\" is itself an MPI wrapper. Name a real one, such as " + language.compiler);
  }
  return command;
}

Words compile_flags(const Language& language, const Request& request) {
  Words flags{"-I" + from_programs(WEFT_PROGRAMS_TO_HEADERS)};
  // With mpif.h, one procedure is given buffers of many types, which gfortran otherwise refuses.
  const Words compiler = choose_compiler(language, request);
  if (std::strstr(basename(compiler.back().c_str()), "gfortran") != nullptr)
    flags.emplace_back("-fallow-argument-mismatch");
  return flags;
}

// For a shell, and in the form -I"a b" that CMake's FindMPI also reads.
std::string quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\"'`$\\&|;<>()*?[]{}#") == std::string::npos) return word;
  const std::size_t flag = word.starts_with("-Wl,") ? 4 : is_one_of(word.substr(0, 2), {"-I", "-L"}) ? 2 : 0;
  std::string result = word.substr(0, flag) + '"';
  for (const char letter : word.substr(flag)) {
    if (std::strchr("\"`$\\", letter) != nullptr) result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string line_of(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted(word);
  return line;
}

Words command_for(const Language& language, const Request& request, bool links) {
  return choose_compiler(language, request) + compile_flags(language, request) + request.arguments +
         (links ? link_flags(language) : Words{});
}

std::string answer(const Language& language, const Request& request) {
  const std::string& query = *request.query;
  if (query.empty()) return line_of(command_for(language, request, !request.stops_before_linking));
  if (query == "compile-info") return line_of(command_for(language, request, false));
  if (query == "link-info") return line_of(command_for(language, request, true));
  if (query == "command") return line_of(choose_compiler(language, request));
  if (query == "compile") return line_of(compile_flags(language, request));
  if (query == "link") return line_of(link_flags(language));
  if (query == "incdirs") return quoted(from_programs(WEFT_PROGRAMS_TO_HEADERS));
  if (query == "libdirs") return quoted(from_programs(WEFT_PROGRAMS_TO_LIBRARIES));
  if (query == "libs") return line_of(libraries(language));
  if (query == "version") return language.wrapper + ": Weft " WEFT_VERSION " (Language: " + language.name + ")";
  throw std::runtime_error("--showme:" + query +
                           " is unknown. Choose from command, compile, link, incdirs, libdirs, libs and version");
}

std::string help(const Language& language) {
  const std::string& name = language.wrapper;
  const std::string& variable = language.variable;
  const auto row = [](std::string option, const std::string& meaning) {
    option.resize(22, ' ');
    return "  " + option + meaning + "\n";
  };
  return "Compiles and links a " + language.name + " program with Weft.\n\nUsage: " + name +
         " [OPTION]... FILE...\n\n" +
         row(language.option + "COMMAND", "the compiler to run, instead of " + language.compiler) +
         row("-show, --showme", "print the command instead of running it") +
         row("-compile-info", "print the compiler with the flags to compile") +
         row("-link-info", "print the compiler with the flags to compile and link") +
         row("--showme:WHAT", "print compile or link flags, incdirs, libdirs, libs,") +
         row("", "the compiler's command, or Weft's version") +
         "\nAll other options go to the compiler. These variables also name it:\nWEFT_" + variable + ", OMPI_" +
         variable + ", MPICH_" + variable + ", I_MPI_" + variable + ".";
}

int print(const std::string& text) { return std::puts(text.c_str()) == EOF ? EXIT_FAILURE : EXIT_SUCCESS; }

int become(Words command, const Language& language) {
  std::vector<char*> pointers;
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  std::fprintf(stderr, "%s: cannot run the compiler \"%s\": %s. Install it, or name another with %s or WEFT_%s\n",
               language.wrapper.c_str(), pointers[0], std::strerror(errno), language.option.c_str(),
               language.variable.c_str());
  return cannot_execute;
}

}  // namespace

int wrap(const Language& language, const Words& arguments) try {
  if (arguments.size() == 1 && is_one_of(arguments[0], {"--help", "-help"})) return print(help(language));
  const Request request = parse(language, arguments);
  if (request.query) return print(answer(language, request));
  // With no input, as in "mpicc -v", our library would make the compiler link an empty program.
  return become(command_for(language, request, request.has_input && !request.stops_before_linking), language);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", language.wrapper.c_str(), error.what());
  return EXIT_FAILURE;
}

}  // namespace weft::tools
