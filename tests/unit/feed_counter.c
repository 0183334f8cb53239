#include "feed/counter.h"
#include "support.h"

#define START (5 * SECOND)

static struct counter_watch watch = {RECEIVER_CLOCK_DUMP1090};

static bool restarts(uint64_t counter, micros now)
{
    return counter_watch_take(&watch, counter, now).restarted;
}

static uint64_t gps_at(micros time)
{
    return (uint64_t)(time % DAY / SECOND << 30 | time % SECOND * 1000);
}

Test(counter, only_a_fall_of_over_a_second_is_a_restart)
{
    cr_assert(!restarts(100000000, START) && !restarts(88000000, START));
    cr_assert(!restarts(0, START) && !restarts(0xffffffffffff, START));
    cr_assert(!restarts(88000000, START) && restarts(75999999, START));
}

Test(counter, falls_that_are_rare_are_never_mixed_clocks)
{
    for (micros now = START; now < HOUR; now += 6 * SECOND) {
        cr_assert(!restarts(100000000, now));
        struct counter_news news = counter_watch_take(&watch, 1, now);
        cr_assert(news.restarted && !news.mixed);
    }
}

Test(counter, mixed_clocks_restart_once_a_second_until_they_are_parted)
{
    unsigned restarted = 0, reports = 0;
    micros now = START;
    for (int i = 0; now < START + MINUTE; now += MILLISECOND, i++) {
        struct counter_news news = counter_watch_take(&watch, 12 * now + i % 2 * 21600000, now);
        restarted += news.restarted;
        reports += news.mixed;
        cr_assert(!news.corrected);
    }
    cr_assert(reports == 1 && restarted >= 60 && restarted <= 63, "%u", restarted);
    now += 11 * SECOND;
    cr_assert(restarts(100000000, now) && restarts(1, now));
}

Test(counter, the_pace_corrects_a_wrong_clock_once_and_never_a_right_one)
{
    static const uint8_t clocks[] = {RECEIVER_CLOCK_RADARCAPE_12MHZ, RECEIVER_CLOCK_RADARCAPE_GPS};
    struct random random = {1};
    for (int round = 0; round < 40; round++) {
        int declared = round % 2, real = round / 2 % 2, corrections = 0;
        watch = (struct counter_watch){clocks[declared]};
        for (micros time = DAY - 20 * SECOND; time < DAY + 20 * SECOND; time += 20 * MILLISECOND) {
            micros heard = time - (micros)random_below(&random, 300 * MILLISECOND);
            struct counter_news news =
                counter_watch_take(&watch, real ? gps_at(heard) : 12 * (uint64_t)heard, time);
            cr_assert(!news.restarted || (declared != real && !corrections));
            corrections += news.corrected;
        }
        cr_assert(watch.clock == clocks[real] && corrections == (declared != real));
    }
}
