// Receivers and sessions as JSON. What is called public has no address, and no site finer than a
// resolution-6 cell.
#pragma once

#include <jansson.h>

#include "relay/census.h"

enum { READER_ROLES = 1 << ROLE_SUBSCRIBER | 1 << ROLE_RELAY | 1 << ROLE_MLAT };

// Appends `value` as compact JSON in ASCII, and releases it.
void json_put(struct buffer *out, json_t *value);
json_t *json_printable(struct span text);
json_t *json_seconds(micros duration);

// Whether a batch came within the last minute.
bool receiver_is_arriving(const struct receiver_row *row, micros now);
double receiver_rate(const struct receiver_row *row, micros now);

json_t *receiver_public_json(const struct census *census, const struct receiver_row *row,
                             micros now);
// With every tally and the site as declared.
json_t *receiver_private_json(const struct census *census, const struct receiver_row *row,
                              micros now);

// Sorts them in place.
const struct session_row *sessions_oldest_first(const struct census *census, size_t *count);
json_t *session_public_json(const struct session_row *row, micros now);
json_t *session_private_json(const struct session_row *row, micros now);
