// Which CUDA a library belongs to, and which installation. Its file's number often does not tell.
#pragma once

#include <string>
#include <vector>

#include "discovery/finding.hpp"
#include "discovery/library_file.hpp"

namespace hitch::discovery {

// The CUDA major that the names of the libraries which a file links tell, or 0.
int major_by_needs(const LibraryFile& file, const Machine& machine);

// As cuBLAS and cuBLASLt are. They share interfaces that change from release to release.
bool are_shipped_together(Component one, Component other);

// Fills in the candidate's CUDA major, and the version of its wheel.
void find_belonging(Finding& library, const LibraryFile& file, const Machine& machine);

// Its own folders, and the folder of Python packages if it is in a wheel.
std::vector<std::string> installation_of(const Finding& library);

// On Linux, all that it may open from beside it, such as libnvinfer_builder_resource.so.10.7.0.
std::vector<std::string> kin_of(const Finding& library, const Machine& machine);

// Those of them that its row names, which are loaded with it.
std::vector<std::string> parts_of(const Finding& library, const Machine& machine);

}  // namespace hitch::discovery
