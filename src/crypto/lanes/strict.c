#include "crypto/lanes/strict.h"

#include <endian.h>
#include <string.h>

#include "base/memory.h"

// Least significant word first.
struct number {
    uint64_t word[4];
};

static const struct number group_order = {
    {0x5812631a5cf5d3ed, 0x14def9dea2f79cd6, 0x0, 0x1000000000000000}};

// The y of the points of order 4, 1 and 8. That of order 2 is p - 1.
static const struct number small_order_y[] = {
    {{0}},
    {{1}},
    {{0xb027b2c28f95e826, 0xf098eff289f4c345, 0x3933c6d305acdfd5, 0x5fc536d880238b1}},
    {{0x4fd84d3d706a17c7, 0xf67100d760b3cba, 0xc6cc392cfa53202a, 0x7a03ac9277fdc74e}},
};
static const struct number p_minus_one = {
    {0xffffffffffffffec, 0xffffffffffffffff, 0xffffffffffffffff, 0x7fffffffffffffff}};

static struct number number_load(const uint8_t *bytes)
{
    struct number number;
    memcpy(&number, bytes, sizeof number);
    for (int i = 0; i < 4; i++)
        number.word[i] = le64toh(number.word[i]);
    return number;
}

static bool number_below(const struct number *a, const struct number *b)
{
    int i = 3;
    while (i && a->word[i] == b->word[i])
        i--;
    return a->word[i] < b->word[i];
}

static bool point_allowed(const uint8_t *encoding)
{
    struct number y = number_load(encoding);
    y.word[3] &= INT64_MAX;
    for (size_t i = 0; i < COUNT(small_order_y); i++)
        if (!memcmp(&y, &small_order_y[i], sizeof y))
            return false;
    return number_below(&y, &p_minus_one);
}

bool strict_allows(const uint8_t *key, const uint8_t *signature)
{
    struct number s = number_load(signature + 32);
    return number_below(&s, &group_order) && point_allowed(signature) && point_allowed(key);
}
