#include "base/options.h"

#include <ctype.h>
#include <getopt.h>
#include <ini.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_CONFIG_SIZE = 16 << 20, MAX_LINE = 8192, FIRST_SPEC = 256, HELP_COLUMN = 36 };

struct any_list {
    char *items;
    size_t count;
};

bool option_switch(const struct option_spec *spec, const char *text, void *field,
                   struct error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    (void)spec;
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)field = i % 2;
            return true;
        }
    }
    return error_set(error, "'%s' is neither yes nor no", text);
}

bool option_text(const struct option_spec *spec, const char *text, void *field, struct error *error)
{
    (void)spec, (void)error;
    free(*(char **)field);
    *(char **)field = memory_copy(text, strlen(text) + 1);
    return true;
}

bool option_config(const struct option_spec *spec, const char *text, void *field,
                   struct error *error)
{
    if (*(char **)field)
        return error_set(error, "there can be only one configuration file");
    return option_text(spec, text, field, error);
}

bool option_number(const struct option_spec *spec, const char *text, void *field,
                   struct error *error)
{
    return text_to_number(text, spec->least, spec->most, field, error);
}

bool option_endpoint(const struct option_spec *spec, const char *text, void *field,
                     struct error *error)
{
    return endpoint_parse(text, (uint16_t)spec->least, field, error);
}

bool option_endpoint_or_off(const struct option_spec *spec, const char *text, void *field,
                            struct error *error)
{
    if (strcasecmp(text, "off") != 0)
        return option_endpoint(spec, text, field, error);
    *(struct endpoint *)field = (struct endpoint){0};
    return true;
}

bool option_network(const struct option_spec *spec, const char *text, void *field,
                    struct error *error)
{
    (void)spec;
    return network_parse(text, field, error);
}

static bool append(const struct option_spec *spec, const char *text, void *field,
                   struct error *error)
{
    struct any_list list;
    memcpy(&list, field, sizeof list);
    if (list.count == OPTIONS_MAX_REPEATS)
        return error_set(error, "given more than %d times", OPTIONS_MAX_REPEATS);
    if ((list.count & (list.count - 1)) == 0)
        list.items = memory_resize(list.items, 2 * list.count, spec->item_size);
    void *item = memset(list.items + list.count * spec->item_size, 0, spec->item_size);
    bool parsed = spec->parse(spec, text, item, error);
    list.count += parsed;
    memcpy(field, &list, sizeof list);
    return parsed;
}

// Marks the spec in `given`, unless the value is empty.
static bool apply(const struct options *options, size_t index, struct span value, void *settings,
                  uint64_t *given, struct error *error)
{
    const struct option_spec *spec = &options->specs[index];
    struct span trimmed = text_trim(value);
    if (trimmed.size == 0)
        return true;
    *given |= UINT64_C(1) << index;
    struct buffer text = {0};
    buffer_printf(&text, "%.*s", (int)trimmed.size, trimmed.data);
    void *field = (char *)settings + spec->offset;
    bool parsed = (spec->item_size ? append : spec->parse)(spec, (char *)text.data, field, error);
    buffer_free(&text);
    return parsed;
}

struct ini_state {
    const struct options *options;
    struct span rest;
    void *settings;
    uint64_t on_command_line, in_file;
    int line;
    struct span value; // of that line
    struct error *error;
    bool failed;
};

// A comment begins with # or ; at the start or after a space, but not within a quoted value.
static struct span without_comment(struct span line)
{
    for (size_t i = 0; i < line.size; i++) {
        uint8_t byte = line.data[i], before = i ? line.data[i - 1] : ' ';
        if ((byte == '#' || byte == ';') && isblank(before))
            return (struct span){line.data, i};
        if ((byte == '"' || byte == '\'') && (isblank(before) || before == '=')) {
            const uint8_t *closing = memchr(line.data + i + 1, byte, line.size - i - 1);
            i = closing ? (size_t)(closing - line.data) : i;
        }
    }
    return line;
}

// Hands inih trimmed lines, since it would take an indented one as part of the value above, and
// keeps their values back, since it would cut them at 200 bytes or at a semicolon within quotes.
static char *next_ini_line(char *out, int room, void *context)
{
    struct ini_state *state = context;
    if (state->rest.size == 0 || state->failed)
        return NULL;
    struct span line = span_take(&state->rest, strcspn((char *)state->rest.data, "\r\n"));
    span_take(&state->rest, strncmp((char *)state->rest.data, "\r\n", 2) == 0 ? 2 : 1);
    line = text_trim(without_comment(text_trim(line)));
    state->line++;
    if (line.size >= MAX_LINE)
        state->failed = !error_set(state->error, "it is over %d bytes long", MAX_LINE - 1);
    state->value = line;
    struct span head = span_take(&state->value, strcspn((char *)line.data, "=:\r\n") + 1);
    // inih takes a line that fills its room for the start of a longer one.
    snprintf(out, (size_t)room - 1, "%.*s", (int)head.size, head.data);
    return state->failed ? NULL : out;
}

// People also write names as flags, in capitals, or with underscores.
static bool names_match(const char *name, const char *typed)
{
    typed += strspn(typed, "-");
    while (*name && (strncasecmp(name, typed, 1) == 0 || (*name == '-' && *typed == '_')))
        name++, typed++;
    return !*name && !*typed;
}

