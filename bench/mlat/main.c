#include "base/log.h"
#include "base/memory.h"
#include "bench.h"

#define AT(field) offsetof(struct request, field)

static const struct option_spec SPECS[] = {
    {"seed", "N", "of the first sky (1001)", option_number, AT(seed), 0, 0, UINT32_MAX},
    {"seconds", "N", "of each sky (skies: 150; cost: 20)", option_number, AT(seconds), 0, 5, 86400},
    {"skies", "N", "skies: how many of each kind (22)", option_number, AT(skies), 0, 1, 10000},
    {"only", "NAMES", "skies: these kinds; cost: capture or live (all)", option_text, AT(only)},
    {"sets", "LIST", "locards: which of set_N.csv (1,3,5,7)", option_text, AT(sets)},
    {"receivers", "N", "cost: how many (500)", option_number, AT(receivers), 0, 10, 4096},
    {"heard-by", "N", "cost: about how many hear each transmission (50)", option_number,
     AT(heard_by), 0, 5, 4096},
    {"adsb", "PERCENT", "cost: the aircraft that have ADS-B (80)", option_number, AT(adsb), 0, 1,
     99},
    {"tallyho", "FILE", "cost: the program to measure (build/tallyho)", option_text, AT(tallyho)},
    {"write", "FILE", "locards and cost: keep the capture", option_text, AT(write)},
};

static const struct options OPTIONS = {
    .command = "bench-mlat",
    .words = "skies | locards FOLDER | cost",
    .summary = "Measures the MLAT engine: its errors on simulated skies and LocaRDS, and its cost.",
    .specs = SPECS,
    .count = COUNT(SPECS),
    .least_words = 1,
    .most_words = 2,
};

bool is_requested(const struct request *request, const char *name)
{
    for (const char *at = request->only; at && *at; at += strspn(at, ", ")) {
        size_t size = strcspn(at, ", ");
        if (size == strlen(name) && strncmp(at, name, size) == 0)
            return true;
        at += size;
    }
    return !request->only;
}

void print_errors(struct score *score)
{
    printf("%4.1f m %4.0f m %4.0f m %5.0f m", values_quantile(&score->errors, 0.5),
           values_quantile(&score->errors, 0.9), values_quantile(&score->errors, 0.99),
           values_quantile(&score->errors, 1));
    for (int sigmas = 1; sigmas <= 3; sigmas++)
        printf(" %8.1f%%", 100 * values_share_within(&score->sigmas, sigmas));
}

static bool run(struct request *request, const struct option_words *words, struct error *error)
{
    const char *name = words->items[0];
    request->folder = words->count > 1 ? words->items[1] : NULL;
    if (!request->seconds)
        request->seconds = strcmp(name, "cost") == 0 ? 20 : 150;
    if (strcmp(name, "skies") == 0)
        return bench_skies(request, error);
    if (strcmp(name, "locards") == 0)
        return bench_locards(request, error);
    if (strcmp(name, "cost") == 0)
        return bench_cost(request, error);
    return error_set(error, "'%s' is not skies, locards or cost", name);
}

int main(int argc, char **argv)
{
    struct request request = {
        .seed = 1001, .skies = 22, .receivers = 500, .heard_by = 50, .adsb = 80};
    struct option_words words;
    struct error error;
    enum options_result result = options_parse(&OPTIONS, argc, argv, &request, &words, &error);
    if (result == OPTIONS_HELP)
        options_print_help(&OPTIONS, stdout);
    bool done = result == OPTIONS_HELP ||
                (result == OPTIONS_PARSED && crypto_init(&error) && run(&request, &words, &error));
    if (!done)
        log_error("%s", error.text);
    options_free(&OPTIONS, &request);
    return done ? EXIT_SUCCESS : result == OPTIONS_FAILED ? 2 : EXIT_FAILURE;
}
