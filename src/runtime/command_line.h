// The arguments, --help, and errors of a program. CLI11 does the work, behind this header because
// it takes several seconds to compile.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace kit {

// Each method ties an argument to a variable, whose present value is the default. A name is either
// "--option" or "POSITIONAL".
class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  ~CommandLine();

  enum class Need { required, optional };
  void text(const std::string& name, std::string& value, const std::string& help,
            Need need = Need::required);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& help,
             Need need = Need::required);

  // With a default below `least`, which can stand for "choose for me", none is shown in --help.
  void number(const std::string& name, int& value, int least, int most, const std::string& help,
              Need need = Need::optional);
  void seconds(const std::string& name, std::chrono::milliseconds& value, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

  // Parses the arguments, calls `body`, and returns the exit status: 0, or after one line on
  // standard error, 1 for an exception and 2 for wrong arguments.
  int run(int argc, char** argv, const std::function<void()>& body);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace kit
