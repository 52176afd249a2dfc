/* Makes THError raise a Lua error, though its callers pass no Lua state. */
#ifndef TH_COMPAT_RAISING_H
#define TH_COMPAT_RAISING_H

#include <lua.h>

/* Makes this the Lua state in which the calling thread's errors are raised. */
void th_compat_enter(lua_State *state);

#endif
