#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "start.hpp"

std::error_code command::become_program(std::span<const std::string> words,
                                        const std::string& library_path) {
  std::vector<char*> texts;
  for (const std::string& word : words) texts.push_back(const_cast<char*>(word.c_str()));
  texts.push_back(nullptr);
  if (setenv("LD_LIBRARY_PATH", library_path.c_str(), 1) == 0) execvp(texts[0], texts.data());
  return {errno, std::generic_category()};
}

int main(int count, char** words) {
  return command::start(std::vector<std::string>(words, words + count));
}
