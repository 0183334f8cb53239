#pragma once

#include "base/bytes.h"

// Plays a small sky to an engine, while `script` moves clocks and sites and sends batches and
// descriptions of any bytes. Aborts on a fix that makes no sense. Returns how many fixes came.
size_t mischief_run(struct span script);
