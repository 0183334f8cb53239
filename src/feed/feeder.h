// `tallyho feed`: decoders in, relays out, until a signal.
#pragma once

#include "base/options.h"
#include "wire/receiver_info.h"

struct feeder_settings {
    struct endpoint source, uat; // a port of 0 for none
    struct contact home;         // the same
    OPTION_LIST(struct contact) relays;
    uint64_t slot_count, ceiling, source_timeout_s, report_every_s;
    struct receiver_info info; // its site and its clock
};

void feeder_run(const struct feeder_settings *settings, const struct identity *identity,
                const char *cache_path);
