// A running relay, as the threads outside it see it. Unless it says otherwise, each function may be
// called from any of them, and waits for the shards for about one of their turns.
#pragma once

#include "relay/arrival.h"
#include "relay/census.h"
#include "relay/counters.h"

struct relay;

// Its tables are sized to `memory`, the bytes that the process may use.
// A policy must last until relay_stop, or until a relay_set_policy with another has returned.
struct relay *relay_start(size_t shard_count, uint64_t memory, const struct policy *policy,
                          struct error *error);
// Says Goodbye to every peer, forwards what was accepted and frees the relay, within 5 s.
// No other call may be under way or follow.
void relay_stop(struct relay *relay);

// Takes over the socket. It does not wait.
void relay_adopt(struct relay *relay, const struct arrival *arrival);
// Adopted and not yet closed. It does not wait.
size_t relay_socket_count(const struct relay *relay);

// Sessions stay, but for those that the new policy would refuse.
void relay_set_policy(struct relay *relay, const struct policy *policy);
// Ends the sessions of a key, or else those from a network, with Goodbye 4. Returns their number.
size_t relay_kick(struct relay *relay, const struct key *key, const struct network *network);
// Sends feeders and subscribers elsewhere, evenly over the window, and lets in no more of them.
// Links and engines stay.
void relay_drain(struct relay *relay, micros window);
void relay_end_drain(struct relay *relay);

// Adds every shard's counters to `total`. It does not wait.
void relay_count(const struct relay *relay, struct counters *total);
// Bytes of accepted records that a reader still waits for. It does not wait.
size_t relay_backlog(const struct relay *relay);
// Adds to a census what it asks for.
void relay_take_census(struct relay *relay, struct census *census);
