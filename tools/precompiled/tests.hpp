// What most tests include.
#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "standard.hpp"
