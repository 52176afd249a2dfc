/* Hosts Lua, runs a model on a buffer of its own without copying it, and reads the result. */
#include <lualib.h>
#include <stdio.h>
#include <th_lua.h>

enum { POINTS = 2 };

static float points[POINTS][2] = {{0, 0}, {3, 1}};

static void predict(lua_State *state, int model, int input) {
  lua_pushvalue(state, model);
  lua_pushvalue(state, input);
  lua_call(state, 1, 1);
  const th_tensor *output = th_lua_to_tensor(state, -1, TH_FLOAT);
  if (output == NULL || output->rank != 2) {
    luaL_error(state, "the model must return a matrix of floats");
    return;
  }
  const float *scores = th_tensor_data(output);
  for (int64_t row = 0; row < output->size[0]; row++) {
    for (int64_t column = 0; column < output->size[1]; column++) {
      printf("%5.2f", scores[row * output->stride[0] + column * output->stride[1]]);
    }
    printf("\n");
  }
  lua_pop(state, 1);
}

static int run(lua_State *state) {
  if (luaL_dofile(state, lua_touserdata(state, 1))) {
    return lua_error(state);
  }
  const int model = lua_gettop(state);
  th_lua_push_buffer(state, TH_FLOAT, points, 2, (int64_t[]){POINTS, 2}, NULL);
  predict(state, model, model + 1);

  points[0][1] = 2; /* The tensor shows this memory, so the model sees the change. */
  predict(state, model, model + 1);
  return 0;
}

int main(int count, char **arguments) {
  lua_State *state = luaL_newstate();
  if (state == NULL) {
    return 1;
  }
  luaL_openlibs(state);
  const int failed = lua_cpcall(state, run, count > 1 ? arguments[1] : "model.lua");
  if (failed) {
    (void)fprintf(stderr, "%s\n", lua_tostring(state, -1));
  }
  lua_close(state);
  return failed ? 1 : 0;
}
