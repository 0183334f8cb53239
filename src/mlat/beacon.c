#include "mlat/beacon.h"

#include "mlat/quantile.h"
#include "mlat/sync.h"

#define WILD_DEVIATIONS 5.0
#define MOST_DOUBT 1000.0
#define SETTLED_CLOCK 110.0
// Makes a median of squares an estimate of their mean.
#define MEDIAN_TO_VARIANCE 2.2

static nanos sent_according_to(const struct sighting *sighting)
{
    return clock_shared(&sighting->receiver->clock, sighting->local) - (nanos)sighting->flight;
}

// The trusted, if they are enough to outvote one; else all that have no fault.
static size_t choose_voters(struct sighting *sightings, size_t count, struct sighting **voters)
{
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++)
        if (receiver_is_trusted(sightings[i].receiver))
            voters[chosen++] = &sightings[i];
    if (chosen >= 3)
        return chosen;
    chosen = 0;
    for (size_t i = 0; i < count; i++)
        if (!sightings[i].receiver->health.fault)
            voters[chosen++] = &sightings[i];
    return chosen;
}

// A wrong position shows as errors that are large for most receivers, not for a few.
static double doubt_of(struct sighting *const *voters, size_t count)
{
    if (count < 4)
        return 0;
    double values[MAX_BEACON_COPIES];
    for (size_t i = 0; i < count; i++)
        values[i] = MEDIAN_TO_VARIANCE * squared(voters[i]->error) - 2 * voters[i]->variance;
    return greater(median(values, count), 0);
}

static nanos median_time(struct sighting *const *voters, size_t count)
{
    double values[MAX_BEACON_COPIES];
    nanos first = sent_according_to(voters[0]);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(sent_according_to(voters[i]) - first);
    return first + (nanos)median(values, count);
}

static void mark_wild(struct sighting *sightings, size_t count, struct sighting *const *voters,
                      size_t votes, double doubt)
{
    // The median is one receiver's word, with its error.
    double of_median = 0;
    for (size_t i = 0; i < votes; i++)
        if (voters[i]->error == 0)
            of_median = 2 * voters[i]->variance / (double)votes;
    for (struct sighting *each = sightings; each < sightings + count; each++) {
        double expected = each->variance + of_median + doubt;
        each->wild = squared(each->error) > squared(WILD_DEVIATIONS) * expected;
        each->say = each->wild ? 0 : receiver_weight(each->receiver) / (each->variance + doubt);
    }
}

static void move_to_mean(struct sighting *sightings, size_t count, struct consensus *consensus)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        consensus->say += sightings[i].say;
        sum += sightings[i].say * sightings[i].error;
    }
    nanos shift = llround(sum / consensus->say);
    consensus->sent += shift;
    for (size_t i = 0; i < count; i++)
        sightings[i].error -= (double)shift;
}

bool beacon_agree(struct sighting *sightings, size_t count, struct consensus *consensus)
{
    struct sighting *voters[MAX_BEACON_COPIES];
    size_t votes = choose_voters(sightings, count, voters);
    if (votes == 0)
        return false;
    *consensus = (struct consensus){median_time(voters, votes)};
    for (struct sighting *each = sightings; each < sightings + count; each++) {
        const struct receiver *receiver = each->receiver;
        each->error = (double)(sent_according_to(each) - consensus->sent);
        each->variance = receiver->health.noise + each->flight_variance +
                         clock_variance(&receiver->clock, each->local);
    }
    consensus->doubt = doubt_of(voters, votes);
    mark_wild(sightings, count, voters, votes, consensus->doubt);
    for (size_t i = 0; i < votes; i++) {
        double of_clock = clock_variance(&voters[i]->receiver->clock, voters[i]->local);
        consensus->agreeing += !voters[i]->wild;
        consensus->settled |= !voters[i]->wild && of_clock < squared(SETTLED_CLOCK);
    }
    if (2 * consensus->agreeing <= votes || consensus->doubt > squared(MOST_DOUBT))
        return false;
    move_to_mean(sightings, count, consensus);
    return true;
}

void beacon_add_delays(const struct sighting *sightings, size_t count, struct consensus consensus,
                       struct delays *delays)
{
    double mean = 0;
    for (const struct sighting *each = sightings; each < sightings + count; each++)
        mean += each->say * each->flight / consensus.say;
    for (const struct sighting *each = sightings; each < sightings + count; each++) {
        delays->product += each->say * (each->flight - mean) * each->error;
        delays->information += each->say * squared(each->flight - mean);
    }
}
