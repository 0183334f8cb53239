#include "client/backoff.h"

#include <sodium.h>

micros backoff_next(struct backoff *backoff, micros lasted, micros asked)
{
    micros step = backoff->step && lasted < BACKOFF_STEADY ? 2 * backoff->step : BACKOFF_FIRST;
    backoff->step = step < BACKOFF_LONGEST ? step : BACKOFF_LONGEST;
    micros wait = backoff->step - randombytes_uniform((uint32_t)(backoff->step / 4));
    return wait > asked ? wait : asked;
}
