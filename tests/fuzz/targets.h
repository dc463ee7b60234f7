#pragma once

#include <string>
#include <string_view>

/// Gives the bytes to the parser that a folder of tests/fuzz/inputs is named after, and its result to all that uses it.
/// Returns whether the parser took them. Any exception is a fault.
bool try_input(const std::string& target, std::string_view bytes);
