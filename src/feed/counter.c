#include "feed/counter.h"

#define ALL_ONES UINT64_C(0xffffffffffff)
#define MIXED_WITHIN (10 * SECOND)
#define MIXED_IS_NEWS_AFTER (10 * MINUTE)

enum { TICKS_12MHZ = 12000000, TICKS_GPS = 1 << 30, CONTRADICTIONS_THAT_CONVINCE = 3 };

static bool within(micros then, micros period, micros now)
{
    return then && now - then < period;
}

static struct counter_news take_fall(struct counter_watch *watch, micros now)
{
    memmove(watch->falls + 1, watch->falls, sizeof watch->falls - sizeof watch->falls[0]);
    watch->falls[0] = now;
    bool was_mixed = within(watch->mixed_at, MIXED_WITHIN, now);
    struct counter_news news = {!was_mixed || !within(watch->restarted_at, SECOND, now)};
    if (within(watch->falls[COUNTER_FALLS_THAT_MEAN_MIXED - 1], MIXED_WITHIN, now)) {
        news.mixed = !within(watch->mixed_at, MIXED_IS_NEWS_AFTER, now);
        watch->mixed_at = now;
    }
    if (news.restarted)
        watch->restarted_at = now;
    return news;
}

// The two kinds differ 89-fold in pace, so a factor of two allows for any decoder's buffering.
static bool pace_contradicts(struct counter_watch *watch, uint64_t counter, micros now)
{
    if (within(watch->paced_since, SECOND, now))
        return false;
    double pace =
        ((double)counter - (double)watch->paced_from) * SECOND / (double)(now - watch->paced_since);
    double other = watch->clock == RECEIVER_CLOCK_RADARCAPE_GPS ? TICKS_12MHZ : TICKS_GPS;
    bool is_other = watch->paced_since && pace > other / 2 && pace < other * 2;
    watch->contradictions = is_other ? watch->contradictions + 1 : 0;
    watch->paced_from = counter;
    watch->paced_since = now;
    return watch->contradictions == CONTRADICTIONS_THAT_CONVINCE;
}

struct counter_news counter_watch_take(struct counter_watch *watch, uint64_t counter, micros now)
{
    if (counter == 0 || counter == ALL_ONES)
        return (struct counter_news){0};
    bool gps = watch->clock == RECEIVER_CLOCK_RADARCAPE_GPS;
    bool fell = counter + TICKS_12MHZ < watch->last;
    watch->last = counter;
    if (!watch->corrected && pace_contradicts(watch, counter, now)) {
        watch->clock = gps ? RECEIVER_CLOCK_RADARCAPE_12MHZ : RECEIVER_CLOCK_RADARCAPE_GPS;
        watch->corrected = true;
        return (struct counter_news){.restarted = true, .corrected = true};
    }
    // A GPS clock falls at midnight, and means the same afterwards.
    return fell && !gps ? take_fall(watch, now) : (struct counter_news){0};
}
