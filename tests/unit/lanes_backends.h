#pragma once

#include "crypto/lanes/lanes.h"

// Runs the next statement on each back end that this CPU has.
#define for_each_backend()   \
    for (size_t backend = 0; \
         lanes_backend_at(backend) && lanes_backend_force(lanes_backend_at(backend)); backend++)
