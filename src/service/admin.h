// The relay's end of the operator link.
#pragma once

#include "service/service.h"

// Takes over the sockets.
struct admin *admin_open(struct service *service, struct listeners *listeners);
// Takes NULL too.
void admin_close(struct admin *admin);
// A different secret closes every link.
void admin_set_secret(struct admin *admin, const struct secret *secret);
void admin_update_figures(struct admin *admin);
