// What area.c needs of the H3 grid. cover.c has it, and cover_without_h3.c stands in for it.
#pragma once

#include "client/area.h"

bool cover_is_cell(uint64_t cell);
// Appends cells for those areas that are circles.
bool cover_circles(const struct area *areas, size_t count, struct subscribe *subscribe,
                   struct error *error);
