// The commands, and what they share. Each takes its name as argv[0] and returns the exit status.
#pragma once

#include "base/options.h"

enum { EXIT_USAGE = 2 };

// True if the command should run. Otherwise it has printed help or an error, freed the settings
// and set `status`.
bool cli_parse(const struct options *options, int argc, char **argv, void *settings,
               struct option_words *words, int *status);
// Both print the error and return the exit status.
int cli_fail(const struct error *error);
int cli_fail_usage(const struct options *options, const struct error *error);

int command_ctl(int argc, char **argv);
int command_secret(int argc, char **argv);
int command_relay(int argc, char **argv);
int command_demo(int argc, char **argv);
int command_feed(int argc, char **argv);
int command_sub(int argc, char **argv);
int command_inspect(int argc, char **argv);
int command_mlat(int argc, char **argv);
int command_keygen(int argc, char **argv);
int command_pubkey(int argc, char **argv);
