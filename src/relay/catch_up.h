// Fetches the known descriptions for a new raw reader: from one owner after another, a step at a
// time, and only as fast as the reader takes them.
#pragma once

#include "relay/sink.h"

// Asks for the next step, if the sink is ready for one.
void catch_up_continue(struct sink *sink);
