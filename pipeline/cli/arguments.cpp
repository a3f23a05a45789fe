#include "pipeline/cli/arguments.h"

#include <boost/program_options.hpp>
#include <cmath>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "io/text_file.h"

namespace cropmap::pipeline::cli {
namespace {

namespace po = boost::program_options;
using Texts = std::vector<std::string>;

po::options_description describe(const std::vector<Options>& groups) {
  constexpr unsigned kLineLength = 100;
  po::options_description all(kLineLength);
  for (const Options& group : groups) {
    po::options_description section(group.title, kLineLength);
    for (const Option& option : group.list) {
      const auto add = [&](const po::value_semantic* value) {
        section.add_options()(option.name.c_str(), value, option.help.c_str());
      };
      if (option.value.empty()) {
        add(po::bool_switch());
      } else if (option.repeats) {
        add(po::value<Texts>()->value_name(option.value));
      } else {
        add(po::value<std::string>()->value_name(option.value));
      }
    }
    all.add(section);
  }
  return all;
}

void read_config(const std::string& path, const po::options_description& description, po::variables_map& variables) {
  std::istringstream text(io::read_text_file(path));
  try {
    po::store(po::parse_config_file(text, description), variables);
  } catch (const po::error& failure) {
    throw InputError("{}: {}. Write one option a line, as name = value.", path, failure.what());
  }
}

}  // namespace

Arguments::Arguments(const Texts& words, const std::vector<Options>& options) {
  const po::options_description description = describe(options);
  po::variables_map variables;
  try {
    // An abbreviation that works today would become ambiguous when an option is added.
    const int style = po::command_line_style::default_style ^ po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(words).options(description).style(style).run();
    po::store(parsed, variables);
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::error& failure) {
    throw InputError("{}. See --help.", failure.what());
  }
  if (variables.contains("config")) read_config(variables["config"].as<std::string>(), description, variables);

  for (const auto& [name, variable] : variables) {
    if (const auto* on = boost::any_cast<bool>(&variable.value())) {
      if (*on) values_[name] = {"true"};
    } else if (const auto* text = boost::any_cast<std::string>(&variable.value())) {
      if (text->empty()) throw InputError("--{} has an empty value.", name);
      values_[name] = {*text};
    } else {
      values_[name] = variable.as<Texts>();
      if (std::ranges::count(values_[name], "") > 0) throw InputError("--{} has an empty value.", name);
    }
  }
}

std::string Arguments::required(const std::string& name) const {
  if (!has(name)) throw InputError("--{} is required. See --help.", name);
  return text(name);
}

Texts Arguments::all(const std::string& name) const { return has(name) ? values_.at(name) : Texts{}; }

std::string Arguments::choice(const std::string& name, const Texts& choices) const {
  std::string chosen = lower_case(text(name));
  if (has(name) && std::ranges::count(choices, chosen) == 0) {
    throw InputError("--{} takes one of {}, not '{}'.", name, listed(choices), text(name));
  }
  return chosen;
}

std::optional<int> Arguments::integer(const std::string& name, int lowest, int highest) const {
  const auto number = parse_number<int>(text(name));
  if (has(name) && (!number || *number < lowest || *number > highest)) {
    throw InputError("--{} takes a whole number from {} to {}, not '{}'.", name, lowest, highest, text(name));
  }
  return number;
}

std::optional<double> Arguments::positive(const std::string& name) const {
  const std::string given = text(name);
  const std::size_t slash = given.find('/');
  auto number = parse_number<double>(given.substr(0, slash));
  if (number && slash != std::string::npos) *number /= parse_number<double>(given.substr(slash + 1)).value_or(0);
  if (has(name) && (!number || !std::isfinite(*number) || *number <= 0)) {
    throw InputError("--{} takes a number above 0, such as 0.5, not '{}'.", name, text(name));
  }
  return number;
}

std::optional<double> Arguments::number(const std::string& name, double lowest, double highest) const {
  const auto number = parse_number<double>(text(name));
  if (has(name) && (!number || std::isnan(*number) || *number < lowest || *number > highest)) {
    throw InputError("--{} takes a number from {:g} to {:g}, not '{}'.", name, lowest, highest, text(name));
  }
  return number;
}

void refuse_without(const Arguments& arguments, const char* needed, std::initializer_list<const char*> options) {
  for (const char* option : options) {
    if (arguments.has(option) && !arguments.has(needed)) throw InputError("--{} needs --{}.", option, needed);
  }
}

void print_options(const std::vector<Options>& options, std::ostream& out) { out << describe(options); }

}  // namespace cropmap::pipeline::cli
