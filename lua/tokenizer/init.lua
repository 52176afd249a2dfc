---Text to tokens and back, as a tokenizer.json of Hugging Face describes.
local extend = require('torch.extend')
local tokenizer = extend.package('tokenizer')
local Node = require('tokenizer.Node')
local Pipeline = require('tokenizer.Pipeline')
local json = require('cjson').new()
local torch = require('torch')
local unicode = require('tokenizer.unicode')

local MAX_FILE, MAX_TEXT = 2 ^ 28, 10 ^ 8

json.decode_max_depth(64)
json.decode_invalid_numbers(false)

local Tokenizer = extend.class('tokenizer.Tokenizer', nil, {})

---A copy of a tokenizer, as a worker gets or a file holds, has only its path, and loads that again.
---@type table<table, tokenizer.Pipeline>
local pipelines = setmetatable({}, { __mode = 'k' })

---@param path string
---@return tokenizer.Pipeline
local function readFile(path)
  local bytes, whole = extend.readFile('tokenizer.load', path, MAX_FILE), Node.new(path)
  local text = bytes:dim() > 0 and bytes:storage():string() or ''
  bytes:free()
  local invalid = unicode.firstInvalid(text)
  if invalid then
    whole:fail('JSON in UTF-8', ('another encoding at byte %d'):format(invalid))
  end
  local ok, value = pcall(json.decode, (text:gsub('^\239\187\191', '')))
  return Pipeline.new(
    Node.new(path, ok and value or not ok and whole:fail('JSON', 'an error: ' .. value))
  )
end

---@param object table
---@return tokenizer.Pipeline
local function pipelineOf(object)
  pipelines[object] = pipelines[object]
    or readFile(extend.check('tokenizer', 'path: path', object.path))
  return pipelines[object]
end

extend.topic('Functions')

extend.definer(tokenizer, 'tokenizer.')(
  'load',
  'Reads a `tokenizer.json` file, and returns its Tokenizer.',
  {
    'path: path',
    run = function(_, path)
      local object = setmetatable({ path = require('paths').concat(path) }, Tokenizer)
      pipelines[object] = readFile(path)
      return object
    end,
  }
)

local method = extend.definer(Tokenizer, 'Tokenizer:')
local SELF = 'self: tokenizer.Tokenizer'

method(
  'encode',
  "Returns a LongTensor of the positions of the text's tokens, which are the file's ids plus 1. The options "
    .. "turn off the file's template of special tokens, its truncation and its padding.",
  {
    SELF
      .. ', text: string, [options: {[template: boolean = true], [truncate: boolean = true], [pad: boolean = true]}]',
    run = function(name, self, text, options)
      extend.expect(#text <= MAX_TEXT, name, 'text', 'at most 100 million bytes', #text)
      local invalid = unicode.firstInvalid(text)
      if invalid then
        extend.raise(name, 'text: expected UTF-8, got another encoding at byte %d', invalid)
      end
      local ids = pipelineOf(self):encode(text, options)
      return ids[1] and torch.LongTensor(ids):add(1) or torch.LongTensor()
    end,
  }
)

---Gives a function from one position after another to their bytes. A model's embedding may have more
---rows than there are tokens, so a position that has no token gives nothing.
---@param name string
---@param pipeline tokenizer.Pipeline
---@param showsSpecial boolean
---@return fun(position: any): string
local function byteReader(name, pipeline, showsSpecial)
  local isFirst = true
  return function(position)
    local isWhole = type(position) == 'number' and position >= 1 and position % 1 == 0
    extend.expect(isWhole, name, 'position', 'a whole number of 1 or more', position)
    local id = position - 1
    if not pipeline.tokens[id] or (pipeline.isSpecial[id] and not showsSpecial) then
      return ''
    end
    local bytes = pipeline:bytesOf(id, isFirst)
    isFirst = false
    return bytes
  end
end

local DECODING = '[options: {[special: boolean = false]}]'

method(
  'decode',
  'Returns the text of a vector or a list of positions. Special tokens are left out, unless `special` is true.',
  {
    SELF .. ', positions: AnyTensor|table, ' .. DECODING,
    run = function(name, self, positions, options)
      local bytesOf, parts = byteReader(name, pipelineOf(self), options.special), {}
      if torch.isTensor(positions) then
        extend.expect(positions:dim() <= 1, name, 'positions', 'a vector', positions)
        positions = positions:totable()
      end
      for i, position in ipairs(positions) do
        parts[i] = bytesOf(position)
      end
      return unicode.repair(table.concat(parts))
    end,
  }
)

method(
  'stream',
  'Returns a function that takes one position at a time and gives the text that it adds. A character that '
    .. 'spans several tokens comes with the last of them. Call it with no argument at the end, for what is left.',
  {
    SELF .. ', ' .. DECODING,
    run = function(name, self, options)
      local bytesOf, waiting = byteReader(name, pipelineOf(self), options.special), ''
      return function(position)
        local ready = waiting
        if position == nil then
          waiting = ''
        else
          ready, waiting = unicode.splitUnfinished(waiting .. bytesOf(position))
        end
        return unicode.repair(ready)
      end
    end,
  }
)

method(
  'position',
  "Returns the position of one token, such as '[SEP]', or nil if there is no such token.",
  {
    SELF .. ', token: string',
    run = function(_, self, token)
      local pipeline = pipelineOf(self)
      local id = pipeline.added[token] or pipeline.vocabulary[token]
      return id and id + 1
    end,
  }
)

method('token', 'Returns the token at a position as the file spells it, or nil if there is none.', {
  SELF .. ', position: integer',
  run = function(_, self, position)
    return pipelineOf(self).tokens[position - 1]
  end,
})

method('size', 'Returns the last position that has a token.', {
  SELF,
  run = function(_, self)
    return pipelineOf(self).size
  end,
})

return tokenizer
