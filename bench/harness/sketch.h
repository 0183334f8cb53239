// Which messages each deduplicated subscriber is owed, or has had, in fixed memory: a message sets
// the subscriber's bit in the slot that it hashes to. Two sketches of the same messages are equal.
#pragma once

#include "wire/batch.h"

struct sketch;
// For about that many receptions; 0 if it is not known.
struct sketch *sketch_new(uint64_t receptions);
struct sketch *sketch_new_like(const struct sketch *other);
void sketch_free(struct sketch *sketch);

// From any thread. `readers` has a bit for each subscriber.
void sketch_add(struct sketch *sketch, struct batch batch, uint64_t readers);
// For two of one size: how many bits `sketch` has that `other` lacks.
uint64_t sketch_excess(const struct sketch *sketch, const struct sketch *other);
// The share of slots in use, which is the chance that a lost message goes unseen.
double sketch_fill(const struct sketch *sketch);
