#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace cropmap::pipeline::cli {

struct Option {
  /// Without dashes. "output,o" also gives it a short form.
  std::string name;
  /// What the help calls its value; empty for a switch.
  std::string value;
  std::string help;
  bool repeats = false;
};

struct Options {
  std::string title;
  std::vector<Option> list;
};

/// A command's parsed arguments. Each accessor throws an InputError that names the option if its value will not do.
class Arguments {
 public:
  /// Options come from `words`, and then from the file that --config names.
  Arguments(const std::vector<std::string>& words, const std::vector<Options>& options);

  const std::vector<std::string>& operands() const { return operands_; }
  const std::map<std::string, std::vector<std::string>>& options() const { return values_; }
  bool has(const std::string& name) const { return values_.contains(name); }
  /// Empty if it was not given.
  std::string text(const std::string& name) const { return has(name) ? values_.at(name).front() : ""; }
  std::string required(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  /// In lower case; empty if it was not given.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
  std::optional<int> integer(const std::string& name, int lowest, int highest) const;
  /// It may be written as a fraction.
  std::optional<double> positive(const std::string& name) const;
  std::optional<double> number(const std::string& name, double lowest, double highest) const;

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>> values_;
};

/// Throws an InputError if one of `options` is given without `needed`.
void refuse_without(const Arguments& arguments, const char* needed, std::initializer_list<const char*> options);

void print_options(const std::vector<Options>& options, std::ostream& out);

}  // namespace cropmap::pipeline::cli
