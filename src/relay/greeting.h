// From Hello to Welcome: who is let in, and on what terms.
#pragma once

#include "relay/connection.h"
#include "relay/sink.h"

// A Goodbye's reason, and the words for the log. All zeros is no refusal.
struct refusal {
    uint8_t reason;
    const char *why;
};

extern const struct refusal NO_REGION_SET, NO_RAW;

// Both take a session's first record. `rest` is what follows it in its message.
void greeting_take_hello(struct connection *connection, struct record first, struct span rest);
void greeting_take_welcome(struct connection *connection, struct record first);
// For readers that speak no Tally.
void greeting_begin_beast(struct connection *connection);
void greeting_begin_capture(struct connection *connection);

struct refusal greeting_read_subscribe(const struct connection *connection, struct span body,
                                       struct subscription *subscription);
// Tells a feeder its limit and the other relays.
void greeting_state_terms(struct connection *connection);
// Parts with a Redirect if there are relays to name, else with Goodbye.
void greeting_turn_away(struct connection *connection, struct refusal refusal);
