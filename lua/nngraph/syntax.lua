---Calling a module on nodes, which from here on makes a node and no longer runs the module.
local extend = require('torch.extend')
local nn = require('nn')
local nngraph = require('nngraph.public')
local torch = require('torch')

---@param value any
---@return boolean
local function isNode(value)
  return torch.isTypeOf(value, nngraph.Node)
end

---@return string? place The line of the script that is building the graph.
local function callerPlace()
  for level = 3, math.huge do
    local frame = debug.getinfo(level, 'Sl')
    if not frame or (frame.what ~= 'C' and not extend.packageOf(frame.source)) then
      return frame and ('[%s]:%d'):format(frame.short_src, frame.currentline)
    end
  end
end

---@param module nn.Module
---@param ... any Nothing, a node, or a list of nodes.
---@return nngraph.Node
local function apply(module, ...)
  local name, count, given = torch.type(module), select('#', ...), ...
  extend.expect(count <= 1, name, 'arguments', 'at most 1: a node or a list of them', count)
  local inputs = count == 0 and {} or isNode(given) and { given } or given
  local holds = type(inputs) == 'table' and not torch.typename(inputs) and (count == 0 or inputs[1])
  extend.expect(holds, name, 'inputs', 'a node or a list of nodes', given)
  for i = 1, table.maxn(inputs) do
    extend.expect(isNode(inputs[i]), name, ('inputs[%d]'):format(i), 'a node', inputs[i])
  end
  local node = nngraph.Node({ module = module, annotations = { _debugLabel = callerPlace() } })
  for _, input in ipairs(inputs) do
    node:add(input, true)
  end
  return node
end

nn.Module.__call__ = apply

---@param ... any
---@return nngraph.Node
function nn.Criterion:__call__(...)
  return apply(nn.ModuleFromCriterion(self), ...)
end

---@return nngraph.Node
function nn.Module:__unm__()
  return apply(self)
end

---@param inputs any
---@param module any
---@return nngraph.Node
local function feed(inputs, module)
  return module(inputs)
end
nn.Module.__sub__, nn.Criterion.__sub__ = feed, feed

---A node whose value has the nesting of the lists.
---@param nodes any
---@return nngraph.Node
function nngraph.nest(nodes)
  if isNode(nodes) then
    return nodes
  end
  local holds = type(nodes) == 'table' and not torch.typename(nodes) and #nodes > 0
  local inputs, seen = {}, {}
  for i, item in
    ipairs(extend.expect(holds, 'nngraph.nest', 'nodes', 'nodes in nested lists', nodes))
  do
    -- A node can be an input only once.
    inputs[i], seen[item] =
      seen[item] and nn.Identity()(nngraph.nest(item)) or nngraph.nest(item), true
  end
  return (#inputs == 1 and nngraph.JustTable or nn.Identity)()(inputs)
end

---Names the nodes in the caller's local variables, unless they have names.
function nngraph.annotateNodes()
  for index = 1, math.huge do
    local name, value = debug.getlocal(2, index)
    if not name then
      return
    elseif isNode(value) and not value.data.annotations.name and not name:find('^%(') then
      value:annotate({ name = name })
    end
  end
end
