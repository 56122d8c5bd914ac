#include <vector>

#include "start.hpp"

int main(int count, char** words) {
  return command::start(std::vector<std::string>(words, words + count));
}
