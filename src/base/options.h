// A command's flags as one table, which gives the parser, the INI file's names and --help.
#pragma once

#include <stdio.h>

#include "base/address.h"
#include "base/bytes.h"
#include "base/error.h"

enum { OPTIONS_MAX = 64, OPTIONS_MAX_WORDS = 16, OPTIONS_MAX_REPEATS = 100000 };

struct option_spec;
// Stores `text`, which is trimmed and lives only during the call, in `field`.
typedef bool option_parser(const struct option_spec *spec, const char *text, void *field,
                           struct error *error);

struct option_spec {
    const char *name;
    const char *value; // what --help calls its value; NULL for a switch
    const char *help;
    option_parser *parse;
    size_t offset;        // of the field in the command's settings
    size_t item_size;     // not 0: the flag repeats, and the field is an OPTION_LIST of such items
    uint64_t least, most; // for option_number; `least` is also option_endpoint's default port
};

#define OPTION_LIST(type)        \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
    }

option_parser option_switch;   // bool
option_parser option_text;     // char *
option_parser option_number;   // uint64_t
option_parser option_endpoint; // struct endpoint
option_parser option_network;  // struct network
// struct endpoint, with port 0 for "off".
option_parser option_endpoint_or_off;
// char *. The file's lines are `name = value` for each flag that the command line leaves out.
option_parser option_config;

struct options {
    const char *command; // also the INI section that it reads; lines before any section count too
    const char *words;   // what --help shows after the flags
    const char *summary;
    const struct option_spec *specs;
    size_t count;
    size_t least_words, most_words;
    bool standalone; // a program of its own, named tallyho-COMMAND
};

struct option_words {
    const char *items[OPTIONS_MAX_WORDS]; // point into argv
    size_t count;
};

enum options_result { OPTIONS_PARSED, OPTIONS_HELP, OPTIONS_FAILED };

// `argv[0]` is the command's name. `settings` holds the defaults, with texts NULL and lists empty.
// An empty value leaves the default. `words` may be NULL if the command takes none.
// Call options_free whatever the result.
enum options_result options_parse(const struct options *options, int argc, char *const *argv,
                                  void *settings, struct option_words *words, struct error *error);
// Applies INI text to the flags not in `given`, a bit for each spec. Errors name the line.
bool options_parse_ini(const struct options *options, const char *text, uint64_t given,
                       void *settings, struct error *error);
void options_free(const struct options *options, void *settings);
void options_print_help(const struct options *options, FILE *out);
