#pragma once

#include "base/error.h"

// Runs the engine over a capture, on the capture's own times, and writes fixes to stdout as JSON.
bool replay_capture(const char *path, struct error *error);
