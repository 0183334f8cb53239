#include "feed/intake.h"

#include <fnmatch.h>

#include "base/log.h"
#include "base/memory.h"

// More than a status frame, a receiver's banner or a frame that was joined midway.
enum { NOISE_THAT_CONVINCES = 4096 };

#define HEX "[0-9A-Fa-f]"

static const char SENDS_BEAST[] = "it sends BEAST", SENDS_UAT[] = "it sends UAT lines";

struct port {
    const char *sends, *complaint, *cure;
};

static const struct port BEAST_PORT = {
    SENDS_BEAST, "the source is not BEAST",
    "Point --source at the decoder's BEAST output, usually port 30005"};
static const struct port UAT_PORT = {SENDS_UAT, "the UAT source is not raw UAT",
                                     "Point --uat at dump978's raw output, usually port 30978"};

void intake_init(struct intake *intake, struct batcher *batcher, uint8_t clock)
{
    *intake = (struct intake){batcher, .beast.counters.clock = clock};
}

void intake_end_beast(struct intake *intake)
{
    uint8_t clock = intake->beast.counters.clock;
    memset(&intake->beast, 0, sizeof intake->beast);
    intake->beast.counters.clock = clock;
    batcher_raise_epoch(intake->batcher);
}

void intake_end_uat(struct intake *intake)
{
    memset(&intake->uat, 0, sizeof intake->uat);
}

// What a stream that has given no reception is instead, or NULL while that is not clear.
static const char *recognise(struct format_verdict *verdict, struct span more)
{
    static const struct {
        const char *pattern, *problem;
    } formats[] = {
        {"*[*@]" HEX HEX HEX HEX "*;*", "it sends AVR text"},
        {"*MSG,[0-9],*", "it sends SBS (BaseStation) text"},
        {"{\"*", "it sends JSON"},
        {"HTTP/*", "it is a web server"},
        {"*\x1a[123]*", SENDS_BEAST},
        {"[-+]" HEX HEX HEX HEX "*", SENDS_UAT},
    };
    struct span taken = span_take(&more, INTAKE_SAMPLE_SIZE - verdict->sampled);
    for (size_t i = 0; i < taken.size; i++)
        verdict->sample[verdict->sampled++] = (char)(taken.data[i] ? taken.data[i] : ' ');
    for (size_t i = 0; taken.size && i < COUNT(formats); i++) {
        if (fnmatch(formats[i].pattern, verdict->sample, 0) == 0)
            return formats[i].problem;
    }
    return NULL;
}

static void take_counter(struct intake *intake, uint64_t counter, micros now)
{
    struct counter_news news = counter_watch_take(&intake->beast.counters, counter, now);
    const char *clock = receiver_clock_name(intake->beast.counters.clock);
    if (news.mixed)
        log_warning("mixed clocks: the source's counter keeps jumping back, as when two radios "
                    "share a port. MLAT cannot use that: run one feeder for each radio");
    if (news.corrected)
        log_warning("the source's counter runs as a %s clock, and is now published as one: "
                    "set --clock %s",
                    clock, clock);
    if (news.restarted)
        batcher_raise_epoch(intake->batcher);
}

static void take_receiver_id(struct intake *intake, uint64_t id)
{
    if (intake->beast.named && id != intake->beast.receiver_id && !intake->beast.aggregate) {
        intake->beast.aggregate = true;
        intake->beast.verdict.problem = "it is an aggregate";
        batcher_withdraw_beast(intake->batcher);
        log_error("the source names two receivers, so it is an aggregate and is not published: a "
                  "key signs for one receiver. Point --source at one receiver's own decoder");
    }
    intake->beast.named = true;
    intake->beast.receiver_id = id;
}

static void judge_format(struct format_verdict *verdict, const struct port *port,
                         const char *recognised)
{
    if (!recognised || recognised == port->sends)
        return;
    verdict->settled = true;
    verdict->problem = recognised;
    log_error("%s: %s. %s", port->complaint, recognised, port->cure);
}

static void judge_beast(struct intake *intake, struct span bytes)
{
    const struct beast_parser *parser = &intake->beast.parser;
    const char *recognised = recognise(&intake->beast.verdict, bytes);
    if (!recognised && parser->skipped >= NOISE_THAT_CONVINCES)
        recognised = "it sends something else";
    bool within_a_frame = parser->type != 0;
    if (!within_a_frame)
        judge_format(&intake->beast.verdict, &BEAST_PORT, recognised);
}

void intake_beast(struct intake *intake, struct span bytes, micros now)
{
    struct span rest = bytes;
    struct observation observation;
    for (enum beast_event event;
         (event = beast_next(&intake->beast.parser, &rest, &observation));) {
        intake->beast.verdict.settled = true;
        intake->receptions += event == BEAST_RECEPTION;
        if (event == BEAST_RECEIVER_ID) {
            take_receiver_id(intake, load_be(observation.data.data, observation.data.size));
        } else if (event == BEAST_RECEPTION && !intake->beast.aggregate) {
            intake->beast.verdict.problem = NULL;
            take_counter(intake, observation.counter, now);
            batcher_add(intake->batcher, &observation, now);
        }
    }
    if (!intake->beast.verdict.settled)
        judge_beast(intake, bytes);
}

void intake_uat(struct intake *intake, struct span bytes, micros now)
{
    struct span rest = bytes;
    for (struct observation observation; uat_next(&intake->uat.parser, &rest, &observation);) {
        intake->uat.verdict.settled = true;
        intake->uat.verdict.problem = NULL;
        intake->receptions++;
        batcher_add(intake->batcher, &observation, now);
    }
    if (!intake->uat.verdict.settled)
        judge_format(&intake->uat.verdict, &UAT_PORT, recognise(&intake->uat.verdict, bytes));
}
