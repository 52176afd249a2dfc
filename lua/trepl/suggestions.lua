---The names that are nearest to one that does not exist.
local foreignNames = require('trepl.foreignNames')
local names = require('trepl.names')

local SHOWN = 5

---@param name string
---@return string word Its last part, in lower case and without underscores.
local function wordOf(name)
  return (name:match('[%w_]*$'):lower():gsub('_', ''))
end

---The fewest letters to insert, delete, replace or swap with their neighbour.
---@param a string
---@param b string
---@return integer
local function editDistance(a, b)
  local rows = { [0] = {} }
  for j = 0, #b do
    rows[0][j] = j
  end
  for i = 1, #a do
    local row, above = { [0] = i }, rows[i - 1]
    for j = 1, #b do
      local replacing = above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
      local isSwap = i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j)
      row[j] = math.min(
        above[j] + 1,
        row[j - 1] + 1,
        replacing,
        isSwap and rows[i - 2][j - 2] + 1 or i + j
      )
    end
    rows[i] = row
  end
  return rows[#a][#b]
end

---@param wanted string
---@param word string
---@return number? distance Nil if the two are too unlike.
local function distanceBetween(wanted, word)
  local limit = math.floor(#wanted / 4) + (#wanted > 2 and 1 or 0)
  local distance = math.abs(#wanted - #word) <= limit and editDistance(wanted, word) or math.huge
  if distance <= limit then
    return distance
  end
  return #wanted > 3 and word:find(wanted, 1, true) and limit + #word / 100 or nil
end

---@param missing string Such as "torch.arange" or "x:tolist".
---@param siblings string[] What the name could be completed to, if its last part were left out.
---@return string[] nearest
return function(missing, siblings)
  local wanted, scores, found = wordOf(missing), {}, {}
  local function consider(name, word, penalty)
    local distance = distanceBetween(wanted, word)
    if distance and distance + penalty < (scores[name] or math.huge) then
      found[#found + 1], scores[name] = not scores[name] and name or nil, distance + penalty
    end
  end
  local seen = {}
  for _, name in ipairs(siblings) do
    seen[wordOf(name)] = true
    consider(name, wordOf(name), 0)
  end
  for theirs, ours in pairs(foreignNames) do
    consider(ours, theirs, theirs == wanted and 0.1 or 0.5)
  end
  for _, public in ipairs(names.all()) do
    local word = wordOf(public.name)
    if not seen[word] then
      seen[word] = true
      consider(public.name:gsub('^torch%.%w+(Tensor:)', '%1'), word, 0.25)
    end
  end
  table.sort(found, function(a, b)
    return scores[a] < scores[b] or scores[a] == scores[b] and a < b
  end)
  local nearest = {}
  for i = 1, math.min(SHOWN, #found) do
    nearest[i] = scores[found[i]] < scores[found[1]] + 1 and found[i] or nil
  end
  return nearest
end
