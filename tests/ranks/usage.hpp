// Usage is what the process has taken at one moment, for tests that look for leaks.
#pragma once

#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace ranks {

struct Usage {
  Usage() {
    const struct mallinfo2 figures = mallinfo2();
    heap = static_cast<long>(figures.uordblks + figures.hblkhd);
    descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) segments += line.find("memfd:") != std::string::npos ? 1 : 0;
  }

  long heap;
  long descriptors;
  long segments = 0;
};

}  // namespace ranks
