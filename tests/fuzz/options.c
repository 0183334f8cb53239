// The input as a configuration file, and as a command line with one argument on each line.
#include "base/options.h"
#include "fuzz.h"

struct settings {
    bool quiet;
    char *name;
    uint64_t number;
    OPTION_LIST(char *) tags;
    OPTION_LIST(struct endpoint) places;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec SPECS[] = {
    {"quiet", NULL, "", option_switch, AT(quiet)},
    {"name", "TEXT", "", option_text, AT(name)},
    {"a-number", "N", "", option_number, AT(number), .most = 9},
    {"tag", "TEXT", "", option_text, AT(tags), sizeof(char *)},
    {"place", "HOST:PORT", "", option_endpoint, AT(places), sizeof(struct endpoint)},
};
static const struct options OPTIONS = {"try", "WORD", "", SPECS, COUNT(SPECS), 1, 2};

static void check_and_free(struct settings *settings)
{
    require(settings->number <= 9 && (!settings->name || *settings->name));
    options_free(&OPTIONS, settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size), *arguments[32] = {"try"};
    struct settings settings = {0};
    struct error error;
    require(options_parse_ini(&OPTIONS, text, 0, &settings, &error) ||
            strncmp(error.text, "line ", 5) == 0);
    check_and_free(&settings);

    size_t count = 1;
    for (char *rest = text; rest && count < COUNT(arguments) - 1;)
        arguments[count++] = strsep(&rest, "\n");
    options_parse(&OPTIONS, (int)count, arguments, &settings, NULL, &error);
    check_and_free(&settings);
    free(text);
    return 0;
}
