// A made-up machine in a temporary folder. Paths go in and come out relative to its root.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "discovery/header_sets.hpp"
#include "discovery/images.hpp"
#include "discovery/search.hpp"
#include "support/process.hpp"
#include "support/temporary_folder.hpp"

using hitch::Component;
using hitch::Version;
using hitch::platform::Processor;
using hitch::platform::System;
using support::contains;
using Texts = std::vector<std::string>;

class World {
 public:
  explicit World(System system = System::linux_gnu, Processor processor = Processor::x86_64) {
    machine.system = system;
    machine.processor = processor;
    machine.root = root.path();
    machine.system_folder = root / "Windows/System32";
    machine.read_variable = [this](const char* name) -> std::optional<std::string> {
      const auto found = variables.find(name);
      return found != variables.end() ? std::optional(found->second) : std::nullopt;
    };
  }

  void library(const std::string& path, const std::string& soname = "") const {
    root.write(path, machine.is_windows() ? images::pe() : images::elf(soname, machine.processor));
  }

  void toolkit_12(const std::string& folder) const {
    for (const char* name : {"libcudart.so.12", "libnvrtc.so.12", "libnvrtc-builtins.so.12.4"}) {
      library(folder + "/" + name);
    }
  }

  void headers(const std::string& folder, int version) const {
    root.write(folder + "/cuda_fp16.h", "");
    root.write(folder + "/cuda_runtime_api.h",
               "#define CUDART_VERSION  " + std::to_string(version) + "\n");
  }

  void point(const std::string& variable, const std::string& path) {
    variables[variable] = root / path;
    machine.variable_names.push_back(variable);
  }

  void kernel_module(const std::string& release, const std::string& model = "NVIDIA H100") const {
    root.write("proc/driver/nvidia/version",
               "NVRM version: NVIDIA UNIX x86_64 Kernel Module  " + release + "  Tue May 27\n");
    root.write("proc/driver/nvidia/gpus/0/information", "Model: \t\t " + model + "\nIRQ: 1\n");
  }

  [[nodiscard]] hitch::discovery::Search search(Component component) const {
    return hitch::discovery::search(component, machine, settings, settled);
  }

  [[nodiscard]] std::string relative(std::string path) const {
    std::ranges::replace(path, '\\', '/');
    return path.substr(std::min(root.path().size() + 1, path.size()));
  }

  // Empty if none is usable.
  [[nodiscard]] std::string best(Component component) const {
    const auto found = search(component);
    return found.best() != nullptr ? relative(found.best()->candidate.path) : "";
  }

  [[nodiscard]] std::string reason(Component component, const std::string& path) const {
    for (const auto& verdict : search(component).verdicts) {
      if (relative(verdict.finding.candidate.path) == path) return verdict.reason;
    }
    return "(not a candidate)";
  }

  [[nodiscard]] std::string notes() const {
    std::string all;
    for (const std::string& note : search(Component::runtime).notes) all += note + "\n";
    return all;
  }

  [[nodiscard]] Texts include_dirs() const {
    const auto found = search(Component::nvrtc);
    Texts folders =
        find_header_sets(found.verdicts.at(0).finding.candidate, machine, settings).folders;
    for (std::string& folder : folders) folder = relative(folder);
    return folders;
  }

  support::TemporaryFolder root;
  std::map<std::string, std::string> variables;
  hitch::discovery::Machine machine;
  hitch::discovery::Settings settings;
  hitch::discovery::Settled settled;
};
