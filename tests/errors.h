#pragma once

#include <string>

#include "reports/support/errors.h"

/// The message of the InputError that the action throws.
template <class Action>
std::string input_error_of(Action action) {
  try {
    action();
  } catch (const reports::InputError& error) {
    return error.what();
  }
  return "no error";
}
