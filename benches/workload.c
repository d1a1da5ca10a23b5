// Runs a script in an embedded Lua interpreter: ordinary C, for the benchmark to record.
#include <stdlib.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local counts = {}\n"
    "for n = 1, 30000 do\n"
    "  local word = string.rep(string.char(97 + n % 26), 1 + n % 7) .. n % 500\n"
    "  counts[word] = (counts[word] or 0) + #word:match('%a+')\n"
    "end\n"
    "local words = {}\n"
    "for word in pairs(counts) do words[#words + 1] = word end\n"
    "table.sort(words)\n"
    "for word in coroutine.wrap(function()\n"
    "  for _, word in ipairs(words) do coroutine.yield(word) end\n"
    "end) do assert(load('return ' .. counts[word])()) end\n";

// The argument is the number of rounds.
int main(int count, char **words) {
  int has_failed = 0;
  for (int round = count > 1 ? atoi(words[1]) : 1; round > 0; round--) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    has_failed |= luaL_dostring(lua, script);
    lua_close(lua);
  }
  return has_failed;
}