static bool apply_ini_pair(struct ini_state *state, const char *section, const char *name)
{
    const struct options *options = state->options;
    if (*section && strcasecmp(section, options->command) != 0)
        return error_set(state->error, "it stands under [%s], and not [%s]", section,
                         options->command);
    size_t index = 0;
    while (index < options->count && !names_match(options->specs[index].name, name))
        index++;
    if (index == options->count)
        return error_set(state->error, "unknown name '%s'", name);
    if (state->on_command_line >> index & 1 && options->specs[index].parse != option_config)
        return true;
    if (state->in_file >> index & 1 && !options->specs[index].item_size)
        return error_set(state->error, "%s is set twice; keep one", name);
    return apply(options, index, state->value, state->settings, &state->in_file, state->error) ||
           error_set(state->error, "%s: %s", name, state->error->text);
}

static int on_ini_pair(void *context, const char *section, const char *name, const char *value)
{
    struct ini_state *state = context;
    (void)value;
    state->failed = !apply_ini_pair(state, section, name);
    return !state->failed;
}

bool options_parse_ini(const struct options *options, const char *text, uint64_t given,
                       void *settings, struct error *error)
{
    struct ini_state state = {options, span_of_text(text), settings, given, .error = error};
    int bad_line = ini_parse_stream(next_ini_line, &state, on_ini_pair, &state);
    if (state.failed && (bad_line == 0 || bad_line == state.line))
        return error_set(error, "line %d: %s", state.line, error->text);
    return bad_line == 0 || error_set(error, "line %d: expected `name = value`", bad_line);
}

static bool read_config(const struct options *options, uint64_t given, void *settings,
                        struct error *error)
{
    const char *path = NULL;
    for (size_t i = 0; i < options->count; i++) {
        if (options->specs[i].parse == option_config)
            path = *(char **)((char *)settings + options->specs[i].offset);
    }
    if (!path)
        return true;
    struct buffer text = {0};
    bool read = file_read_text(path, MAX_CONFIG_SIZE, &text, error) &&
                (options_parse_ini(options, (char *)text.data, given, settings, error) ||
                 error_set(error, "%s, %s", path, error->text));
    buffer_free(&text);
    return read;
}

static bool add_word(const struct options *options, struct option_words *words, const char *word,
                     struct error *error)
{
    if (words->count == options->most_words)
        return error_set(error, "unexpected '%s'", word);
    words->items[words->count++] = word;
    return true;
}

static bool apply_flag(const struct options *options, int found, char *const *argv, void *settings,
                       uint64_t *given, struct error *error)
{
    if (found == ':')
        return error_set(error, "%s needs a value", argv[optind - 1]);
    if (found == '?' && optopt >= FIRST_SPEC)
        return error_set(error, "--%s takes no value", options->specs[optopt - FIRST_SPEC].name);
    if (found == '?' && optopt)
        return error_set(error, "unknown flag -%c: flags begin with two dashes", optopt);
    if (found == '?')
        return error_set(error, "unknown flag %s", argv[optind - 1]);
    size_t index = (size_t)found - FIRST_SPEC;
    if (optarg && optarg == argv[optind - 1] && strncmp(optarg, "--", 2) == 0)
        return error_set(error, "--%s needs a value before %s", options->specs[index].name, optarg);
    return apply(options, index, span_of_text(optarg ? optarg : "yes"), settings, given, error) ||
           error_set(error, "--%s: %s", options->specs[index].name, error->text);
}

enum options_result options_parse(const struct options *options, int argc, char *const *argv,
                                  void *settings, struct option_words *words, struct error *error)
{
    struct option flags[OPTIONS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < options->count; i++) {
        const struct option_spec *spec = &options->specs[i];
        flags[i + 1] = (struct option){spec->name, spec->value != NULL, NULL, FIRST_SPEC + (int)i};
    }
    struct option_words found_words = {0};
    uint64_t given = 0;
    bool good = true;
    optind = 0;
    for (int found; good && (found = getopt_long(argc, argv, "-:h", flags, NULL)) != -1;) {
        if (found == 'h')
            return OPTIONS_HELP;
        good = found == 1 ? add_word(options, &found_words, optarg, error)
                          : apply_flag(options, found, argv, settings, &given, error);
    }
    while (good && optind < argc)
        good = add_word(options, &found_words, argv[optind++], error);
    if (good && found_words.count < options->least_words)
        good = error_set(error, "missing %s", options->words);
    if (words)
        *words = found_words;
    return good && read_config(options, given, settings, error) ? OPTIONS_PARSED : OPTIONS_FAILED;
}

void options_free(const struct options *options, void *settings)
{
    for (size_t i = 0; i < options->count; i++) {
        const struct option_spec *spec = &options->specs[i];
        void *field = (char *)settings + spec->offset;
        bool holds_text = spec->parse == option_text || spec->parse == option_config;
        if (spec->item_size) {
            struct any_list list;
            memcpy(&list, field, sizeof list);
            for (size_t item = 0; holds_text && item < list.count; item++)
                free(((char **)list.items)[item]);
            free(list.items);
            memset(field, 0, sizeof list);
        } else if (holds_text) {
            free(*(char **)field);
            *(char **)field = NULL;
        }
    }
}

void options_print_help(const struct options *options, FILE *out)
{
    fprintf(out, "Usage: tallyho%c%s%s%s%s\n\n%s\n", options->standalone ? '-' : ' ',
            options->command, options->count ? " [FLAGS]" : "", options->words ? " " : "",
            options->words ? options->words : "", options->summary);
    for (size_t i = 0; i < options->count; i++) {
        const struct option_spec *spec = &options->specs[i];
        fputs(i ? "" : "\n", out);
        int width = fprintf(out, "  --%s %s%s", spec->name, spec->value ? spec->value : "",
                            spec->item_size ? "..." : "");
        fprintf(out, "%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", spec->help);
    }
}
