/* What the daemon's thread does for live viewers that have just attached. */
#pragma once

#include "session/session.h"

/* Call it after each pass. Replays the programs' facts to them, and to nobody else. */
void viewers_welcome(struct session *session);
