// What the relay says to a peer, and what it makes of each record that the peer sends.
#pragma once

#include "relay/connection.h"

// The steps of a handshake: dial and greet for a link that we dialled, answer for anyone else.
void dialogue_dial(struct connection *connection);
void dialogue_greet(struct connection *connection);
// The connection then moves to the shard that owns its key, and is no longer the caller's.
void dialogue_answer(struct connection *connection);

void dialogue_take_message(struct connection *connection, struct span sealed);
// Applies the latest Subscribe, once a second has passed since the one before.
void dialogue_apply_request(struct connection *connection);
// Sends a heartbeat or new terms, if they are due.
void dialogue_keep_up(struct connection *connection);
// Dismisses a peer that the shard's new policy would refuse.
void dialogue_review(struct connection *connection);
// Parts from a feeder or a subscriber, and returns whether it is one.
bool dialogue_send_elsewhere(struct connection *connection);
