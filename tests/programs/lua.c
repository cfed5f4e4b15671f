#include "lauxlib.h"
#include "lualib.h"

int main(int count, char **arguments) {
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  return count != 2 || (luaL_dofile(lua, arguments[1]) && fputs(lua_tostring(lua, -1), stderr) != EOF);
}
