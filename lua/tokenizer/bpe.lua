---Byte-pair encoding: a word starts as characters, and the pair with the lowest rank is merged until
---none is left. The pairs wait in a heap, so a word of n characters takes time n log n.
local Node = require('tokenizer.Node')
local unicode = require('tokenizer.unicode')

local LIMIT = Node.LIMIT
---An entry of the heap is one number, `rank * PLACES + place`.
local PLACES = 2 ^ 30

---@param heap number[]
---@param size integer
---@param entry number
---@return integer size
local function push(heap, size, entry)
  local at, parent = size + 1, math.floor((size + 1) / 2)
  while at > 1 and heap[parent] > entry do
    heap[at] = heap[parent]
    at, parent = parent, math.floor(parent / 2)
  end
  heap[at] = entry
  return size + 1
end

---@param heap number[]
---@param size integer
---@return number least, integer size
local function pop(heap, size)
  local least, entry, at = heap[1], heap[size], 1
  while 2 * at < size do
    local child = 2 * at + 1 < size and heap[2 * at + 1] < heap[2 * at] and 2 * at + 1 or 2 * at
    if heap[child] >= entry then
      break
    end
    heap[at], at = heap[child], child
  end
  heap[at] = entry
  return least, size - 1
end

---A symbol that has been merged into its left neighbour becomes -1, which is in no pair.
---@param symbols integer[] Ids. They are changed.
---@param ranks table<number, integer> By `left * LIMIT + right`.
---@param merged integer[] The id that each rank gives.
---@return integer[] ids
local function merge(symbols, ranks, merged)
  local count, before, after, heap, size = #symbols, {}, {}, {}, 0
  local function rankAt(place)
    return place >= 1
      and after[place] <= count
      and ranks[symbols[place] * LIMIT + symbols[after[place]]]
  end
  local function offer(place)
    local rank = rankAt(place)
    size = rank and push(heap, size, rank * PLACES + place) or size
  end
  for place = 1, count do
    before[place], after[place] = place - 1, place + 1
    offer(place)
  end
  while size > 0 do
    local entry
    entry, size = pop(heap, size)
    local rank, place = math.floor(entry / PLACES), entry % PLACES
    if rankAt(place) == rank then
      local right = after[place]
      symbols[place], symbols[right], after[place] = merged[rank], -1, after[right]
      before[after[place]] = place
      offer(before[place])
      offer(place)
    end
  end
  local ids = {}
  for _, id in ipairs(symbols) do
    ids[#ids + 1] = id >= 0 and id or nil
  end
  return ids
end

---A merge is a list of two tokens, or in older files one string with a space between them.
---@param node tokenizer.Node
---@param vocabulary table<string, integer>
---@param prefix string
---@return table<number, integer> ranks, integer[] merged
local function readMerges(node, vocabulary, prefix)
  local list, merged = node:array(), {}
  local ranks = require('table.new')(0, #list)
  if #list >= LIMIT then
    node:fail('fewer than 2^22 merges', tostring(#list))
  end
  for rank, pair in ipairs(list) do
    local left, right
    if type(pair) == 'table' then
      left, right = pair[1], pair[2]
    elseif type(pair) == 'string' then
      local space = pair:find(' ', 1, true) or 0
      left, right = pair:sub(1, space - 1), space > 0 and pair:sub(space + 1)
    end
    merged[rank] = vocabulary[left]
        and vocabulary[right]
        and vocabulary[
          left .. string.sub(right --[[@as string]], #prefix + 1)
        ]
      or node:at(rank):fail('two tokens that are in the vocabulary, alone and joined')
    ranks[vocabulary[left] * LIMIT + vocabulary[right]] = rank
  end
  return ranks, merged
end

---@param node tokenizer.Node
---@param vocabulary table<string, integer>
---@return tokenizer.Model
return function(node, vocabulary)
  if node:at('dropout'):as('number', 0) ~= 0 then
    node:at('dropout'):fail('null, since random merges are not supported')
  elseif node:at('byte_fallback'):as('boolean', false) then
    node:at('byte_fallback'):fail("false, since SentencePiece's BPE is not supported")
  end
  local prefix = node:at('continuing_subword_prefix'):as('string', '')
  local suffix = node:at('end_of_word_suffix'):as('string', '')
  local fuses = node:at('fuse_unk'):as('boolean', false)
  local prefersWhole = node:at('ignore_merges'):as('boolean', false)
  local unknownName = node:at('unk_token')
  local unknown = vocabulary[unknownName.value]
  local ranks, merged = readMerges(node:at('merges'), vocabulary, prefix)

  return function(word)
    if prefersWhole and vocabulary[word] then
      return { vocabulary[word] }
    end
    local symbols, count, length, wasUnknown = {}, 0, 0, false
    for character in word:gmatch(unicode.CHARACTER) do
      local token = length > 0 and prefix .. character or character
      length = length + #character
      local id = vocabulary[length == #word and token .. suffix or token]
      -- Where the file names no unknown token, the format leaves the character out.
      if id or (unknownName.value and not (fuses and wasUnknown)) then
        count = count + 1
        symbols[count] = id or unknown or unknownName:fail('a token of the vocabulary')
      end
      wasUnknown = not id
    end
    return merge(symbols, ranks, merged)
  end
end
