// A finished run's figures, on stdout, as a table or as JSON.
#pragma once

#include "run.h"

// Returns whether everything arrived as it should.
bool report_print(const struct run *run);
