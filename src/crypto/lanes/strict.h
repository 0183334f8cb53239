// The part of the strict Ed25519 rule that the bytes alone decide.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// S is below the group order, and R and the key are canonical and not of small order.
bool strict_allows(const uint8_t *key, const uint8_t *signature);
