#include "mlat/summary.h"

#include <inttypes.h>

static const char *why_no_fixes(const struct engine_counts *counts)
{
    const size_t *receivers = counts->receivers;
    if (counts->batches[VERDICT_ACCEPTED] == 0)
        return "no batches came: MLAT reads the raw stream";
    if (receivers[STANDING_USED] >= 4)
        return "no aircraft without ADS-B was heard by four receivers in good geometry";
    if (receivers[STANDING_USED] + receivers[STANDING_UNSYNCHRONISED] >= 4)
        return "free-running clocks need ADS-B positions that several receivers hear";
    return "MLAT needs four sound receivers with a known clock and an exact site (feed "
           "--precision 0)";
}

void engine_log_summary(const struct engine_counts *counts)
{
    static const char *const WORDS[STANDING_END] = {
        "in use",
        "not synchronised",
        "faulty",
        "without an exact site",
        "of an unknown clock",
        "over the limit",
    };
    struct buffer line = {0};
    buffer_printf(&line, "%" PRIu64 " fixes from %" PRIu64 " batches", counts->fixes,
                  counts->batches[VERDICT_ACCEPTED]);
    if (counts->batches[VERDICT_INVALID])
        buffer_printf(&line, ", and %" PRIu64 " with a bad signature",
                      counts->batches[VERDICT_INVALID]);
    for (int i = 0; i < STANDING_END; i++)
        if (i == 0 || counts->receivers[i])
            buffer_printf(&line, "%s %zu %s", i ? "," : "; receivers:", counts->receivers[i],
                          WORDS[i]);
    if (counts->fixes == 0)
        buffer_printf(&line, "; %s", why_no_fixes(counts));
    log_info("%s", (char *)line.data);
    buffer_free(&line);
}
