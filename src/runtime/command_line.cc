#include "runtime/command_line.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "kit/error.h"

namespace kit {
namespace {

// CLI11 would take a file called "[a,b]" for two files, and "{}" for none. So such an argument
// passes through it with a NUL at its end, which no real argument can have.
std::string shield(const std::string& argument) {
  const bool special = argument.ends_with(']') || argument == "{}" || argument == "%%";
  return special ? argument + '\0' : argument;
}

std::string unshield(const std::string& argument) {
  return argument.substr(0, argument.find('\0'));
}

}  // namespace

struct CommandLine::Parser : CLI::App {
  using CLI::App::App;
};

CommandLine::CommandLine(const std::string& description)
    : parser_(std::make_unique<Parser>(description)) {
  parser_->set_version_flag("--version", "mrlab " MRLAB_VERSION);
}
CommandLine::~CommandLine() = default;

void CommandLine::text(const std::string& name, std::string& value, const std::string& help,
                       Need need) {
  parser_->add_option(name, value, help)->transform(unshield)->required(need == Need::required);
}

void CommandLine::texts(const std::string& name, std::vector<std::string>& values,
                        const std::string& help, Need need) {
  parser_->add_option(name, values, help)->transform(unshield)->required(need == Need::required);
}

void CommandLine::number(const std::string& name, int& value, int least, int most,
                         const std::string& help, Need need) {
  auto* option = parser_->add_option(name, value, help)->check(CLI::Range(least, most));
  option->required(need == Need::required);
  if (value >= least) option->capture_default_str();
}

void CommandLine::seconds(const std::string& name, std::chrono::milliseconds& value,
                          const std::string& help) {
  const auto store = [&value, name](double seconds) {
    const bool in_range = seconds >= 0.001 && seconds <= 1e6;  // False for NaN too.
    if (!in_range) throw CLI::ValidationError(name, "must be from 0.001 to 1000000 seconds");
    value = std::chrono::milliseconds(std::llround(seconds * 1000));
  };
  parser_->add_option_function<double>(name, store, help)
      ->type_name("SECONDS")
      ->default_str(fmt::format("{}", std::chrono::duration<double>(value).count()));
}

void CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  parser_->add_flag(name, value, help);
}

int CommandLine::run(int argc, char** argv, const std::function<void()>& body) {
  const std::string program = std::filesystem::path(argv[0]).filename();
  const auto complain = [&](int status, const std::string& problem) {
    std::fputs((printable(program + ": " + problem) + "\n").c_str(), stderr);
    return status;
  };
  std::signal(SIGXFSZ, SIG_IGN);  // Past `ulimit -f`, a write then fails as on a full disk.
  try {
    std::vector<std::string> last_first;
    for (int at = argc - 1; at > 0; --at) last_first.push_back(shield(argv[at]));
    parser_->name(program)->parse(last_first);
    body();
    if (std::fflush(stdout) != 0) fail_to("write to", "standard output");
    return 0;
  } catch (const CLI::Success& help) {
    return parser_->exit(help);
  } catch (const CLI::ParseError& error) {
    return complain(2, std::string(error.what()) + " (see --help)");
  } catch (const std::bad_alloc&) {
    return complain(1, "out of memory");
  } catch (...) {
    return complain(1, current_error());
  }
}

}  // namespace kit
