---nn.summary
local extend = require('torch.extend')
local nn = require('nn.public')
local torch = require('torch')

extend.topic('Tools')

---@class nn.Summary
---@field [integer] { layer: nn.Module, name: string, depth: integer, output: string, parameters: integer }
---@field parameters integer Of the whole model. Shared ones count once.
local Summary = extend.class('nn.Summary', nil, {})

---@param value any
---@return string
local function sizeOf(value)
  if type(value) ~= 'table' then
    return torch.isTensor(value) and table.concat(extend.sizesOf(value), 'x') or tostring(value)
  end
  local parts = {}
  for i, item in ipairs(value) do
    parts[i] = sizeOf(item)
  end
  return ('{%s}'):format(table.concat(parts, ', '))
end

---@param module nn.Module
---@return integer count Frozen ones too.
local function countParameters(module)
  local seen, count = {}, 0
  for _, part in ipairs(module:listModules()) do
    local own = not part.modules and part:parameters() or { part.weight, part.bias }
    for _, x in pairs(own) do
      local key = torch.isTensor(x)
        and x:storage()
        and torch.pointer(x:storage()) .. ' ' .. x:storageOffset()
      if key and not seen[key] then
        seen[key], count = true, count + x:nElement()
      end
    end
  end
  return count
end

function Summary:__tostring__()
  local rows, widths = { { 'layer', 'output', 'parameters' } }, { 5, 6 }
  for i, row in ipairs(self) do
    rows[i + 1] = { ('  '):rep(row.depth) .. row.name, row.output, ('%d'):format(row.parameters) }
    widths[1], widths[2] = math.max(widths[1], #rows[i + 1][1]), math.max(widths[2], #row.output)
  end
  local lines = {}
  for i, row in ipairs(rows) do
    local name, output =
      row[1] .. (' '):rep(widths[1] - #row[1]), row[2] .. (' '):rep(widths[2] - #row[2])
    lines[i] = ('%s  %s  %10s'):format(name, output, row[3])
  end
  return table.concat(lines, '\n')
end

---@param model nn.Module
---@param example nn.Value
---@return nn.Summary
local function summarise(model, example)
  local summary, open = setmetatable({ parameters = countParameters(model) }, Summary), {}
  local function see(method, layer, input)
    if open[#open] == layer then
      return method(layer, input)
    end
    local row = {
      layer = layer,
      name = torch.type(layer),
      depth = #open,
      parameters = countParameters(layer),
    }
    summary[#summary + 1], open[#open + 1] = row, layer
    local output = method(layer, input)
    row.output, open[#open] = sizeOf(output), nil
    return output
  end
  local modes = {}
  for _, part in ipairs(model:listModules()) do
    modes[part] = { part.train, part.trainWhenUnfrozen }
  end
  model:evaluate()
  local ok, problem =
    pcall(extend.intercept, { 'updateOutput' }, see, model.forward, model, example)
  for part, mode in pairs(modes) do
    part.train, part.trainWhenUnfrozen = mode[1], mode[2]
  end
  if not ok then
    error(problem, 0)
  end
  return summary
end

extend.declare(nn, 'nn.summary', {
  doc = "Runs a model on an example input, as when evaluating, and gives a table of each layer's output "
    .. 'size and number of parameters, for `print`.',
  positional = true,
  { 'model: module, example: any', run = summarise },
})
