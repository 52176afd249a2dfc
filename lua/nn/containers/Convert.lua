---Conversion between element types, and between layouts that are spelt in letters.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---A module that puts the letters of `from` in the order of `to`, or nil if they differ.
---@param from string
---@param to string
---@return nn.Module?
local function permutation(from, to)
  local letters, swaps = { from:byte(1, -1) }, {}
  for position = 1, #to do
    local found = string.char(unpack(letters)):find(to:sub(position, position), position, true)
    if not found or #from ~= #to then
      return nil
    end
    letters[position], letters[found] = letters[found], letters[position]
    swaps[#swaps + 1] = found ~= position and { position, found } or nil
  end
  return swaps[1] and nn.Transpose(unpack(swaps)) or nn.Identity()
end

---@param from string
---@param to string
---@return nn.Module?
local function converterFor(from, to)
  local permuted = permutation(from, to)
  if permuted then
    return permuted
  elseif from == 'b' and #to == 2 and to:find('^b[ft]') then
    return nn.Unsqueeze(2)
  elseif to == 'bf' then
    local batchFirst = permutation(from, 'b' .. from:gsub('b', ''))
    return nn.Sequential():add(batchFirst):add(nn.Collapse(#from - 1))
  elseif to == 'b' and #from == 2 and from:find('[ft]') then
    return nn.Select(from:find('[ft]'), 1)
  end
end

---@class nn.Convert: nn.Container
local Convert = define('Convert', {
  parent = 'Container',
  doc = "Converts the input to the module's type, and rearranges it from one layout to another. A "
    .. "layout names each dimension with a letter, as in `'bchw'`, where `b` is the batch. "
    .. "`outputShape` has the same letters in any order, or is `'bf'` to flatten each sample, or "
    .. "`'b'` for one number per sample.",
  takes = "[inputShape: string = 'b*'], [outputShape: string = inputShape]",
  init = function(self)
    for _, key in ipairs({ 'inputShape', 'outputShape' }) do
      self[key] = self[key]:find('b') and self[key] or 'b' .. self[key]
    end
    local known = converterFor(self.inputShape, self.outputShape)
    expect.that(known, self, 'outputShape', self.outputShape, 'one made from %q', self.inputShape)
  end,
})

---@param self nn.Convert
---@param input any
---@return torch.Tensor batch, boolean single
local function batchOf(self, input)
  local own = buffers.scratch(self, buffers.typeOf(self).base).input
  if extend.typeOf(expect.tensor(self, input)) ~= extend.typeOf(own) then
    input = buffers.assign(own, input)
  end
  if self.inputShape == self.outputShape then
    return input, false
  end
  local letters = #self.inputShape
  local single = expect.rank(self, input, letters - 1, letters) < letters
  return single and input:unsqueeze((self.inputShape:find('b'))) or input, single
end

function Convert:updateOutput(input)
  local batch, single = batchOf(self, input)
  self.converter = self.converter
    or converterFor(self.inputShape, self.outputShape):type(torch.type(batch))
  self.modules[1] = self.converter
  local output = self.converter:updateOutput(batch)
  self.output = single and shapes.slice(output, self.outputShape:find('b'), 1) or output
  return self.output
end

function Convert:updateGradInput(input, gradOutput)
  local batch, single = batchOf(self, input)
  expect.that(self.converter, self, 'converter', nil, 'that of a forward pass')
  local gradient =
    self.converter:updateGradInput(batch, expect.like(self, gradOutput, self.converter.output))
  self.gradInput = single and shapes.slice(gradient, self.inputShape:find('b'), 1) or gradient
  return self.gradInput
end
