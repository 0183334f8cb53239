#pragma once

#include "mlat/engine.h"

// Logs one line on what the engine has done and, if it has no fixes, the likely reason.
void engine_log_summary(const struct engine_counts *counts);
