local state = 1
local function random(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit
end

local edges = { 0, 1, -1, 7, -64, 64, 255, math.maxinteger, math.mininteger, 0.5, -3.0, 2^53, 1e308, "10", "0x1f" }
for operator in ("+ - * / // % & | ~ << >> < <= == .."):gmatch("%S+") do
  local apply = load(string.dump(load("local a, b = ... return a " .. operator .. " b")))
  for _, a in ipairs(edges) do
    local row = {}
    for _, b in ipairs(edges) do
      local fine, result = pcall(apply, a, b)
      row[#row + 1] = not fine and "error" or result ~= result and "nan" or tostring(result)
    end
    print(operator, table.concat(row, " "))
  end
end

local words, counts = {}, {}
for i = 1, 20000 do
  local word = utf8.char(97 + random(26), 97 + random(26), 200 + random(70000) // 9000 * 3000)
  words[i], counts[word] = word, (counts[word] or 0) + 1
end
table.sort(words, function(a, b) return counts[a] < counts[b] or counts[a] == counts[b] and a < b end)
local text = table.concat(words, " ")
print(utf8.len(text), text:sub(-40):upper():reverse():byte(1, -1))
print(select(2, text:gsub("%f[%a][a-m](%l)", "<%1>")), text:find("q.-z%A+ k"))

for size = 1, 8 do
  local packed = string.pack(">i" .. size .. "<I" .. size .. "d s2", -random(128), random(256), size / 7, words[size])
  print(("%q %5.3f %x"):format(packed, size / 3, state), string.unpack("<i" .. size, packed))
end

local function tree(depth)
  return setmetatable(depth > 0 and { tree(depth - 1), tree(depth - 1) } or {}, { __call = function() return depth end })
end
local function walk(node)
  coroutine.yield(node())
  for _, child in ipairs(node) do walk(child) end
end
for _, mode in ipairs({ "incremental", "generational" }) do
  collectgarbage(mode)
  local sum = 0
  for depth in coroutine.wrap(function() walk(tree(13)) end) do sum = sum * 31 + depth end
  print(mode, sum)
end
