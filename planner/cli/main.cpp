#include "planner/cli/commands.h"

int main(int argc, char** argv) { return reports::run_program("gpuplan", planner::all_commands(), argc, argv); }
